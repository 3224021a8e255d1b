/* Sorts functions by address, chooses among their names, and finds them again. */
#include "elf/symbol_table.h"

#include "base/key_sort.h"
#include "base/memory.h"

enum {
	STRING_BLOCK_BYTES = 64 << 10,
	MAX_NESTED_STEPS = 256, /* from a function back to one that encloses it */
};

void symbol_table_add(struct symbol_table *table, const struct symbol_entry *entry)
{
	vector_push(&table->entries, *entry);
}

void symbol_table_adopt_block(struct symbol_table *table, void *block)
{
	vector_push(&table->blocks, block);
}

const char *symbol_table_copy_string(struct symbol_table *table, const char *text, size_t length)
{
	if (length >= table->free_bytes) {
		table->free_bytes = MAX(length + 1, STRING_BLOCK_BYTES);
		table->free_space = xmalloc(table->free_bytes);
		symbol_table_adopt_block(table, table->free_space);
	}
	char *copy = table->free_space;
	memcpy(copy, text, length);
	copy[length] = '\0';
	table->free_space += length + 1;
	table->free_bytes -= length + 1;
	return copy;
}

/* The name that a programmer would have written: malloc, not __libc_malloc or __GI___malloc. */
static int compare_aliases(const void *left, const void *right)
{
	const struct symbol_entry *a = left, *b = right;
	const int preferences[] = {
		COMPARE(a->size_is_limit, b->size_is_limit),
		COMPARE(a->is_label, b->is_label),
		COMPARE(a->binding == SYMBOL_LOCAL, b->binding == SYMBOL_LOCAL),
		COMPARE(strspn(a->name, "_"), strspn(b->name, "_")),
		COMPARE(b->binding, a->binding),
		COMPARE(strlen(a->name), strlen(b->name)),
	};
	for (size_t i = 0; i < ARRAY_COUNT(preferences); i++)
		if (preferences[i])
			return preferences[i];
	return strcmp(a->name, b->name);
}

static void sort_entries(struct symbol_table *table)
{
	struct symbol_entry *entries = table->entries.items;
	size_t count = table->entries.count;
	array_sort_by_key(entries, count, sizeof(*entries), offsetof(struct symbol_entry, start));
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && entries[end].start == entries[first].start;)
			end++;
		if (end - first > 1)
			qsort(entries + first, end - first, sizeof(*entries), compare_aliases);
	}
}

/* Keeps one of each name at an address, and drops what is only a label inside a function. */
static void drop_redundant_entries(struct symbol_table *table)
{
	enum { MAX_ALIASES_COMPARED = 16 };
	struct symbol_entry *entries = table->entries.items;
	size_t kept = 0, first_alias = 0;
	uint64_t covered_until = 0;
	for (size_t i = 0; i < table->entries.count; i++) {
		struct symbol_entry entry = entries[i];
		bool is_alias = kept && entries[first_alias].start == entry.start;
		entry.is_nested =
			is_alias ? entries[first_alias].is_nested : entry.start < covered_until;
		bool is_redundant = !is_alias && entry.is_nested && entry.size_is_limit;
		for (size_t j = first_alias;
		     is_alias && j < MIN(kept, first_alias + MAX_ALIASES_COMPARED); j++)
			is_redundant |= strcmp(entries[j].name, entry.name) == 0;
		if (is_redundant)
			continue;
		if (!is_alias)
			first_alias = kept;
		if (!entry.size_is_limit) {
			covered_until = MAX(covered_until, entry.start + entry.size);
			if (is_alias)
				entries[first_alias].size =
					MAX(entries[first_alias].size, entry.size);
		}
		entries[kept++] = entry;
	}
	table->entries.count = kept;
}

void symbol_table_finish(struct symbol_table *table)
{
	if (!table->entries.count)
		return;
	sort_entries(table);
	drop_redundant_entries(table);

	struct symbol_entry *entries = table->entries.items;
	uint64_t next_start = UINT64_MAX;
	for (size_t i = table->entries.count; i-- > 0;) {
		if (entries[i].size_is_limit)
			entries[i].size = MIN(entries[i].size, next_start - entries[i].start);
		if (i == 0 || entries[i - 1].start != entries[i].start)
			next_start = entries[i].start;
	}
	table->entries.capacity = table->entries.count;
	table->entries.items = xreallocarray(entries, table->entries.count, sizeof(*entries));
}

void symbol_table_deinit(struct symbol_table *table)
{
	vector_deinit(&table->entries);
	string_list_deinit(&table->blocks);
	*table = (struct symbol_table){0};
}

/* How many entries start below the address, or also at it. */
static size_t count_before(const struct symbol_table *table, uint64_t address, bool or_at)
{
	size_t low = 0, high = table->entries.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		uint64_t start = table->entries.items[middle].start;
		/* Each step misses the cache, so both that may follow are begun now. */
		__builtin_prefetch(&table->entries.items[(low + middle) / 2]);
		__builtin_prefetch(&table->entries.items[(middle + high) / 2]);
		if (start < address || (or_at && start == address))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symbol_entry *symbol_table_find_entry(const struct symbol_table *table,
						   uint64_t address)
{
	const struct symbol_entry *entries = table->entries.items;
	size_t count = count_before(table, address, true);
	for (unsigned steps = 0; count > 0 && steps < MAX_NESTED_STEPS; steps++) {
		const struct symbol_entry *entry = &entries[--count];
		if (count > 0 && entry[-1].start == entry->start) {
			count = count_before(table, entry->start, false);
			entry = &entries[count];
		}
		if (address - entry->start < entry->size)
			return entry;
		if (!entry->is_nested)
			break;
	}
	return NULL;
}

struct symbol symbol_of_entry(const struct symbol_entry *entry)
{
	return (struct symbol){
		.name = entry->name,
		.file = entry->file,
		.start = entry->start,
		.size = entry->size,
		.local_entry_offset = entry->local_entry_offset,
		.is_indirect = entry->is_indirect,
		.is_label = entry->is_label,
	};
}

bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *symbol)
{
	const struct symbol_entry *entry = symbol_table_find_entry(table, address);
	if (entry)
		*symbol = symbol_of_entry(entry);
	return entry != NULL;
}

size_t symbol_table_list(const struct symbol_table *table, bool with_aliases,
			 struct symbol **symbols)
{
	struct symbol *list = xcalloc(table->entries.count + 1, sizeof(*list));
	size_t count = 0;
	vector_for_each (entry, &table->entries)
		if (with_aliases || !count || list[count - 1].start != entry->start)
			list[count++] = symbol_of_entry(entry);
	*symbols = list;
	return count;
}
