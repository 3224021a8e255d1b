/* Prints the call graph that stands under a row of --stdio. */
#pragma once

#include "app/app.h"

/*
 * With `children`, the row's Total: what it calls, which has rows of its own, and its callers all
 * the way up. Without, the callers of its Self.
 */
void stdio_print_graph(FILE *out, const struct snapshot *snapshot, const struct snapshot_row *row,
		       const struct display_options *options, bool children);
