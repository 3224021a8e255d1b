/* Weighs what the first two words of each line say about the first, and counts names ahead. */
#include "formats/folded_shape.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/string_pool.h"
#include "formats/codecs.h"
#include "profile/profile_internal.h"

/* The kernel cuts a thread's name to this. */
enum { MAX_COMMAND_BYTES = 15, MAX_WORDS_REMEMBERED = 50000 };

/* Strongest first. */
enum clue {
	FUNCTION_FOR_SURE,
	COMMAND_FOR_SURE,
	FUNCTION_LIKELY,
	COMMAND_LIKELY,
	STANDS_ALONE, /* a sample with no frame at all is rare, and one with one frame is not */
	NO_CLUE,
	CLUE_COUNT
};

bool folded_word_is_count(struct span word)
{
	const char *next = word.start;
	while (next < word.end && isdigit((uint8_t)*next))
		next++;
	if (next == word.start)
		return false;
	for (next += next < word.end && *next == '.'; next < word.end && isdigit((uint8_t)*next);)
		next++;
	return next == word.end;
}

/* Where threads begin, so that only a command's name can come before. */
static bool is_entry_point(struct span word)
{
	static const char *const starts[] = {
		"_start",	  "_dl_start",	   "__libc_start_",	   "clone3",
		"__clone",	  "__GI___clone",  "start_thread",	   "thread_start",
		"runtime.goexit", "runtime.main",  "runtime.mcall",	   "runtime.mstart",
		"runtime.rt0_go", "ret_from_fork", "secondary_startup_64",
	};
	for (size_t i = 0; i < ARRAY_COUNT(starts); i++)
		if (span_starts_with(word, starts[i]))
			return true;
	return span_equals(word, "clone");
}

static bool has_suffix(struct span word)
{
	return span_ends_with(word, "_[k]") || span_ends_with(word, "_[j]") ||
	       span_ends_with(word, "_[i]");
}

/* As stackcollapse-perf.pl --tid and async-profiler write them. */
static bool has_thread_id(struct span word)
{
	while (word.end > word.start && (isdigit((uint8_t)word.end[-1]) || word.end[-1] == '/'))
		word.end--;
	return span_ends_with(word, "-") || span_find(word, " tid=");
}

static struct span take_frame(struct span *stack)
{
	struct span word = {stack->start, span_find(*stack, ";") ?: stack->end};
	stack->start = word.end + (word.end < stack->end);
	return word;
}

static enum clue clue_of_line(struct span stack, struct string_pool *callees)
{
	struct span first = take_frame(&stack), second = take_frame(&stack);
	if (span_equals(second, TRUNCATED_NAME))
		return COMMAND_FOR_SURE;
	if (is_entry_point(first) || has_suffix(first) || span_find(first, "`") ||
	    span_starts_with(first, "0x") || span_equals(first, TRUNCATED_NAME))
		return FUNCTION_FOR_SURE;
	bool is_unnamed_code = span_starts_with(second, "[") && span_find(second, "+0x");
	if (is_entry_point(second) || is_unnamed_code || has_thread_id(first))
		return COMMAND_FOR_SURE;
	if (span_equals(second, "main"))
		return COMMAND_LIKELY;
	/* A callee of a frame that is not the root, since programs are named after functions. */
	AUTO_TEXT struct text name = {0};
	text_append_bytes(&name, first.start, span_length(first));
	uint32_t number;
	if (span_equals(first, "main") || span_length(first) > MAX_COMMAND_BYTES ||
	    span_find(first, "::") || string_pool_find(callees, text_string(&name), &number))
		return FUNCTION_LIKELY;
	if (has_suffix(second) || span_equals(second, "[unknown]"))
		return COMMAND_LIKELY;
	return span_length(second) ? NO_CLUE : STANDS_ALONE;
}

/* False for a line that holds no stack. */
static bool take_stack(struct span line, struct span *stack)
{
	*stack = span_trim(line);
	return !span_starts_with(*stack, "#") && !memchr(line.start, '\0', span_length(line)) &&
	       folded_word_is_count(span_take_last_word(stack)) && span_length(*stack);
}

