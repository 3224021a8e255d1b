/* Cuts text into lines and words, without copying it. */
#include "formats/text_lines.h"

#include <ctype.h>

enum { MAX_LINE_BYTES = 16 << 20, PEEKED_BYTES = 1 << 20, TOLERATED_BAD_LINES = 1000 };

struct span span_trim(struct span span)
{
	while (span.start < span.end && is_blank(*span.start))
		span.start++;
	while (span.start < span.end && is_blank(span.end[-1]))
		span.end--;
	return span;
}

struct span span_take_first_word(struct span *rest)
{
	while (rest->start < rest->end && is_blank(*rest->start))
		rest->start++;
	const char *start = rest->start;
	while (rest->start < rest->end && !is_blank(*rest->start))
		rest->start++;
	return (struct span){start, rest->start};
}

struct span span_take_last_word(struct span *rest)
{
	*rest = span_trim(*rest);
	const char *end = rest->end;
	while (rest->start < rest->end && !is_blank(rest->end[-1]))
		rest->end--;
	struct span word = {rest->end, end};
	*rest = span_trim(*rest);
	return word;
}

bool span_take_number(struct span *rest, unsigned base, uint64_t *number)
{
	const char *start = rest->start;
	for (*number = 0; rest->start < rest->end; rest->start++) {
		int c = (uint8_t)*rest->start;
		if (!isdigit(c) && (base != 16 || c < 'a' || c > 'f'))
			break;
		if (__builtin_mul_overflow(*number, base, number) ||
		    __builtin_add_overflow(*number, isdigit(c) ? c - '0' : c - 'a' + 10, number))
			return false;
	}
	return rest->start > start;
}

bool span_take(struct span *rest, const char *text)
{
	bool is_there = span_starts_with(*rest, text);
	rest->start += is_there ? strlen(text) : 0;
	return is_there;
}

static const char *line_end(const char *next, const char *end)
{
	while (next < end && *next != '\n' && *next != '\r')
		next++;
	return next;
}

static struct span cut_line(struct span *rest, const char *end)
{
	struct span line = {rest->start, end};
	/* Files joined with cat may each bring their own mark. */
	span_take(&line, "\xef\xbb\xbf");
	rest->start = end;
	span_take(rest, "\r");
	span_take(rest, "\n");
	return line;
}

bool span_take_line(struct span *rest, struct span *line)
{
	if (rest->start == rest->end)
		return false;
	*line = cut_line(rest, line_end(rest->start, rest->end));
	return true;
}

static struct span bytes_at_hand(const struct input_stream *input)
{
	return (struct span){(const char *)input->next, (const char *)input->next + input->left};
}

struct error *text_peek(struct input_stream *input, struct span *start)
{
	TRY(input_stream_fill(input, PEEKED_BYTES + 1));
	*start = bytes_at_hand(input);
	if (input->left <= PEEKED_BYTES && !input->is_cut_short)
		return NULL;
	start->end = start->start + MIN(input->left, PEEKED_BYTES);
	while (start->end > start->start && start->end[-1] != '\n' && start->end[-1] != '\r')
		start->end--;
	return NULL;
}

/* Reads on until the line and its ending are at hand. */
static struct error *find_line(struct input_stream *input, uint64_t number, size_t *length)
{
	for (*length = 0;;) {
		struct span bytes = bytes_at_hand(input);
		*length = (size_t)(line_end(bytes.start + *length, bytes.end) - bytes.start);
		if (*length < input->left || input->has_ended)
			return input_stream_fill(input, *length + 2);
		if (*length > MAX_LINE_BYTES)
			return error_create(_("line %llu is longer than the limit of %d MiB"),
					    (unsigned long long)number, MAX_LINE_BYTES >> 20);
		TRY(input_stream_fill(input, input->left + 1));
	}
}

struct error *text_lines_next(struct text_lines *lines, struct span *line)
{
	struct input_stream *input = lines->input;
	size_t length;
	*line = (struct span){0};
	TRY(find_line(input, ++lines->number, &length));
	if (!input->left)
		return NULL;
	/* What is left of the last count would pass for a smaller one. */
	bool is_cut = length == input->left && input->is_cut_short;
	struct span rest = bytes_at_hand(input);
	*line = cut_line(&rest, rest.start + length);
	input_stream_skip(input, input->left - span_length(rest));
	if (is_cut || memchr(line->start, '\0', span_length(*line))) {
		text_lines_skip(lines, lines->number,
				is_cut ? N_("it is cut short") : N_("it is not text"));
		line->end = line->start;
	}
	return NULL;
}

void text_lines_skip(struct text_lines *lines, uint64_t number, const char *why)
{
	if (lines->bad_count < NOTED_BAD_LINES)
		lines->noted[lines->bad_count] = (struct bad_line){number, why};
	lines->bad_count++;
}

bool text_lines_are_hopeless(const struct text_lines *lines, uint64_t good_count)
{
	return lines->bad_count > MAX(TOLERATED_BAD_LINES, good_count);
}

struct error *text_lines_refuse(const struct text_lines *lines)
{
	struct error *err =
		error_create(_("it is not pprof, perf.data or folded stacks (line %llu: %s)"),
			     (unsigned long long)lines->noted[0].number, _(lines->noted[0].why));
	return error_advise(
		err,
		_("A line of folded stacks is COMM;ROOT;...;LEAF COUNT. The text of perf script is read too."));
}

void text_lines_add_notes(const struct text_lines *lines)
{
	struct notes *notes = lines->input->source->notes;
	const char *name = lines->input->source->name;
	for (size_t i = 0; i < MIN(lines->bad_count, NOTED_BAD_LINES); i++)
		notes_add(notes, error_create(_("skipped line %llu of %s: %s"),
					      (unsigned long long)lines->noted[i].number, name,
					      _(lines->noted[i].why)));
	if (lines->bad_count > NOTED_BAD_LINES) {
		unsigned long long more = lines->bad_count - NOTED_BAD_LINES;
		notes_add(notes, error_create(PLURAL("skipped %llu more line of %s",
						     "skipped %llu more lines of %s", more),
					      more, name));
	}
	if (lines->input->is_cut_short)
		notes_add(notes, error_create(_("%s is cut short: showing what it holds"), name));
}
