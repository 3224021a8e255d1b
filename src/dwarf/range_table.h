/* Finds the address ranges, which may overlap, that hold an address. A zeroed table is empty. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct address_range {
	uint64_t start, end;
};

typedef VECTOR(struct address_range) address_range_list;

struct range_entry {
	uint64_t start, end;
	uint64_t reach; /* the highest end of this entry and those before it */
	void *item;
};

typedef VECTOR(struct range_entry) range_table;

void range_table_add(range_table *table, struct address_range range, void *item);
/* Call it after adding and before looking up. */
void range_table_sort(range_table *table);
/* The next entry that holds the address, latest start first. `previous` is NULL at first. */
const struct range_entry *range_table_find(const range_table *table, uint64_t address,
					   const struct range_entry *previous);

#define range_table_for_each(entry, table, address)                                                \
	for (const struct range_entry *entry = range_table_find(table, address, NULL); entry;      \
	     (entry) = range_table_find(table, address, entry))
