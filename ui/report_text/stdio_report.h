/* Prints a snapshot as plain text, which never changes with the locale. */
#pragma once

#include <stdio.h>

#include "app/app.h"
#include "report_text/graph_style.h"

/* What only plain text has. */
struct text_options {
	struct graph_style graph;
	bool no_headings;
	bool orders_by_change; /* from the baseline, the largest first */
};

/* A usage error unless `sort_keys` is NULL or a list of known keys. */
MUST_USE struct error *stdio_report_check_keys(const char *sort_keys);
/* Prints one table and flushes it. A write that fails gives an error with its errnum. */
MUST_USE struct error *stdio_report_print(FILE *out, const struct snapshot *snapshot,
					  const struct display_options *options,
					  const struct text_options *text);
