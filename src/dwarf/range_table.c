/* Finds the address ranges, which may overlap, that hold an address. */
#include "dwarf/range_table.h"

void range_table_add(range_table *table, struct address_range range, void *item)
{
	vector_push(table,
		    (struct range_entry){.start = range.start, .end = range.end, .item = item});
}

static int compare_entries(const void *left, const void *right)
{
	const struct range_entry *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

void range_table_sort(range_table *table)
{
	vector_sort(table, compare_entries);
	uint64_t reach = 0;
	vector_for_each (entry, table) {
		reach = MAX(reach, entry->end);
		entry->reach = reach;
	}
}

static size_t count_starting_by(const range_table *table, uint64_t address)
{
	size_t low = 0, high = table->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (table->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct range_entry *range_table_find(const range_table *table, uint64_t address,
					   const struct range_entry *previous)
{
	size_t left =
		previous ? (size_t)(previous - table->items) : count_starting_by(table, address);
	for (; left > 0 && table->items[left - 1].reach > address; left--)
		if (table->items[left - 1].end > address)
			return &table->items[left - 1];
	return NULL;
}
