/*
 * perf does not say which fields it printed, names hold blanks and digits, and pasting changes
 * indentation. So a line is judged by its words, and by their widths where those have survived.
 */
#include "formats/script_line.h"

#include <ctype.h>

#include "base/clock.h"

enum {
	/* The columns that perf gives a number, with the blank before it. */
	ADDRESS_COLUMNS = 17,
	PERIOD_COLUMNS = 11,
	HIGHEST_PID = 1 << 22,
	MAX_COMMAND_WORDS = 8,
};

/* A word, with what follows it on its line. */
struct word {
	struct span text, rest;
	size_t columns;
};

static struct word word_at(struct span rest)
{
	struct word word = {.rest = rest};
	word.text = span_take_first_word(&word.rest);
	word.columns = (size_t)(word.text.end - rest.start);
	return word;
}

static struct word first_word(struct span line)
{
	struct word word = word_at(line);
	word.columns++;
	return word;
}

static bool is_number(struct span text, unsigned base, uint64_t *number)
{
	return span_take_number(&text, base, number) && !span_length(text);
}

/* Listings such as nm's pad theirs with zeros. */
static bool is_address(struct word word, uint64_t *address)
{
	return is_number(word.text, 16, address) && (*word.text.start != '0' || !*address) &&
	       (*address || span_length(word.text) == 1);
}

static bool is_event(struct word word)
{
	return span_starts_with(word.text, "PERF_RECORD_") ||
	       (span_ends_with(word.text, ":") &&
		(isalpha((uint8_t)*word.text.start) || *word.text.start == '_'));
}

static bool is_padded_address(struct word word)
{
	uint64_t address;
	return word.columns >= ADDRESS_COLUMNS && is_address(word, &address);
}

/* A symbol may have brackets too, as in `f(int (*)[2])`, and an object may be ` (deleted)`. */
static struct span take_object(struct span *rest)
{
	const char *close = memrchr(rest->start, ')', span_length(*rest));
	for (const char *open = close; open && open-- > rest->start;) {
		if (*open != '(' || (open > rest->start && !is_blank(open[-1])))
			continue;
		struct span object = {open + 1, close};
		bool is_bracketed = *object.start == '[' && span_find(object, "]");
		bool is_bare =
			!span_find(object, " ") &&
			(span_find(object, ".so") || span_find(object, ".ko") ||
			 span_starts_with(object, "vmlinux") || span_starts_with(object, "./"));
		if (*object.start == '/' || is_bracketed || is_bare ||
		    span_equals(object, "inlined")) {
			rest->end = open;
			return object;
		}
	}
	return (struct span){rest->end, rest->end};
}

static struct span without_offset(struct span name)
{
	const char *plus = memrchr(name.start, '+', span_length(name));
	struct span digits = {plus, name.end};
	uint64_t offset;
	if (plus && span_take(&digits, "+0x") && is_number(digits, 16, &offset))
		name.end = plus;
	return name;
}

static bool parse_frame(struct word word, struct script_frame *frame)
{
	if (!is_address(word, &frame->address))
		return false;
	struct span rest = span_trim(word.rest);
	frame->object = without_offset(take_object(&rest));
	frame->is_inlined = span_equals(frame->object, "inlined");
	if (frame->is_inlined)
		frame->object.end = frame->object.start;
	if (span_ends_with(frame->object, " (deleted)"))
		frame->object.end -= strlen(" (deleted)");
	frame->symbol = without_offset(span_trim(rest));
	/* Not a count, nor the letter by which kallsyms gives a symbol's type. */
	uint64_t count;
	return !is_number(frame->symbol, 10, &count) &&
	       (span_length(frame->symbol) < 2 || frame->symbol.start[1] != ' ');
}

static bool take_id(struct span *text, int32_t *id)
{
	uint64_t number;
	bool is_negative = span_take(text, "-");
	if (!span_take_number(text, 10, &number) || number > INT32_MAX)
		return false;
	*id = is_negative ? -1 : (int32_t)number;
	return true;
}

