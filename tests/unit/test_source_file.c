/* Source text as people save it comes out as the lines that the compiler counted. */
#include "base/memory.h"
#include "objects/source_file.h"
#include "unit.h"

/* `expected` is the lines, each followed by a bar. */
static void check_lines(const char *path, const char *bytes, size_t size, const char *expected)
{
	struct source_file *file = source_file_parse(path, bytes, size);
	char joined[200] = "";
	for (uint32_t line = 1; line <= source_file_line_count(file); line++) {
		size_t used = strlen(joined);
		snprintf(joined + used, sizeof(joined) - used, "%s|", source_file_line(file, line));
	}
	assert_string_equal(joined, expected);
	assert_null(source_file_line(file, 0));
	assert_null(source_file_line(file, source_file_line_count(file) + 1));
	source_file_close(file);
}

#define CHECK_LINES(path, literal, expected)                                                       \
	check_lines(path, literal, sizeof(literal) - 1, expected)

TEST(line_endings)
{
	CHECK_LINES("a.c", "", "");
	CHECK_LINES("a.c", "one\n\nthree", "one||three|");
	CHECK_LINES("a.c", "one\r\ntwo\rthree\r\n", "one|two|three|");
	CHECK_LINES("a.go", "one\r\ntwo\rstill two\n", "one|two\\x0dstill two|");
}

TEST(encodings)
{
	CHECK_LINES("a.c", "\xef\xbb\xbfint a;", "int a;|");
	CHECK_LINES("a.c", "gr\xfc\xdf \x80 \x93x\x94", "grüß € “x”|");
	CHECK_LINES("a.c", "日本語 é", "日本語 é|");
	CHECK_LINES("a.c", "\xff\xfex\0\r\0\n\0\xe9\0", "x|é|");
}

TEST(tabs_stop_at_multiples_of_eight)
{
	CHECK_LINES("a.c", "\ta\n1234567\tb\n\xe9\tc", "        a|1234567 b|é       c|");
}

TEST(control_characters_are_spelled_out)
{
	CHECK_LINES("a.c", "\x1b[2J\0\a\n\f\n\xc2\x9b\x9d", "\\x1b[2J\\x00\\x07||\\x9b\\x9d|");
	const char override[] = {(char)0xe2, (char)0x80, (char)0xae};
	check_lines("a.c", override, sizeof(override), "\\u202e|");
}

TEST(a_long_line_is_cut)
{
	const size_t size = 3 * (size_t)SOURCE_MAX_LINE_BYTES;
	AUTO_FREE char *bytes = memset(xmalloc(size), 'x', size);
	bytes[size - 2] = '\n';
	struct source_file *file = source_file_parse("a.c", bytes, size);
	assert_string_equal(source_file_line(file, 1) + SOURCE_MAX_LINE_BYTES, "…");
	assert_string_equal(source_file_line(file, 2), "x");
	source_file_close(file);
}
