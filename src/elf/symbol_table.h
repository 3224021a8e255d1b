/* Functions sorted by address. Fill it, finish it; then it is immutable and any thread may read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

struct symbol {
	const char *name; /* as in the symbol table; lives as long as the object */
	const char *file; /* the source file of a local symbol, if the table says */
	uint64_t start, size;
	uint8_t local_entry_offset; /* ppc64 ELFv2: calls within the object enter this far in */
	bool is_indirect; /* GNU IFUNC: this code only chooses the function, at load time */
	bool is_label;	  /* it has neither type nor size, so it may be data among the code */
};

/* Of several names for one address, a stronger binding is preferred, other things being equal. */
enum symbol_binding { SYMBOL_LOCAL, SYMBOL_WEAK, SYMBOL_GLOBAL };

enum { SYMBOL_MAX_NAME_BYTES = 64 << 10 }; /* readers leave out a longer name */

/* A zeroed one is empty. */
struct symbol_table {
	VECTOR(struct symbol_entry {
		const char *name, *file;
		uint64_t start;
		uint32_t size;
		uint8_t binding, local_entry_offset;
		bool size_is_limit : 1; /* it has no size, and ends by the next symbol */
		bool is_nested : 1;	/* it starts inside an earlier one */
		bool is_indirect : 1;
		bool is_label : 1;
	}) entries;
	bool takes_labels; /* set before it is filled */
	string_list blocks;
	char *free_space;
	size_t free_bytes;
};

/* The strings are borrowed: give the table their storage with one of the next two. */
void symbol_table_add(struct symbol_table *table, const struct symbol_entry *entry);
const char *symbol_table_copy_string(struct symbol_table *table, const char *text, size_t length);
void symbol_table_adopt_block(struct symbol_table *table, void *block);
void symbol_table_finish(struct symbol_table *table);
void symbol_table_deinit(struct symbol_table *table);

/* The best name of the innermost function that holds the address. */
bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *symbol);
const struct symbol_entry *symbol_table_find_entry(const struct symbol_table *table,
						   uint64_t address);
struct symbol symbol_of_entry(const struct symbol_entry *entry);
/* By address, and each address's best name first. The caller frees the array. */
size_t symbol_table_list(const struct symbol_table *table, bool with_aliases,
			 struct symbol **symbols);
