/*
 * Holds a copy's probe sites against its control flow. An optimizer merges the code of several
 * lines, runs a line's code ahead of its test, and lets paths go around a line. The line table
 * admits none of this, but the paths then break the nesting of the statements.
 */
#pragma once

#include "lines/statements.h"

enum line_fault {
	LINE_SOUND,
	LINE_SHARED,	    /* other lines lead to its sites too */
	LINE_UNCONDITIONAL, /* its sites run whichever way its test goes */
	LINE_BYPASSED,	    /* a path may run it and pass none of its sites */
	LINE_REPEATED,	    /* a path may pass two of its sites in one run */
};

enum { VERDICT_MAX_CULPRITS = 4 };

struct line_verdict {
	enum line_fault fault;
	enum line_fault fault_unless_moved; /* that of the sites that it had */
	/* The lines from which the stray paths come, in order; 0 after the last. */
	uint32_t culprits[VERDICT_MAX_CULPRITS + 1];
	uint32_t after_line; /* if shared: the first line that may rightly run just before it */
	/*
	 * If shared: sites that are the line's alone, but lie one instruction early. They count it
	 * rightly, and would read its variables wrongly.
	 */
	step_list early_sites;
	step_list repeats; /* if repeated: the sites that another leads to */
};

typedef VECTOR(struct line_verdict) line_verdict_list;

/* Moves the sites for which there is a better place, and fills in a verdict for each statement. */
void statements_review(struct statement_map *map, line_verdict_list *verdicts);
void line_verdict_list_deinit(line_verdict_list *verdicts);