static bool parse_ids(struct word word, struct script_head *head)
{
	int32_t pid, tid;
	if (!take_id(&word.text, &pid) || pid > HIGHEST_PID)
		return false;
	tid = pid;
	bool has_both = span_take(&word.text, "/") && take_id(&word.text, &tid);
	if (span_length(word.text) || (!has_both && word.columns >= PERIOD_COLUMNS))
		return false;
	head->pid = pid;
	head->tid = tid;
	return true;
}

static bool parse_cpu(struct span text, struct script_head *head)
{
	int32_t cpu;
	if (!span_take(&text, "[") || !take_id(&text, &cpu) || !span_equals(text, "]"))
		return false;
	head->cpu = cpu;
	return true;
}

static bool parse_time(struct span text, struct script_head *head)
{
	uint64_t seconds, fraction, scale = NS_PER_SECOND;
	if (!span_take_number(&text, 10, &seconds) || !span_take(&text, "."))
		return false;
	const char *digits = text.start;
	if (!span_take_number(&text, 10, &fraction) || !span_equals(text, ":"))
		return false;
	for (; digits < text.start; digits++)
		scale /= 10;
	head->time_ns = seconds * NS_PER_SECOND + fraction * scale;
	return head->has_time = true;
}

static bool is_made_of(struct span text, const char *characters)
{
	for (const char *next = text.start; next < text.end; next++)
		if (!strchr(characters, *next))
			return false;
	return span_length(text);
}

/* Returns how many fields stand from `word` on, or -1 if the head cannot start there. */
static int parse_fields(struct word *word, struct script_head *head)
{
	int fields = 0;
#define FIELD(is_there) (void)((is_there) && (*word = word_at(word->rest), ++fields))
	FIELD(parse_ids(*word, head));
	bool may_be_id = fields == 1 && head->pid == head->tid;
	FIELD(parse_cpu(word->text, head));
	FIELD(fields && span_length(word->text) <= 3 && is_made_of(word->text, "KUHGgMESp"));
	FIELD(span_length(word->text) == strlen("2024-01-01") && word->text.start[4] == '-' &&
	      is_made_of(word->text, "0123456789-"));
	FIELD(span_length(word->text) > strlen("00:00:00") && word->text.start[2] == ':' &&
	      is_made_of(word->text, "0123456789:."));
	FIELD(parse_time(word->text, head));
	/* In `Worker 1 1234`, the last is the thread. */
	head->has_period = is_number(word->text, 10, &head->period) &&
			   (!is_padded_address(*word) || is_event(word_at(word->rest))) &&
			   (fields != 1 || !may_be_id || word->columns >= PERIOD_COLUMNS ||
			    head->period > HIGHEST_PID);
	FIELD(head->has_period);
	bool has_event = is_event(*word);
	if (has_event)
		head->event = (struct span){word->text.start,
					    word->text.end - span_ends_with(word->text, ":")};
	FIELD(has_event);
#undef FIELD
	bool has_ended = !span_length(word->text) || has_event || head->has_time;
	return has_ended || is_padded_address(*word) ? fields : -1;
}

/* The sample's own frame is last, after a tracepoint's fields or a data address. */
static bool parse_own_frame(struct word word, struct script_frame *frame)
{
	struct word last = word;
	for (; span_length(word.text); word = word_at(word.rest))
		last = is_padded_address(word) ? word : last;
	return parse_frame(last, frame);
}

