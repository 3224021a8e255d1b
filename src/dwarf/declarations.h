/* What the copies of a function share: its names and its place in the source. */
#pragma once

#include "dwarf/units.h"

struct declaration {
	Dwarf_Die die;
	const char *name, *linkage_name;	   /* either may be NULL */
	const char *file;			   /* interned, or NULL */
	uint32_t line, column;			   /* 0 if unknown */
	const char *qualified_name, *display_name; /* on first use */
	struct {
		const struct unit *unit;
		const char *file;
		uint32_t line;
	} first_code; /* where `line` is unknown: the lowest that has code in that unit */
};

/* Of an out-of-line, inlined or abstract function. */
struct declaration *declaration_of(struct dwarf_index *index, Dwarf_Die *function);
/* With the namespaces and classes that the DWARF puts around it. NULL if it has no name. */
const char *declaration_qualified_name(struct dwarf_index *index, struct declaration *declaration);
/* The name that a profile shows for its symbol. NULL if it has none. */
const char *declaration_display_name(struct dwarf_index *index, struct declaration *declaration);
/* The same for a function's entry, without reading the line table for its place. */
const char *die_display_name(struct dwarf_index *index, Dwarf_Die *function);
/* The same, but a name that has to be put together goes into the caller's pool. */
const char *die_display_name_in(struct dwarf_index *index, Dwarf_Die *function,
				struct string_pool *pool);
