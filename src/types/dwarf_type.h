/* The types that DWARF describes. */
#pragma once

#include "dwarf/units.h"
#include "types/type.h"

/* An entry whose `addr` is NULL stands for void. */
struct type type_of_dwarf(struct dwarf_index *index, Dwarf_Die die);
