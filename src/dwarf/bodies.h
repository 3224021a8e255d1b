/* The copies of functions in a routine's code: its own body, and those inlined in it. */
#pragma once

#include "dwarf/declarations.h"
#include "dwarf/unit_functions.h"

struct body {
	struct routine *routine;
	Dwarf_Die die;
	struct body *caller; /* NULL for the routine's own */
	uint32_t depth;
	address_range_list ranges;	 /* in the DWARF's order; there may be none */
	struct declaration *declaration; /* on first use */
};

struct body_tree {
	VECTOR(struct body *) bodies; /* each before those inlined in it */
	range_table inlined;
};

struct source_place {
	const char *file; /* interned, or NULL */
	uint32_t line, column;
};

const struct body_tree *routine_bodies(struct routine *routine);
void body_tree_destroy(struct body_tree *tree);
/* The innermost body at an address of the routine. */
struct body *routine_body_at(struct routine *routine, uint64_t address);
/* The same, anywhere in the file. NULL if no function's entry covers the address. */
struct body *dwarf_index_body_at(struct dwarf_index *index, uint64_t address);

struct dwarf_index *body_index(const struct body *body);
struct declaration *body_declaration(struct body *body);
/* NULL if it has none. */
const char *body_name(struct body *body);
/* Where an inlined body was called. */
struct source_place body_call_place(struct body *body);
bool body_holds(const struct body *body, uint64_t address);
/* Where the DWARF says that control enters, which need not be in the body or even its routine. */
bool body_entry(struct body *body, uint64_t *address);
