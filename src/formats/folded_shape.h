/* What folded stacks do not declare: whether a line starts with a command, and how many counts end
 * it. */
#pragma once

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
