/*
 * Translates a DWARF expression into what a probe can record, and the steps that are left to be
 * taken here. Reasons are translated, static and short.
 */
#pragma once

#include "dwarf/variables.h"
#include "places/formula.h"
#include "places/operand.h"

struct translation {
	struct formula formula;
	/* By step, for each FORMULA_INPUT. Its `bytes` are those of the last load; 0 for a word. */
	struct operand operands[FORMULA_MAX_STEPS];
	bool is_value; /* the result is the variable itself, not its address */
};

/* `expression` is the variable's location, or one piece of it. Returns NULL, or why it cannot. */
const char *translate_expression(const struct variable *variable, const struct arch *arch,
				 struct expression expression, struct translation *translation);
/* For a variable that is VARIABLE_CONSTANT. */
const char *translate_constant(const struct variable *variable, const struct arch *arch,
			       struct translation *translation);
/* Is the result just operands[0]? */
bool translation_is_plain(const struct translation *translation);
const char *translation_too_complex(void);
