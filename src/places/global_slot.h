/* Finds where a library's exported variable really is. */
#pragma once

#include "objects/object.h"

/*
 * A program that uses such a variable may hold its own copy, which the library then uses too; the
 * address in the library's DWARF is left with the initial value. Gives the address of the GOT slot
 * through which the object reaches the variable at `address`. False if it reaches it directly.
 */
bool global_slot_find(struct object *object, uint64_t address, uint64_t *slot);