static bool parse_head(struct span text, struct script_line *line)
{
	int most = -1;
	struct word word = first_word(text), after = {0};
	const char *start = word.text.start, *command_end = start;
	for (int i = 0; i <= MAX_COMMAND_WORDS && span_length(word.text); i++) {
		struct script_head head = script_head_of_command((struct span){start, command_end});
		struct word next = word;
		/* A short command's name may be a number in hex, such as cc1 or dd. */
		int fields = i == 0 && is_padded_address(word) ? -1 : parse_fields(&next, &head);
		if (fields > most) {
			most = fields;
			line->head = head;
			after = next;
		}
		if (head.has_time && fields > 0)
			break;
		command_end = word.text.end;
		word = word_at(word.rest);
	}
	if (most < 0)
		return false;
	struct script_head *head = &line->head;
	if (span_equals(head->event, "PERF_RECORD_LOST"))
		is_number(word_at(after.rest).text, 10, &head->lost);
	head->has_frame = parse_own_frame(after, &line->frame);
	bool has_event = span_length(head->event);
	line->is_telling = head->has_time || (head->has_frame && span_length(line->frame.object)) ||
			   (head->has_frame && is_padded_address(after)) ||
			   (has_event && most > 1 && !span_length(after.text));
	/* Else any sentence with a colon would be one. */
	return line->is_telling || !span_length(after.text) || most > 1;
}

/* `FILE:LINE`, or `OBJECT[ADDRESS]` where perf knew none. */
static bool parse_place(struct span text, struct script_line *line)
{
	struct span place = span_take_first_word(&text);
	text = span_trim(text);
	if (span_length(text) && !span_starts_with(text, "(discriminator") &&
	    !span_equals(text, "(inlined)"))
		return false;
	line->frame.is_inlined = span_ends_with(text, "(inlined)");
	const char *colon = memrchr(place.start, ':', span_length(place));
	uint64_t number;
	if (!colon || !is_number((struct span){colon + 1, place.end}, 10, &number))
		return span_ends_with(place, "]") || span_starts_with(place, "??");
	if (number && number <= UINT32_MAX && *place.start != '?') {
		line->file = (struct span){place.start, colon};
		line->line = (uint32_t)number;
	}
	return true;
}

static bool is_ignored(struct span text)
{
	static const char *const starts[] = {"#", "```",  "~~~",   "$ ",
					     "|", "ABI:", "insn:", "ilen:"};
	for (size_t i = 0; i < ARRAY_COUNT(starts); i++)
		if (span_starts_with(text, starts[i]))
			return true;
	return false;
}

static enum script_line_kind parse(struct span text, bool follows_frame, struct script_line *line)
{
	struct word first = first_word(text);
	if (!span_length(first.text))
		return SCRIPT_BLANK;
	if (is_ignored(span_trim(text)))
		return SCRIPT_IGNORED;
	struct script_frame frame = {0};
	bool may_be_frame = parse_frame(first, &frame);
	bool is_padded = may_be_frame && is_padded_address(first);
	if (!may_be_frame && follows_frame && parse_place(text, line))
		return SCRIPT_PLACE;
	/* A caller's line has a tab and then all of its columns; a head has at most the columns. */
	bool is_caller = is_padded && *text.start == '\t' && first.columns > ADDRESS_COLUMNS;
	if (!is_caller && parse_head(text, line) &&
	    (!may_be_frame || line->is_telling || !span_length(frame.object)) &&
	    (!is_padded || span_length(frame.symbol)))
		return SCRIPT_HEAD;
	*line = (struct script_line){.frame = frame,
				     .is_telling = is_padded ||
						   (may_be_frame && span_length(frame.object))};
	bool is_frame =
		line->is_telling || (may_be_frame && (follows_frame || span_length(frame.symbol)));
	return is_frame ? SCRIPT_FRAME : SCRIPT_UNKNOWN;
}

struct span script_line_unquote(struct span text)
{
	while (span_take(&text, "> ") || span_take(&text, ">"))
		continue;
	return text;
}

struct script_line script_line_parse(struct span text, bool follows_frame)
{
	struct script_line line = {0};
	line.kind = parse(script_line_unquote(text), follows_frame, &line);
	return line;
}
