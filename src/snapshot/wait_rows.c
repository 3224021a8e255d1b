/* Adds up waits by row, and wakers under them. */
#include "base/memory.h"
#include "snapshot/wait_stacks.h"

struct snapshot_rows snapshot_waits(const struct snapshot *snapshot)
{
	return snapshot_rows(snapshot, WAIT_ROW_KEYS);
}

char *row_waker_name(const struct row_waker *waker)
{
	const char *name = waker->mark->name + strlen(WOKEN_BY_PREFIX);
	return xstrndup(name, MAX(strlen(name), 1) - 1);
}

static uint64_t place_id(uint64_t id, const struct wait_place *place)
{
	const struct snapshot_function *parts[] = {place->site, place->call, place->kernel};
	for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
		id = hash_combine(id, parts[i] ? parts[i]->id : 0);
	return id ?: 1;
}

/* NULL for an entry that only lists its thread. */
static const struct wait_stack *stack_of_entry(const struct snapshot *snapshot, size_t entry)
{
	uint32_t stack = snapshot->waiting->stack_of_entry[entry];
	return stack == NO_INDEX ? NULL : &snapshot->waiting->stacks.items[stack];
}

void snapshot_table_group_waits(struct snapshot_table *table)
{
	struct snapshot *snapshot = table->snapshot;
	CLEANUP(u64_map_deinit) struct u64_map by_id = {0};
	table->group_of_entry = xcalloc(snapshot->entries.count, sizeof(uint32_t));
	for (size_t i = 0; i < snapshot->entries.count; i++) {
		const struct wait_stack *stack =
			snapshot->waiting ? stack_of_entry(snapshot, i) : NULL;
		const struct u64_map_entry *known =
			u64_map_insert(&by_id, stack ? place_id(stack->state, &stack->place) : 0);
		table->group_of_entry[i] = (uint32_t)(known - by_id.items);
		if (table->group_of_entry[i] < table->groups.count)
			continue;
		struct row_waits *waits = snapshot_allocate(snapshot, 1, sizeof(*waits));
		if (stack)
			*waits = (struct row_waits){.place = stack->place, .state = stack->state};
		vector_push(&table->groups, {.id = known->key, .cpu = -1, .waits = waits});
	}
}

struct summed_waker {
	struct row_waker waker;
	uint32_t row;
	uint64_t heaviest_ns;
};

struct waker_sums {
	struct u64_map by_id;
	VECTOR(struct summed_waker) wakers;
};

static void add_waker(struct waker_sums *sums, uint32_t row, const struct row_waker *waker,
		      struct amount amount)
{
	uint64_t id = place_id(waker->mark->id, &waker->place);
	const struct u64_map_entry *known = u64_map_insert(&sums->by_id, hash_combine(id, row));
	size_t place = (size_t)(known - sums->by_id.items);
	if (place == sums->wakers.count)
		vector_push(&sums->wakers, {.row = row});
	struct summed_waker *summed = &sums->wakers.items[place];
	struct amount so_far = summed->waker.amount;
	if (amount.weight >= summed->heaviest_ns) {
		summed->heaviest_ns = amount.weight;
		summed->waker = *waker;
		summed->waker.id = id;
	}
	amount_add(&so_far, amount);
	summed->waker.amount = so_far;
}

static int compare_wakers(const void *left, const void *right)
{
	const struct summed_waker *a = left, *b = right;
	return COMPARE(a->row, b->row)
		       ?: COMPARE(b->waker.amount.weight, a->waker.amount.weight)
			       ?: COMPARE(a->waker.id, b->waker.id);
}

