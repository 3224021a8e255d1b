/* Building, parsing and defusing strings. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/macros.h"

/* A growing string. A zeroed one is empty. */
struct text {
	char *items;
	size_t count, capacity;
};

void text_append(struct text *text, const char *string);
void text_append_bytes(struct text *text, const char *bytes, size_t length);
PRINTF_LIKE(2) void text_printf(struct text *text, const char *format, ...);
/* Appends untrusted text with control characters and invalid UTF-8 spelled as \xNN. */
void text_append_printable(struct text *text, const char *untrusted);
NEVER_NULL const char *text_string(const struct text *text);
/* Hands the string to the caller, who frees it, and leaves the text empty. */
NEVER_NULL char *text_take(struct text *text);
void text_clear(struct text *text);
void text_deinit(struct text *text);
#define AUTO_TEXT CLEANUP(text_deinit)

/* A copy made by text_append_printable; the caller frees it. */
NEVER_NULL char *string_printable(const char *untrusted);
static inline bool string_starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix);
/* Either may be NULL, which equals only NULL. */
bool string_equal(const char *a, const char *b);
/* Sets `value` only if the whole string is a number without a sign. Base 0 also takes 0x. */
bool string_to_u64(const char *string, int base, uint64_t *value);
/* What follows the last slash. */
const char *path_basename(const char *path);

/* The length of the character at bytes, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *code_point);
/* Would a terminal act on it, or reorder the text around it? */
bool code_point_is_control(uint32_t code_point);
