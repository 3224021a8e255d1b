/* Spells an operand as a fetch argument of the kernel. */
#pragma once

#include "places/variable_part.h"

/*
 * The caller frees *expression. The part gives the site, and the name of a global.
 * An error holds only the reason.
 */
MUST_USE struct error *operand_format(const struct variable_part *part,
				      const struct operand *operand, char **expression);
/* For a global's address, which is what the expression records plus `distance`. */
MUST_USE struct error *operand_format_address(const struct variable_part *part,
					      const struct operand *global, char **expression,
					      uint64_t *distance);
