/*
 * A linker leaves the line rows of the code that it drops, as if that code lay at address 0. If it
 * was long, they fall among those of live code, and libdw sorts them all into one table.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"

typedef VECTOR(uint32_t) row_numbers;

/* Lists those of the unit's `lines` that belong to live code. False if its table cannot be read. */
bool line_table_list_live_rows(Dwarf_Die *unit, Dwarf_Lines *lines, size_t count,
			       row_numbers *live);
