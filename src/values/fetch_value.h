/* The last step of a fetch: how to read the selected part, by its own type or one that was given.
 */
#pragma once

#include "values/fetch.h"
#include "values/variable_part.h"

/*
 * Fills in all but the name. `type` is what stood after the colon, or NULL. The part may be
 * changed. An error holds only the reason; call fetch_deinit either way.
 */
MUST_USE struct error *fetch_value(struct variable_part *part, const char *type,
				   struct fetch *fetch);
/* A structure, a union or an array: what has parts to select. */
bool variable_part_is_aggregate(const struct variable_part *part);
