/* Prints the call graph that stands under a row of --stdio. */
#pragma once

#include "views/app.h"

/* Its callers all the way up and, with `callees`, what it calls: those have rows of their own. */
void stdio_print_graph(FILE *out, const struct snapshot *snapshot, const struct snapshot_row *row,
		       const struct display_options *options, bool callees);
