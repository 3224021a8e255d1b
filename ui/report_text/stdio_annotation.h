/* Prints a function's source and assembly with their heat, as plain text. */
#pragma once

#include <stdio.h>

#include "browser/browser_code.h"

struct annotation_options {
	bool show_counts;
	bool no_source;
	bool show_bytes;
	bool no_headings;
};

/* The page must be done and have no failure. `assembly`, done too, is NULL without the binary. */
void stdio_print_annotation(FILE *out, const struct snapshot *snapshot,
			    const struct snapshot_function *function,
			    const struct browser_page *page, const struct assembly *assembly,
			    struct annotation_options options);
