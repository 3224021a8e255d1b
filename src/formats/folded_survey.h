/* Looks ahead in folded stacks, so that a file with too many names is refused before it is built.
 */
#pragma once

#include "base/string_pool.h"
#include "formats/input_stream.h"

/* With fewer names so far, it is not worth reading twice. */
enum { SURVEY_FROM_NAMES = 1 << 16 };

/* Fails only where reading on would. Nothing is used up, but the input's bytes may move. */
MUST_USE struct error *folded_survey_names(struct input_stream *input,
					   const struct string_pool *so_far);
