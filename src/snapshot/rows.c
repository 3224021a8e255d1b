/* Adds up a snapshot's samples into rows, by any set of sort keys. */
#include "base/memory.h"
#include "snapshot/wait_stacks.h"

static bool table_has(const struct snapshot_table *table, enum sort_key key)
{
	return table->keys & SORT_BIT(key);
}

/* The id of a thread's group on a CPU. */
static uint64_t group_id(const struct snapshot_table *table, const struct snapshot_thread *thread,
			 int32_t cpu)
{
	unsigned keys = table->keys & ~(unsigned)CODE_KEYS;
	if (keys == THREAD_KEYS)
		return thread->id;
	if (keys == SORT_BIT(SORT_PID))
		return thread->process_id;
	uint64_t id = keys;
	if (table_has(table, SORT_COMM) || (table_has(table, SORT_TID) && thread->tid < 0))
		id = hash_combine(id, hash_string(thread->name));
	if (table_has(table, SORT_PID))
		id = hash_combine(id, thread->process_id);
	if (table_has(table, SORT_TID))
		id = hash_combine(id, (uint32_t)thread->tid);
	if (table_has(table, SORT_HOST) || table_has(table, SORT_TID))
		id = hash_combine(id, hash_string(thread->origin.host ?: ""));
	if (table_has(table, SORT_FILE) || table_has(table, SORT_TID))
		id = hash_combine(id, hash_string(thread->origin.file ?: ""));
	if (table_has(table, SORT_CGROUP))
		id = hash_combine(id, hash_string(thread->cgroup ?: ""));
	return hash_combine(id, (uint32_t)cpu) ?: 1;
}

/* A thread that is renamed, as by exec, goes by the name under which it did the most. */
static bool thread_stands_better(const struct snapshot_thread *thread,
				 const struct snapshot_thread *other, const uint64_t *samples,
				 const struct snapshot_thread *first)
{
	bool is_main = thread->pid == thread->tid;
	if (is_main != (other->pid == other->tid))
		return is_main;
	return samples[thread - first] > samples[other - first];
}

static void group_entries(struct snapshot_table *table)
{
	const struct snapshot *snapshot = table->snapshot;
	const struct snapshot_thread *threads = snapshot->threads.items;
	AUTO_FREE uint64_t *samples = xcalloc(snapshot->threads.count, sizeof(*samples));
	vector_for_each (entry, &snapshot->entries)
		samples[entry->thread] += entry->amount.count;

	/* A group's index plus one: by its id, and by thread while that decides it alone. */
	struct u64_map by_id = {0};
	AUTO_FREE uint32_t *by_thread = xcalloc(snapshot->threads.count, sizeof(*by_thread));
	table->group_of_entry = xcalloc(snapshot->entries.count, sizeof(uint32_t));
	for (size_t i = 0; i < snapshot->entries.count; i++) {
		const struct snapshot_entry *entry = &snapshot->entries.items[i];
		if (!by_thread[entry->thread] || table_has(table, SORT_CPU)) {
			const struct snapshot_thread *thread = &threads[entry->thread];
			int32_t cpu = table_has(table, SORT_CPU) ? entry->cpu : -1;
			struct u64_map_entry *slot =
				u64_map_insert(&by_id, group_id(table, thread, cpu));
			if (!slot->value) {
				vector_push(&table->groups,
					    {.id = slot->key, .thread = thread, .cpu = cpu});
				slot->value = table->groups.count;
			}
			struct snapshot_row *group = &table->groups.items[slot->value - 1];
			if (thread_stands_better(thread, group->thread, samples, threads))
				group->thread = thread;
			by_thread[entry->thread] = (uint32_t)slot->value;
		}
		table->group_of_entry[i] = by_thread[entry->thread] - 1;
	}
	u64_map_deinit(&by_id);
}

static uint32_t table_find(const struct snapshot_table *table, uint64_t id)
{
	hash_index_for_each (probe, &table->index, hash_u64(id))
		if (table->rows.items[probe.item].id == id)
			return probe.item;
	return NO_INDEX;
}

static uint32_t table_intern(struct snapshot_table *table, struct snapshot_row row)
{
	uint32_t index = table_find(table, row.id);
	if (index != NO_INDEX)
		return index;
	row.table = table;
	hash_index_add(&table->index, hash_u64(row.id), (uint32_t)table->rows.count);
	vector_push(&table->rows, row);
	return (uint32_t)table->rows.count - 1;
}

static uint64_t id_extend(uint64_t id, uint64_t part)
{
	return (id ? hash_combine(id, part) : part) ?: 1;
}

uint32_t snapshot_table_place_row(struct snapshot_table *table, const struct graph_place *place)
{
	const struct snapshot *snapshot = table->snapshot;
	if (place->function == NO_INDEX)
		return NO_INDEX;
	if (!(table->keys & CODE_KEYS))
		return place->group;
	if (!snapshot->function_is_listed.items[place->function])
		return NO_INDEX;
	const struct snapshot_function *function = &snapshot->functions.items[place->function];
	struct snapshot_row row = {.cpu = -1};
	if (table->group_of_entry)
		row = table->groups.items[place->group];
	if (row.waits && row.waits->place.site != function)
		return NO_INDEX;
	if (table_has(table, SORT_SYMBOL))
		row.function = function;
	if (table->keys & FUNCTION_KEYS) {
		row.object = function->object;
		row.id = id_extend(row.id, row.function ? function->id : function->object->id);
	}
	if (table->keys & SOURCE_KEYS) {
		row.file = place->file;
		row.line = table_has(table, SORT_SRCLINE) ? place->line : 0;
		row.id = id_extend(row.id, hash_combine(hash_string(row.file ?: ""), row.line));
	}
	return table_intern(table, row);
}

