/* The functions that a unit defines, and the namespaces and classes around them. */
#pragma once

#include "base/text.h"
#include "dwarf/units.h"

/* A definition: either out-of-line code, or the abstract entry that copies refer to. */
struct routine {
	struct unit *unit;
	Dwarf_Die die;
	bool has_code;
	struct body_tree *tree; /* see bodies.h */
};

typedef VECTOR(struct routine *) routine_list;

const routine_list *unit_routines(struct unit *unit);
/* The routine whose code holds the address, or NULL. */
struct routine *unit_routine_at(struct unit *unit, uint64_t address);
/* Appends what encloses a function's entry, such as "ns::Box<int>::". */
void unit_append_qualifier(struct unit *unit, const Dwarf_Die *function, struct text *name);
/* Is a function's entry inside another function, as those of lambdas and local classes are? */
bool unit_declares_locally(struct unit *unit, const Dwarf_Die *function);

void unit_functions_destroy(struct unit_functions *functions);
