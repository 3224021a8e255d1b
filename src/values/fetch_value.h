/* The last step of a fetch: how to read the selected part, by its own type or a given one. */
#pragma once

#include "places/variable_part.h"
#include "values/fetch.h"

/*
 * Fills in all but the name. `type` is what stood after the colon, or NULL. The part may be
 * changed. An error holds only the reason; call fetch_deinit either way.
 */
MUST_USE struct error *fetch_value(struct variable_part *part, const char *type,
				   struct fetch *fetch);
/* Whether that would succeed with no type given. It is quicker for a structure. */
MUST_USE struct error *fetch_check_value(struct variable_part *part);
