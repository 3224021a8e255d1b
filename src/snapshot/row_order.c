/* Orders a table's rows by heat, and equal ones by name, so that a saved profile lists alike. */
#include "base/memory.h"
#include "snapshot/snapshot_internal.h"

struct ranked_row {
	uint64_t first, second; /* the weights to order by */
	const struct snapshot_row *row;
};

static int compare_strings(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

static int compare_functions(const struct snapshot_function *a, const struct snapshot_function *b)
{
	return compare_strings(a->name, b->name)
		       ?: COMPARE(a->is_inlined, b->is_inlined)
			       ?: compare_strings(a->qualifier, b->qualifier);
}

static int compare_threads(const struct snapshot_thread *a, const struct snapshot_thread *b)
{
	return compare_strings(a->name, b->name)
		       ?: COMPARE(a->tid, b->tid) ?: compare_strings(a->cgroup, b->cgroup);
}

/* Rows of one table have the same fields set. */
static int compare_names(const struct snapshot_row *a, const struct snapshot_row *b)
{
	int order = a->function ? compare_functions(a->function, b->function) : 0;
	if (!order && a->object)
		order = compare_strings(a->object->name, b->object->name);
	if (!order)
		order = compare_strings(a->file, b->file) ?: COMPARE(a->line, b->line);
	if (!order)
		order = COMPARE(a->cpu, b->cpu);
	if (!order && a->thread)
		order = compare_threads(a->thread, b->thread);
	return order ?: COMPARE(a->id, b->id);
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;
	if (a->first != b->first)
		return COMPARE(b->first, a->first);
	return COMPARE(b->second, a->second) ?: compare_names(a->row, b->row);
}

static const struct snapshot_row **table_order(struct snapshot_table *table, bool by_self)
{
	AUTO_VECTOR VECTOR(struct ranked_row) ranked = {0};
	vector_reserve(&ranked, table->rows.count);
	bool has_weights = table->snapshot->totals.whole.weight;
	/* A thread that does not wait, or is set aside, still has a state and a time. */
	bool lists_all = table->snapshot->waiting && !(table->keys & CODE_KEYS);
	vector_for_each (row, &table->rows) {
		uint64_t self = has_weights ? row->self.weight : row->self.count;
		uint64_t total = has_weights ? row->total.weight : row->total.count;
		if (!amount_is_zero(row->total) || lists_all)
			vector_push(&ranked, {by_self ? self : total, by_self ? total : self, row});
	}
	vector_sort(&ranked, compare_ranked);
	const struct snapshot_row **order =
		snapshot_allocate(table->snapshot, ranked.count, sizeof(struct snapshot_row *));
	for (size_t i = 0; i < ranked.count; i++)
		order[i] = ranked.items[i].row;
	table->listed_count = ranked.count;
	return order;
}

void snapshot_table_sort(struct snapshot_table *table)
{
	table->by_self = table_order(table, true);
	table->by_total = table_order(table, false);
}
