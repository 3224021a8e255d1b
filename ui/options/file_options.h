/* The flags that say what is read and written: their defaults, and which go together. */
#pragma once

#include "options/option_table.h"

option_parser parse_folded_root; /* enum folded_root */

/* Names report's input and record's output, where the command line does not. */
MUST_USE struct error *file_options_fill_in(struct options *options);
MUST_USE struct error *file_options_check(const struct options *options);
