/* The ways by which control comes to an instruction, for the review of sites. */
#pragma once

#include "lines/review.h"

/* Every path to a statement should pass `guard`, and after that only lines before `end_line`. */
struct expectation {
	const struct statement *statement, *guard;
	uint32_t end_line;
	/* The guard may be in another arm of an `if` or a `switch` than the statement is. */
	bool may_come_from_parent;
};

struct arrivals {
	bool has_own;	 /* some path is as expected */
	bool has_parent; /* some path comes straight from the parent, and may */
	bool has_stray;	 /* some path is not */
	bool has_later;	 /* one of those comes from a later line */
	uint32_t strays[VERDICT_MAX_CULPRITS + 1];
};

/* Adds to `arrivals`, which starts zeroed. */
void arrivals_trace(struct statement_map *map, const struct expectation *expected, uint32_t step,
		    struct arrivals *arrivals);
/*
 * Appends, for each expected path to the step, its last instruction that no stray path runs. False
 * if one of those is a branch, which would fire whichever way it went.
 */
bool arrivals_find_private_steps(struct statement_map *map, const struct expectation *expected,
				 uint32_t step, step_list *private_steps);
/* Keeps the lowest lines, in order. */
void culprits_add(uint32_t culprits[VERDICT_MAX_CULPRITS + 1], uint32_t line);
