/*
 * A linker leaves the line rows of the code that it drops, as if that code lay at address 0. If it
 * was long, they fall among those of live code, and libdw sorts them all into one table.
 */
#pragma once

#include "base/hash.h"
#include "base/vector.h"
#include "dwarf/line_table.h"

typedef VECTOR(uint32_t) row_numbers;

/* Lists those of the unit's `lines` that belong to live code. False if its table cannot be read. */
bool line_table_list_live_rows(Dwarf_Die *unit, Dwarf_Lines *lines, size_t count,
			       row_numbers *live);
/* Its first step: runs the table's program to its end, and counts those rows by a hash of each. */
void line_table_count_dropped_rows(struct line_table *table, struct u64_map *counts);
