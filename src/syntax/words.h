/* What the parsers of the probe language share: quotes, words and numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define SPACES " \t\r\n"

enum {
	MAX_PROBE_BYTES = 16384,
	PROTECTED = 'q', /* stands for a character that separates nothing */
};

/* Text without its quotes, and a copy in which what they protect reads as letters. */
struct unquoted {
	char *text, *bare;
};

/* The result needs freeing even after a failure. */
MUST_USE struct error *unquote(const char *typed, struct unquoted *result);
void unquoted_deinit(struct unquoted *unquoted);
#define AUTO_UNQUOTED CLEANUP(unquoted_deinit)

/* Ends the text at a place in its bare copy, and returns what followed that character. */
const char *cut_at(struct unquoted *unquoted, char *place);
bool is_identifier(const char *text);
/* Decimal, or hexadecimal after 0x. */
bool read_number(const char *text, uint64_t *value);