struct folded_shape folded_shape_of(struct span text)
{
	size_t stacks = 0, with_two_counts = 0, clues[CLUE_COUNT] = {0};
	CLEANUP(string_pool_deinit) struct string_pool callees = {0};
	struct span line, stack, shorter;
	for (struct span rest = text; span_take_line(&rest, &line);) {
		if (!take_stack(line, &stack))
			continue;
		stacks++;
		if (take_stack(stack, &shorter)) {
			with_two_counts++;
			stack = shorter;
		}
		take_frame(&stack);
		take_frame(&stack);
		while (span_length(stack) && callees.strings.count < MAX_WORDS_REMEMBERED) {
			struct span word = take_frame(&stack);
			string_pool_number(&callees, word.start, span_length(word));
		}
	}
	/* A name may end in a number, but not nearly every name. */
	struct folded_shape shape = {.has_two_counts = with_two_counts * 10 > stacks * 9};
	for (struct span rest = text; span_take_line(&rest, &line);)
		if (take_stack(line, &stack) &&
		    (!shape.has_two_counts || take_stack(stack, &stack)))
			clues[clue_of_line(stack, &callees)]++;

	if (clues[FUNCTION_FOR_SURE] || clues[COMMAND_FOR_SURE]) {
		shape.has_commands = clues[COMMAND_FOR_SURE] >= clues[FUNCTION_FOR_SURE];
		shape.is_sure = true;
	} else if (clues[FUNCTION_LIKELY] || clues[COMMAND_LIKELY]) {
		shape.has_commands = clues[COMMAND_LIKELY] >= clues[FUNCTION_LIKELY];
		shape.is_sure = !clues[FUNCTION_LIKELY] || !clues[COMMAND_LIKELY];
	} else {
		shape.has_commands = !clues[STANDS_ALONE];
	}
	return shape;
}

enum {
	BIT_COUNT = 1 << 28,
	STEP_BYTES = 8 << 20,
	MOST_STEPS = 48,
	/* With fewer in a step, a limit is too far off to be reached in memory. */
	LEAST_NEW_NAMES = LOAD_MAX_NAMES / MOST_STEPS / 2,
};

/* A bit for each name's hash. Two may share one, so the counts are never too high. */
struct survey {
	uint8_t *bits;
	size_t names, name_bytes;
};

static void count_name(struct survey *survey, const char *name, size_t length)
{
	uint64_t bit = hash_bytes(name, length) % BIT_COUNT;
	bool is_new = !(survey->bits[bit / 8] >> bit % 8 & 1);
	survey->bits[bit / 8] |= 1 << bit % 8;
	survey->names += is_new;
	survey->name_bytes += is_new * length;
}

static void count_line(struct survey *survey, struct span line)
{
	if (!folded_word_is_count(span_take_last_word(&line)) || span_starts_with(line, "#"))
		return;
	/* A line of a difference has two counts. */
	struct span rest = line;
	if (folded_word_is_count(span_take_last_word(&rest)))
		line = rest;
	for (const char *word = line.start, *end; word < line.end; word = end + 1) {
		end = memchr(word, ';', (size_t)(line.end - word)) ?: line.end;
		count_name(survey, word, (size_t)(end - word));
	}
}

struct error *folded_survey_names(struct input_stream *input, const struct string_pool *so_far)
{
	AUTO_FREE uint8_t *bits = xcalloc(BIT_COUNT / 8, 1);
	struct survey survey = {.bits = bits};
	vector_for_each (name, &so_far->strings)
		count_name(&survey, *name, strlen(*name));
	size_t done_bytes = 0;
	for (unsigned step = 0; step < MOST_STEPS; step++) {
		size_t names_before = survey.names;
		TRY(input_stream_fill(input, done_bytes + STEP_BYTES));
		const char *start = (const char *)input->next;
		struct span rest = {start + done_bytes, start + input->left}, line;
		while (span_take_line(&rest, &line) && line.end < rest.end) {
			count_line(&survey, line);
			done_bytes = (size_t)(rest.start - start);
		}
		if (survey.names > LOAD_MAX_NAMES || survey.name_bytes > LOAD_MAX_NAME_BYTES)
			return load_too_many_names();
		if (survey.names - names_before < LEAST_NEW_NAMES)
			break;
	}
	return NULL;
}
