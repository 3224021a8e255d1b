/* Turns the bytes of a source file into lines that are safe to print. */
#include <iconv.h>

#include "base/memory.h"
#include "objects/source_file_internal.h"

/* Code page 1252, which is what files called Latin-1 use for these bytes. */
static const uint16_t windows_characters[32] = {
	0x20ac, 0x81,	0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
	0x2039, 0x0152, 0x8d,	0x017d, 0x8f,	0x90,	0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
	0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x9d,	0x017e, 0x0178,
};

static void append_code_point(struct text *text, uint16_t code_point)
{
	const char two[] = {(char)(0xc0 | code_point >> 6), (char)(0x80 | (code_point & 0x3f))};
	const char three[] = {(char)(0xe0 | code_point >> 12),
			      (char)(0x80 | (code_point >> 6 & 0x3f)), two[1]};
	if (code_point < 0x800)
		text_append_bytes(text, two, sizeof(two));
	else
		text_append_bytes(text, three, sizeof(three));
}

/* Appends the character at bytes, which starts at *column, and returns its length there. */
static size_t append_character(struct text *text, const char *bytes, size_t size, size_t *column)
{
	uint32_t code_point;
	size_t length = utf8_decode(bytes, size, &code_point), before = text->count;
	if (!length) {
		uint8_t byte = bytes[0];
		code_point = byte >= 0x80 && byte < 0xa0 ? windows_characters[byte - 0x80] : byte;
	}

	if (code_point == '\t') {
		text_printf(text, "%*s", (int)(SOURCE_TAB_COLUMNS - *column % SOURCE_TAB_COLUMNS),
			    "");
		*column += text->count - before;
	} else if (code_point == '\f') {
		/* A page break, as GNU sources have between sections: nothing to show. */
	} else if (code_point_is_control(code_point)) {
		text_printf(text, code_point > 0xff ? "\\u%04x" : "\\x%02x", code_point);
		*column += text->count - before;
	} else {
		if (length)
			text_append_bytes(text, bytes, length);
		else
			append_code_point(text, code_point);
		++*column;
	}
	return length ? length : 1;
}

static bool is_plain_ascii(char byte)
{
	return byte >= ' ' && byte <= '~';
}

static void append_line(struct source_file *file, const char *bytes, size_t size)
{
	size_t start = file->lines.count, column = 0, done = 0;
	vector_push(&file->starts, start);
	while (done < size && file->lines.count - start < SOURCE_MAX_LINE_BYTES) {
		size_t room = SOURCE_MAX_LINE_BYTES - (file->lines.count - start), run = 0;
		while (run < room && done + run < size && is_plain_ascii(bytes[done + run]))
			run++;
		text_append_bytes(&file->lines, bytes + done, run);
		column += run;
		done += run ? run
			    : append_character(&file->lines, bytes + done, size - done, &column);
	}
	if (done < size)
		text_append(&file->lines, "…");
	text_append_bytes(&file->lines, "", 1);
}

/* NULL unless the bytes are UTF-16 with a byte order mark. */
static char *convert_utf16(const char *bytes, size_t *size)
{
	if (*size < 2 || (memcmp(bytes, "\xff\xfe", 2) != 0 && memcmp(bytes, "\xfe\xff", 2) != 0))
		return NULL;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)converter == -1)
		return NULL;
	size_t in_left = *size, out_left = *size * 2;
	AUTO_FREE char *converted = xmalloc(out_left);
	char *in = (char *)bytes, *out = converted;
	iconv(converter, &in, &in_left, &out, &out_left);
	iconv_close(converter);
	if (in_left)
		return NULL;
	*size = out - converted;
	return TAKE(converted);
}

struct source_file *source_file_parse(const char *path, const char *bytes, size_t size)
{
	struct source_file *file = xcalloc(1, sizeof(*file));
	file->path = xstrdup(path);
	size = MIN(size, SOURCE_MAX_BYTES);
	AUTO_FREE char *converted = convert_utf16(bytes, &size);
	if (converted)
		bytes = converted;
	/* Lines are counted as the compiler did: for C and C++ a lone carriage return ends one. */
	bool return_ends_line = !string_ends_with(path, ".go") && !string_ends_with(path, ".rs");

	size_t start = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	for (size_t i = start; i < size; i++) {
		bool is_pair = bytes[i] == '\r' && i + 1 < size && bytes[i + 1] == '\n';
		if (!is_pair && bytes[i] != '\n' && !(bytes[i] == '\r' && return_ends_line))
			continue;
		append_line(file, bytes + start, i - start);
		i += is_pair;
		start = i + 1;
	}
	if (start < size)
		append_line(file, bytes + start, size - start);
	return file;
}

void source_file_close(struct source_file *file)
{
	if (!file)
		return;
	free(file->path);
	free(file->warning);
	text_deinit(&file->lines);
	vector_deinit(&file->starts);
	free(file);
}

const char *source_file_path(const struct source_file *file)
{
	return file->path;
}

bool source_file_is_local(const struct source_file *file)
{
	return !file->is_in_other_root;
}

uint32_t source_file_line_count(const struct source_file *file)
{
	return file->starts.count;
}

const char *source_file_line(const struct source_file *file, uint32_t line)
{
	if (line == 0 || line > file->starts.count)
		return NULL;
	return file->lines.items + file->starts.items[line - 1];
}

const char *source_file_warning(const struct source_file *file)
{
	return file->warning;
}
