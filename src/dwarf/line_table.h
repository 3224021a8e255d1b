/* A unit's line table as bytes, for what libdw does not tell of it. */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"

struct line_table {
	bool big_endian;
	unsigned version, offset_bytes;
	uint8_t instruction_bytes, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts; /* by opcode, from 1 */
	struct cursor names;	       /* the directories and files */
	struct cursor program;
};

/* `unit` must be the entry that has the table: of a split unit, its skeleton. */
bool line_table_open(Dwarf_Die *unit, struct line_table *table);
/* The same from its bytes. The byte order must be set already. */
bool line_table_parse(struct cursor section, struct line_table *table);
uint64_t line_table_number(const struct line_table *table, struct cursor *cursor, size_t size);
