/* Works out what must be recorded for a composite. Errors hold only the reason. */
#pragma once

#include "places/variable_part.h"
#include "values/composite.h"

/* For the first `bits` of the part. */
MUST_USE struct error *composite_of_number(const struct variable_part *part, unsigned bits,
					   enum value_format format, struct composite **composite);
/*
 * For a structure, a union or an array. It is enough that some of its bytes can be read. Without
 * its shape, the result tells only that.
 */
MUST_USE struct error *composite_of_aggregate(const struct variable_part *part, bool with_shape,
					      struct composite **composite);

/* For the shape: records the first bytes at an address. Gives the input, or COMPOSITE_NO_INPUT. */
int composite_add_text_input(struct composite *composite, const struct variable_part *part,
			     struct operand address);
/*
 * For the shape: gives a member of a virtual base a place after the value's own bytes. All such
 * members must be of one base. False if there is no room.
 */
bool composite_add_displaced(struct composite *composite, const struct variable_part *member,
			     uint32_t *start);
