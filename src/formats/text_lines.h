/* The lines of a text format, and those of them that could not be read. */
#pragma once

#include "base/text.h"
#include "formats/input_stream.h"

/* Bytes that need not end in a NUL. */
struct span {
	const char *start, *end;
};

static inline size_t span_length(struct span span)
{
	return (size_t)(span.end - span.start);
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
	return span_length(span) >= strlen(prefix) &&
	       memcmp(span.start, prefix, strlen(prefix)) == 0;
}

static inline bool span_ends_with(struct span span, const char *suffix)
{
	size_t length = strlen(suffix);
	return span_length(span) >= length && memcmp(span.end - length, suffix, length) == 0;
}

static inline bool span_equals(struct span span, const char *text)
{
	return span_length(span) == strlen(text) && span_starts_with(span, text);
}

static inline const char *span_find(struct span span, const char *part)
{
	return memmem(span.start, span_length(span), part, strlen(part));
}

struct span span_trim(struct span span);
/* These take a word between blanks off one end. It is empty if there is none. */
struct span span_take_first_word(struct span *rest);
struct span span_take_last_word(struct span *rest);
/* Takes digits of base 10 or 16 off the start. False if there are none, or too many. */
bool span_take_number(struct span *rest, unsigned base, uint64_t *number);
/* Takes `text` off the start, if it is there. */
bool span_take(struct span *rest, const char *text);
/* Takes a line, which ends in LF, CRLF or CR, and leaves out a byte order mark. False at the end.
 */
bool span_take_line(struct span *rest, struct span *line);

/* The start of the input, in whole lines, for telling its form. Nothing is used up. */
MUST_USE struct error *text_peek(struct input_stream *input, struct span *start);

enum { NOTED_BAD_LINES = 5 };

/* Set `input` in a zeroed one. */
struct text_lines {
	struct input_stream *input;
	uint64_t number, bad_count;
	struct bad_line {
		uint64_t number;
		const char *why;
	} noted[NOTED_BAD_LINES];
};

/* The line lasts until the next call. Its start is NULL at the end. Those that are no text are
 * skipped. */
MUST_USE struct error *text_lines_next(struct text_lines *lines, struct span *line);
/* `why` is untranslated, and must stay. */
void text_lines_skip(struct text_lines *lines, uint64_t number, const char *why);
/* Are so many lines bad that it must be some other kind of file, whatever follows? */
bool text_lines_are_hopeless(const struct text_lines *lines, uint64_t good_count);
/* Says that it is no profile, and what is wrong with the first bad line. */
struct error *text_lines_refuse(const struct text_lines *lines);
/* Notes the skipped lines, and an end that came too soon. */
void text_lines_add_notes(const struct text_lines *lines);
