/* Reading debugging information entries in ways that corrupt or cyclic ones cannot derail. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

enum {
	DIE_MAX_DEPTH = 256, /* of nesting that is followed */
	DIE_MAX_LINKS = 16,  /* of a chain of origins */
};

/* libdw refuses a sibling that does not lie further on, so this ends. */
#define die_for_each_child(child, parent)                                                          \
	for (Dwarf_Die child, *more_ = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL;       \
	     more_; more_ = dwarf_siblingof(more_, more_) == 0 ? more_ : NULL)

/* These also look in the entry's origin and specification. What is absent is NULL, 0 or false. */
const char *die_string(Dwarf_Die *die, unsigned attribute);
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
bool die_flag(Dwarf_Die *die, unsigned attribute);
const char *die_name(Dwarf_Die *die);
const char *die_linkage_name(Dwarf_Die *die);

/* Follows the entry's own attribute. `target` may be `die`. */
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
/* A variable's type, a pointer's target, a function's result. Its `addr` is NULL for void. */
Dwarf_Die die_type(Dwarf_Die die);
/* The end of the chain of abstract origins: the entry that all copies share. */
Dwarf_Die die_origin(Dwarf_Die die);
/* Past specifications too: a definition may stand anywhere, but this stands in its class. */
Dwarf_Die die_first_declaration(Dwarf_Die die);
