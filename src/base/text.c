/* Building, parsing and defusing strings. */
#include "base/text.h"

#include <ctype.h>
#include <errno.h>

#include "base/memory.h"
#include "base/vector.h"

void text_append_bytes(struct text *text, const char *bytes, size_t length)
{
	vector_reserve(text, text->count + length + 1);
	if (length)
		memcpy(text->items + text->count, bytes, length);
	text->count += length;
	text->items[text->count] = '\0';
}

void text_append(struct text *text, const char *string)
{
	text_append_bytes(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *formatted = xvasprintf(format, args);
	va_end(args);
	text_append(text, formatted);
	free(formatted);
}

void text_append_printable(struct text *text, const char *untrusted)
{
	const char *end = untrusted + strlen(untrusted), *clean = untrusted, *next = untrusted;
	while (next < end) {
		uint32_t code_point;
		size_t length = utf8_decode(next, (size_t)(end - next), &code_point);
		if (length && !code_point_is_control(code_point)) {
			next += length;
			continue;
		}
		text_append_bytes(text, clean, (size_t)(next - clean));
		text_printf(text, "\\x%02x", (uint8_t)*next);
		clean = ++next;
	}
	text_append_bytes(text, clean, (size_t)(end - clean));
}

const char *text_string(const struct text *text)
{
	return text->count ? text->items : "";
}

char *text_take(struct text *text)
{
	text_append(text, "");
	char *string = text->items;
	*text = (struct text){0};
	return string;
}

void text_clear(struct text *text)
{
	text->count = 0;
}

void text_deinit(struct text *text)
{
	vector_deinit(text);
}

char *string_printable(const char *untrusted)
{
	struct text text = {0};
	text_append_printable(&text, untrusted);
	return text_take(&text);
}

bool string_ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string), suffix_length = strlen(suffix);
	return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

bool string_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool string_to_u64(const char *string, int base, uint64_t *value)
{
	if (!isxdigit((uint8_t)string[0]))
		return false;
	/* strtoull's own base 0 would read "010" as eight. */
	if (base == 0)
		base = strncasecmp(string, "0x", 2) == 0 ? 16 : 10;
	char *end;
	errno = 0;
	uint64_t number = strtoull(string, &end, base);
	if (errno || *end)
		return false;
	*value = number;
	return true;
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

size_t utf8_decode(const char *bytes, size_t length, uint32_t *code_point)
{
	static const uint32_t smallest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
	if (length == 0)
		return 0;
	uint8_t lead = (uint8_t)bytes[0];
	if (lead < 0x80) {
		*code_point = lead;
		return 1;
	}
	size_t needed = (size_t)__builtin_clz(~((uint32_t)lead << 24));
	if (needed < 2 || needed > 4 || needed > length)
		return 0;
	uint32_t value = lead & (0x7fU >> needed);
	for (size_t i = 1; i < needed; i++) {
		if (((uint8_t)bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | ((uint8_t)bytes[i] & 0x3f);
	}
	bool surrogate = value >= 0xd800 && value <= 0xdfff;
	if (value < smallest_of_length[needed] || value > 0x10ffff || surrogate)
		return 0;
	*code_point = value;
	return needed;
}

bool code_point_is_control(uint32_t code_point)
{
	bool reorders = (code_point >= 0x202a && code_point <= 0x202e) ||
			(code_point >= 0x2066 && code_point <= 0x2069);
	return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) || reorders;
}
