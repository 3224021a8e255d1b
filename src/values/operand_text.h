/* Spells an operand as a fetch argument of the kernel. */
#pragma once

#include "values/variable_part.h"

/*
 * The caller frees *expression. The part gives the site, and the name of a global.
 * An error holds only the reason.
 */
MUST_USE struct error *operand_format(const struct variable_part *part,
				      const struct operand *operand, char **expression);
