/* Names and members of types. A DIE whose `addr` is NULL stands for void. */
#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"

struct type_member {
	const char *name; /* lives as long as the debug file */
	Dwarf_Die type;
	uint64_t bit_offset; /* from the start of the structure, in the order of memory */
	uint32_t bit_size;   /* 0 unless it is a bit field */
};

typedef VECTOR(struct type_member) type_member_list;

/* As its language writes it, such as "const struct file *". Free the result. */
char *type_name(Dwarf_Die type);
/* What DW_AT_type names: a variable's type, a pointer's target, a function's result. */
Dwarf_Die type_of(Dwarf_Die die);
/* Without typedefs and qualifiers. */
Dwarf_Die type_peel(Dwarf_Die type);
/* The peeled type's DW_TAG, or 0 for void. */
int type_tag(Dwarf_Die type);
/*
 * Appends the data members of a structure, class or union, with those of its anonymous members
 * and its bases. False for any other type, and for one that is only declared.
 */
bool type_members(Dwarf_Die type, type_member_list *members);
