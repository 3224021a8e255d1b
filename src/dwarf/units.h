/*
 * The compilation units of a debug file, with their files and line tables, read on first use.
 * All that this folder hands out lives as long as the index, and belongs to the file's thread.
 * Addresses are the DWARF's own, except in inlines.h.
 */
#pragma once

#include "base/string_pool.h"
#include "dwarf/dies.h"
#include "dwarf/dropped_rows.h"
#include "dwarf/range_table.h"
#include "objects/debug_file.h"

/* No source has more lines. A higher number is corrupt, and reads as no line. */
enum { LINE_MAX_NUMBER = 1 << 24 };

enum unit_language { LANGUAGE_C, LANGUAGE_GO, LANGUAGE_ASSEMBLY, LANGUAGE_OTHER };

struct unit {
	struct dwarf_index *index;
	Dwarf_Die die;	    /* of the split unit, if there is one */
	Dwarf_Die skeleton; /* the same entry, unless the unit is split */
	/* The next four are known of any unit that a function here hands out. */
	bool is_described;
	const char *compilation_dir;
	enum unit_language language;
	bool is_from_gcc;
	bool is_link_time; /* made by gcc's link-time optimizer */

	bool has_read_lines;
	Dwarf_Lines *lines;
	size_t row_count;
	row_numbers live_rows; /* libdw's number for each row, if any had to be left out */
	bool has_placed_inlined;
	struct unit_functions *functions; /* see unit_functions.h */
};

struct dwarf_index {
	struct debug_file *file;
	bool is_relocatable;
	size_t own_unit_count; /* they come first; units of a dwz supplement follow when met */
	VECTOR(struct unit *) units;
	struct u64_map units_by_handle;
	bool has_addresses;
	range_table units_by_address;
	struct string_pool strings;
	struct u64_map paths;	     /* by the address of libdw's spelling */
	struct u64_map declarations; /* by the address of their entries */
	struct u64_map definitions;  /* of types, likewise by their declarations */
};

/* Paths are interned, so that equal ones are the same pointer. */
struct line_row {
	uint64_t address;
	const char *file;
	uint32_t line, column;
	bool is_statement, is_prologue_end, ends_sequence;
};

struct dwarf_index *dwarf_index_create(struct debug_file *file);
void dwarf_index_destroy(struct dwarf_index *index);
struct unit *dwarf_index_unit(struct dwarf_index *index, size_t number);
const range_table *dwarf_index_units_by_address(struct dwarf_index *index);
/* NULL if the entry's unit cannot be read. */
struct unit *dwarf_index_unit_of(struct dwarf_index *index, Dwarf_Die *die);
/* Appends the entry's ranges, but for empty ones and those of code that the linker dropped. */
void dwarf_index_read_ranges(const struct dwarf_index *index, Dwarf_Die *die,
			     address_range_list *ranges);
/* What DW_AT_decl_file or DW_AT_call_file names, or NULL. */
const char *dwarf_index_read_file(struct dwarf_index *index, Dwarf_Die *die, unsigned attribute);
uint32_t die_line(Dwarf_Die *die, unsigned attribute);

/* Rows are in the order of their addresses. Of several at one address, the last has the code. */
size_t unit_row_count(struct unit *unit);
struct line_row unit_row(struct unit *unit, size_t number);
/* The number of the first row at or after the address. */
size_t unit_first_row_from(struct unit *unit, uint64_t address);
/* The row that the instruction at the address belongs to. */
bool unit_find_row(struct unit *unit, uint64_t address, struct line_row *row);
/* Is a path from the unit's line table the file that a declaration names? Both are interned. */
bool unit_path_is(const struct unit *unit, const char *path, const char *declared);
/* Does the unit's file table have a path that ends in these components? */
bool unit_names_file(struct unit *unit, const char *path_end);

/* The checksum that the unit's line table has for an interned path. */
bool unit_file_md5(struct unit *unit, const char *file, uint8_t md5[16]);

/* Does `path` end in the whole components of `end`? An absolute `end` must be all of it. */
bool path_ends_in(const char *path, const char *end);
