/* Where a variable's value is at one address. */
#pragma once

#include "dwarf/variables.h"

/* Fills in all but the name, type and kind, from the variable's `die`. */
void variable_locate(struct variable *variable, const struct variable_scope *scope);
/* Does it live in the function's own frame throughout, and so nowhere until that is built? */
bool variable_is_in_own_frame(const struct variable *variable);
/* Is it in a register or a stack slot, with no list to say for which addresses that holds? */
bool variable_has_one_local_place(const struct variable *variable);
