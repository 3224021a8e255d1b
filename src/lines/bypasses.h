/* Paths that may run a line and pass none of its sites. `culprits` gets the lines they come from.
 */
#pragma once

#include "lines/review.h"

/* Does the test lead anywhere but to the statement and to one other? */
bool test_has_third_way(struct statement_map *map, const struct statement *test,
			const struct statement *statement);
/* Adds sites on the paths that reach the line's own code unseen. False if it cannot. */
bool cover_own_code(struct statement_map *map, struct statement *statement, uint32_t *culprits);
/* The function's last statement, if some way out may be through it all the same; else NULL. */
const struct statement *find_bypassed_return(struct statement_map *map, uint32_t *culprits);