void snapshot_table_need_graph(struct snapshot_table *table)
{
	if (table->graph)
		return;
	bool with_lines = table->keys & SOURCE_KEYS;
	bool is_plain = !table->group_of_entry && !with_lines;
	table->graph = is_plain ? snapshot_graph(table->snapshot) : &table->own_graph;
	if (!is_plain)
		call_graph_build(table->graph, table->snapshot, table->group_of_entry,
				 table->groups.count, with_lines);
	table->row_of_label = xcalloc(table->graph->places.count, sizeof(uint32_t));
	for (size_t label = 0; label < table->graph->places.count; label++)
		table->row_of_label[label] =
			snapshot_table_place_row(table, &table->graph->places.items[label]);
}

static void sum_code(struct snapshot_table *table)
{
	snapshot_table_need_graph(table);
	AUTO_FREE struct heat *sums = xcalloc(table->rows.count, sizeof(*sums));
	path_tree_sum(&table->graph->tree, table->row_of_label, sums, table->rows.count);
	for (size_t i = 0; i < table->rows.count; i++) {
		table->rows.items[i].self = sums[i].self;
		table->rows.items[i].total = sums[i].total;
	}
}

static void sum_groups(struct snapshot_table *table)
{
	const struct snapshot *snapshot = table->snapshot;
	vector_for_each (group, &table->groups)
		table_intern(table, *group);
	for (size_t i = 0; i < snapshot->entries.count; i++) {
		const struct snapshot_entry *entry = &snapshot->entries.items[i];
		struct snapshot_row *row = &table->rows.items[table->group_of_entry[i]];
		amount_add(&row->total, entry->amount);
		if (entry->is_self)
			amount_add(&row->self, entry->amount);
	}
}

struct snapshot_table *snapshot_table(const struct snapshot *snapshot, unsigned keys)
{
	/* A function has one object. */
	if (!keys || keys & SORT_BIT(SORT_SYMBOL))
		keys |= FUNCTION_KEYS;
	vector_for_each (table, &snapshot->tables)
		if ((*table)->keys == keys)
			return *table;
	struct snapshot_table *table = xcalloc(1, sizeof(*table));
	table->snapshot = (struct snapshot *)snapshot;
	table->keys = keys;
	vector_push(&table->snapshot->tables, table);
	if (keys & WAIT_KEY)
		snapshot_table_group_waits(table);
	else if (keys & ~(unsigned)CODE_KEYS)
		group_entries(table);
	if (keys & CODE_KEYS)
		sum_code(table);
	else
		sum_groups(table);
	if (snapshot->waiting)
		snapshot_table_sum_waits(table);
	return table;
}

void snapshot_table_destroy(struct snapshot_table *table)
{
	for (size_t level = 0; level < NAME_LEVELS; level++)
		u64_map_deinit(&table->names.rows[level]);
	u64_map_deinit(&table->names.first_namesake);
	free(table->names.next_namesake);
	vector_deinit(&table->rows);
	vector_deinit(&table->groups);
	hash_index_deinit(&table->index);
	call_graph_deinit(&table->own_graph);
	free(table->group_of_entry);
	free(table->row_of_label);
	free(table);
}

struct snapshot_rows snapshot_rows(const struct snapshot *snapshot, unsigned keys)
{
	struct snapshot_table *table = snapshot_table(snapshot, keys);
	if (!table->by_self)
		snapshot_table_sort(table);
	return (struct snapshot_rows){table->listed_count, table->by_self, table->by_total};
}

struct snapshot_rows snapshot_functions(const struct snapshot *snapshot)
{
	return snapshot_rows(snapshot, FUNCTION_KEYS);
}

struct snapshot_rows snapshot_objects(const struct snapshot *snapshot)
{
	return snapshot_rows(snapshot, SORT_BIT(SORT_DSO));
}

struct snapshot_rows snapshot_threads(const struct snapshot *snapshot)
{
	return snapshot_rows(snapshot, THREAD_KEYS);
}

struct snapshot_rows snapshot_processes(const struct snapshot *snapshot)
{
	return snapshot_rows(snapshot, SORT_BIT(SORT_PID));
}

const struct snapshot_row *snapshot_table_find(const struct snapshot_table *table, uint64_t id)
{
	uint32_t index = table_find(table, id);
	if (index == NO_INDEX || amount_is_zero(table->rows.items[index].total))
		return NULL;
	return &table->rows.items[index];
}

const struct snapshot_row *snapshot_find_function(const struct snapshot *snapshot, uint64_t id)
{
	return snapshot_table_find(snapshot_table(snapshot, FUNCTION_KEYS), id);
}
