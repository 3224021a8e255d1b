/* What folded stacks do not declare: whether a line starts with a command, and how many counts end
 * it. */
#pragma once

#include "base/string_pool.h"
#include "formats/text_lines.h"

struct folded_shape {
	bool has_commands;
	bool is_sure; /* of has_commands */
	bool has_two_counts;
};

/* Judges by the start of the file. */
struct folded_shape folded_shape_of(struct span text);
/* Digits, perhaps with a fraction, as flamegraph.pl allows. */
bool folded_word_is_count(struct span word);

/* With fewer names so far, it is not worth reading twice. */
enum { SURVEY_FROM_NAMES = 1 << 16 };
/* Reads ahead, to refuse too many names before they are built. The input's bytes may move. */
MUST_USE struct error *folded_survey_names(struct input_stream *input,
					   const struct string_pool *so_far);
