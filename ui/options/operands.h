/* What each command makes of the words that are not flags. */
#pragma once

#include "options/options.h"

/* Does the word begin a command to run, so that all that follows is the command's own? */
MUST_USE struct error *operand_starts_command(const struct options *options, const char *word,
					      bool *starts);
/* Takes the others, once every flag is known. They must outlive the options. */
MUST_USE struct error *operands_take(struct options *options, char *const *words, size_t count);
