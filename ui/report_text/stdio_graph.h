/* Prints the call graph that stands under a row of --stdio. */
#pragma once

#include "app/app.h"
#include "report_text/graph_style.h"

/*
 * With `children`, the row's Total: what it calls, which has rows of its own, and its callers all
 * the way up. Without, the callers of its Self. A style may choose one way alone.
 */
void stdio_print_graph(FILE *out, const struct snapshot *snapshot, const struct snapshot_row *row,
		       const struct display_options *options, struct graph_style style,
		       bool children);
/* About how many frames that prints with `children`. */
size_t stdio_graph_size(const struct snapshot *snapshot, const struct snapshot_row *row,
			const struct display_options *options, struct graph_style style);
