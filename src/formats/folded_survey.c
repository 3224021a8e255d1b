/* Counts names as bits, by their hashes. Two may share a bit, so the count is never too high. */
#include "formats/folded_survey.h"

#include "base/memory.h"
#include "formats/codecs.h"
#include "formats/folded_shape.h"

enum {
	BIT_COUNT = 1 << 28,
	STEP_BYTES = 8 << 20,
	MOST_STEPS = 48,
	/* With fewer in a step, a limit is too far off to be reached in memory. */
	LEAST_NEW_NAMES = LOAD_MAX_NAMES / MOST_STEPS / 2,
};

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
