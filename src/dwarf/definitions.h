/* Finds what one unit only names, or does not mention: a type's definition, an enumerator. */
#pragma once

#include "dwarf/units.h"

/*
 * The structure, class or union that a declaration stands for. False if no unit defines it, or if
 * several define different things by that name, as C allows.
 */
bool dwarf_index_find_definition(struct dwarf_index *index, Dwarf_Die *declaration,
				 Dwarf_Die *definition);
/*
 * In the function's own unit, and failing that wherever all units agree. Only the last component of
 * a qualified name counts.
 */
bool dwarf_index_find_enumerator(struct dwarf_index *index, Dwarf_Die *function, const char *name,
				 uint64_t *bits);