static void sum_wakers(struct snapshot_table *table, const uint32_t *row_of_entry)
{
	struct snapshot *snapshot = table->snapshot;
	size_t stack_count = snapshot->waiting->stacks.count;
	AUTO_FREE struct amount *amounts = xcalloc(stack_count, sizeof(*amounts));
	AUTO_FREE uint32_t *rows = xcalloc(stack_count, sizeof(*rows));
	for (size_t i = 0; i < snapshot->entries.count; i++) {
		uint32_t stack = snapshot->waiting->stack_of_entry[i];
		if (row_of_entry[i] == NO_INDEX)
			continue;
		amount_add(&amounts[stack], snapshot->entries.items[i].amount);
		rows[stack] = row_of_entry[i];
	}
	struct waker_sums sums = {0};
	for (size_t i = 0; i < stack_count; i++)
		if (snapshot->waiting->stacks.items[i].waker.mark && !amount_is_zero(amounts[i]))
			add_waker(&sums, rows[i], &snapshot->waiting->stacks.items[i].waker,
				  amounts[i]);
	vector_sort(&sums.wakers, compare_wakers);
	struct row_waker *next = snapshot_allocate(snapshot, sums.wakers.count, sizeof(*next));
	vector_for_each (summed, &sums.wakers) {
		struct row_waits *waits = table->rows.items[summed->row].waits;
		waits->wakers = waits->wakers ?: next;
		waits->waker_count++;
		*next++ = summed->waker;
	}
	u64_map_deinit(&sums.by_id);
	vector_deinit(&sums.wakers);
}

static uint32_t row_of_entry(struct snapshot_table *table, size_t entry)
{
	uint32_t group = table->group_of_entry ? table->group_of_entry[entry] : 0;
	const struct wait_stack *stack = stack_of_entry(table->snapshot, entry);
	if (!(table->keys & CODE_KEYS))
		return group;
	if (!stack)
		return NO_INDEX;
	const struct frame_line *line = stack->site_line;
	return snapshot_table_place_row(table,
					&(struct graph_place){group, line->function, line->file,
							      line->file ? line->line : 0});
}

/* An entry that lists a thread brings all of its time. */
static void add_thread(struct row_waits *waits, const struct thread_times *times, bool is_first)
{
	for (enum thread_state state = 0; state < THREAD_STATE_COUNT; state++)
		waits->by_state[state] += times->by_state[state];
	waits->is_idle = times->is_idle && (is_first || waits->is_idle);
}

/* Every wait ends in a mark, but the object that holds the marks is no code that anything waits in.
 */
static void leave_out_marks(struct snapshot_table *table)
{
	const struct snapshot *snapshot = table->snapshot;
	AUTO_FREE bool *has_code = xcalloc(snapshot->objects.count, sizeof(*has_code));
	vector_for_each (function, &snapshot->functions)
		has_code[function->object - snapshot->objects.items] |= !function->is_marker;
	vector_for_each (row, &table->rows)
		if (!has_code[row->object - snapshot->objects.items])
			row->total = row->self;
}

void snapshot_table_sum_waits(struct snapshot_table *table)
{
	struct snapshot *snapshot = table->snapshot;
	AUTO_FREE uint32_t *rows = xcalloc(snapshot->entries.count, sizeof(*rows));
	for (size_t i = 0; i < snapshot->entries.count; i++)
		rows[i] = row_of_entry(table, i);
	struct row_waits *all = snapshot_allocate(snapshot, table->rows.count, sizeof(*all));
	AUTO_FREE bool *has_thread = xcalloc(table->rows.count, sizeof(*has_thread));
	vector_for_each (row, &table->rows) {
		row->waits = row->waits ?: all++;
		row->self = (struct amount){0};
	}
	for (size_t i = 0; i < snapshot->entries.count; i++) {
		const struct snapshot_entry *entry = &snapshot->entries.items[i];
		if (rows[i] == NO_INDEX)
			continue;
		struct snapshot_row *row = &table->rows.items[rows[i]];
		if (!stack_of_entry(snapshot, i)) {
			add_thread(row->waits, &snapshot->waiting->threads[entry->thread],
				   !has_thread[rows[i]]);
			has_thread[rows[i]] = true;
		}
		if (!entry->is_self)
			continue;
		amount_add(&row->self, entry->amount);
		row->waits->count += entry->longest_ns > 0 ? entry->amount.count : 0;
		row->waits->longest_ns = MAX(row->waits->longest_ns, (uint64_t)entry->longest_ns);
	}
	if (table->keys == SORT_BIT(SORT_DSO))
		leave_out_marks(table);
	if (table->keys & WAIT_KEY)
		sum_wakers(table, rows);
}
