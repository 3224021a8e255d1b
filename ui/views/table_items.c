/* Lists, filters and orders the rows of a table. */
#include <math.h>

#include "base/key_sort.h"
#include "base/memory.h"
#include "snapshot/baseline.h"
#include "views/process_titles.h"
#include "views/table_parts.h"
#include "views/table_waits.h"

enum { BASELINE_ROWS_CHECKED = 500, PREFETCH_STRIDE = 8 };
/* A smaller share shows as 0.0%, and so does a change between two such. */
#define LEAST_SHOWN_SHARE 0.0005

struct selection table_describe(const struct table *table, const struct outline_item *item)
{
	struct selection selection = {0};
	if (item->kind == ITEM_ROW) {
		const struct snapshot_row *row = item->data;
		selection = (struct selection){.function = row->function,
					       .object = row->object,
					       .thread = row->thread,
					       .waker = row->waits ? row->waits->wakers : NULL,
					       .is_process = true,
					       .self = row->self,
					       .total = row->total};
		for (size_t i = 0; i < table->column_count; i++)
			selection.is_process &= table->columns[i] != SORT_TID;
	} else if (item->kind == ITEM_NODE) {
		const struct call_node *node = item->data;
		selection = (struct selection){
			.function = node->function, .self = node->self, .total = node->total};
	} else if (item->kind == ITEM_WAKER) {
		const struct row_waker *waker = item->data;
		selection = (struct selection){.function = waker->place.site ?: waker->mark,
					       .waker = waker,
					       .total = waker->amount};
	} else if (item->kind == ITEM_PART) {
		const struct inlined_part *part = item->data;
		selection = (struct selection){.function = part->function, .self = part->self};
	} else if (item->kind == ITEM_MORE_PARTS) {
		selection.self = table_sum_more_parts(item);
	} else if (item->kind == ITEM_GONE) {
		selection.function = &((const struct gone_function *)item->data)->function;
	} else {
		selection.function = item->data;
	}
	if (selection.function)
		selection.object = selection.function->object;
	return selection;
}

bool table_measures_total(const struct table *table)
{
	return table->order == ORDER_TOTAL || table->ops->is_tree || table->ops->has_no_self;
}

const struct snapshot *table_baseline(const struct table *table)
{
	return table->ops->is_tree ? app_tree_baseline(table->view.app)
				   : app_baseline(table->view.app);
}

double table_change(const struct table *table, const struct outline_item *item,
		    struct baseline_shares *found)
{
	const struct snapshot *baseline = table_baseline(table);
	struct selection now = table_describe(table, item);
	struct baseline_shares before = {.found = true};
	if (item->kind == ITEM_ROW)
		before = baseline_of_row(baseline, item->data);
	else if (item->kind == ITEM_NODE)
		before = baseline_of_node(baseline, item->data);
	else if (item->kind == ITEM_GONE)
		before.self = before.total = ((const struct gone_function *)item->data)->share;
	*found = before;
	bool of_total = item->kind == ITEM_NODE || table_measures_total(table);
	double share =
		snapshot_share(app_snapshot(table->view.app), of_total ? now.total : now.self);
	struct comparison comparison = app_comparison(table->view.app);
	return 100 * comparison_change(&comparison, share, of_total ? before.total : before.self);
}

static const char *name_of(const struct selection *item)
{
	if (item->function)
		return item->function->name;
	return item->thread ? item->thread->name : item->object ? item->object->name : "";
}

static bool passes_limit(const struct table *table, struct amount amount)
{
	const struct app *app = table->view.app;
	return 100 * snapshot_share(app_snapshot(app), amount) >= app_options(app)->percent_limit;
}

static bool passes_search(const struct table *table, const struct snapshot_row *row)
{
	const struct search *search = &table->search;
	if (!search->text)
		return true;
	if (row->function &&
	    (search_matches(search, row->function->name) || table_find_part(table, row)))
		return true;
	const struct wait_place *place = row->waits ? &row->waits->place : &(struct wait_place){0};
	if ((place->call && search_matches(search, place->call->name)) ||
	    (place->kernel && search_matches(search, place->kernel->name)))
		return true;
	if (row->function && !row->thread && !row->file && row->cpu < 0)
		return false;
	if (row->object && !row->function && search_matches(search, row->object->name))
		return true;
	char numbers[40] = "";
	if (row->file)
		snprintf(numbers, sizeof(numbers), "%u", row->line);
	else if (row->cpu >= 0)
		snprintf(numbers, sizeof(numbers), "%d", row->cpu);
	else if (row->thread && row->thread->pid >= 0)
		snprintf(numbers, sizeof(numbers), "%d %d", row->thread->pid, row->thread->tid);
	const char *texts[] = {numbers, row->file, row->thread ? row->thread->name : NULL,
			       row->thread ? process_title(table->view.app, row->thread) : NULL};
	for (size_t i = 0; i < ARRAY_COUNT(texts); i++)
		if (texts[i] && *texts[i] && search_matches(search, texts[i]))
			return true;
	return false;
}

void table_add(struct table *table, enum item_kind kind, uint64_t id, const void *data)
{
	uint32_t most = app_options(table->view.app)->max_rows;
	struct outline_item item = {id, kind, data};
	if (most && table->roots.count >= most)
		return;
	if (app_options(table->view.app)->percent_limit > 0) {
		struct selection described = table_describe(table, &item);
		if (!passes_limit(table,
				  table_measures_total(table) ? described.total : described.self))
			return;
	}
	vector_push(&table->roots, item);
}

void table_add_rows(struct table *table, struct snapshot_rows rows,
		    bool (*keep)(const struct table *table, const struct snapshot_row *row))
{
	const struct snapshot_row *const *ordered =
		table_measures_total(table) ? rows.by_total : rows.by_self;
	for (size_t i = 0; i < rows.count; i++) {
		/* Hottest first is a random order in memory, and a name is three loads away. */
		if (table->search.text && i + 3 * PREFETCH_STRIDE < rows.count &&
		    ordered[i]->function) {
			__builtin_prefetch(&ordered[i + 3 * PREFETCH_STRIDE]->function);
			__builtin_prefetch(&ordered[i + 2 * PREFETCH_STRIDE]->function->name);
			__builtin_prefetch(ordered[i + PREFETCH_STRIDE]->function->name);
		}
		if ((!keep || keep(table, ordered[i])) && passes_search(table, ordered[i]))
			table_add(table, ITEM_ROW, ordered[i]->id, ordered[i]);
	}
}

void table_add_gone(struct table *table)
{
	const struct snapshot *now = app_snapshot(table->view.app);
	const struct snapshot *baseline = table_baseline(table);
	if (!baseline || !table->roots.count ||
	    snapshot_query(now)->only_object != snapshot_query(baseline)->only_object)
		return;
	struct snapshot_rows rows = snapshot_functions(baseline);
	bool by_total = table_measures_total(table);
	size_t count = MIN(rows.count, BASELINE_ROWS_CHECKED);
	table->gone = xcalloc(count + 1, sizeof(*table->gone));
	for (size_t i = 0; i < count; i++) {
		const struct snapshot_row *row = by_total ? rows.by_total[i] : rows.by_self[i];
		if (baseline_of_row(now, row).found || !passes_search(table, row))
			continue;
		struct gone_function *gone = &table->gone[i];
		*gone = (struct gone_function){
			*row->function, *row->function->object,
			snapshot_share(baseline, by_total ? row->total : row->self)};
		gone->function.object = &gone->object;
		gone->function.id = gone->object.id = 0;
		gone->object.handle = NULL;
		table_add(table, ITEM_GONE, ~row->id, gone);
	}
}

/* Items come ordered by the table's measure. Is another order wanted? */
static bool needs_sorting(const struct table *table)
{
	return table->order != ORDER_TOTAL && (table->order != ORDER_SELF || table->ops->is_tree);
}

static double measure_of(const struct table *table, const struct snapshot *snapshot,
			 const struct snapshot_row *row)
{
	return snapshot_share(snapshot, table_measures_total(table) ? row->total : row->self);
}

/* Collects the ids of the functions that had a share to speak of in the baseline. */
static void find_formerly_hot(const struct table *table, struct u64_map *ids)
{
	const struct snapshot *baseline = table_baseline(table);
	struct snapshot_rows rows = snapshot_functions(baseline);
	for (size_t i = 0; i < rows.count; i++) {
		const struct snapshot_row *row =
			table_measures_total(table) ? rows.by_total[i] : rows.by_self[i];
		if (measure_of(table, baseline, row) < LEAST_SHOWN_SHARE)
			break;
		u64_map_insert(ids, baseline_of_row(app_snapshot(table->view.app), row).id);
	}
}

/* Matching by name is slow, so the many functions that are cold on both sides are not matched. */
static double rank_by_change(const struct table *table, const struct outline_item *item,
			     const struct u64_map *formerly_hot)
{
	const struct snapshot_row *row = item->kind == ITEM_ROW ? item->data : NULL;
	if (row && row->function && row->id == row->function->id &&
	    !u64_map_find(formerly_hot, row->id) &&
	    measure_of(table, app_snapshot(table->view.app), row) < LEAST_SHOWN_SHARE)
		return 0;
	struct baseline_shares before;
	return fabs(table_change(table, item, &before));
}

/* The bits of doubles that are not negative are in the order of their values. */
static uint64_t largest_first(double rank)
{
	uint64_t bits;
	memcpy(&bits, &rank, sizeof(bits));
	return ~bits;
}

static void sort_items(const struct table *table, struct outline_item *items, size_t count)
{
	if (count < 2)
		return;
	CLEANUP(u64_map_deinit) struct u64_map formerly_hot = {0};
	if (table->order == ORDER_CHANGE && items[0].kind == ITEM_ROW)
		find_formerly_hot(table, &formerly_hot);

	AUTO_FREE struct keyed *ranked = xcalloc(count, sizeof(*ranked));
	AUTO_FREE const char **names = xcalloc(count, sizeof(*names));
	for (size_t i = 0; i < count; i++) {
		struct selection described = table_describe(table, &items[i]);
		ranked[i].index = i;
		if (table->order == ORDER_NAME)
			names[i] = name_of(&described);
		else if (table->order == ORDER_CHANGE)
			ranked[i].key =
				largest_first(rank_by_change(table, &items[i], &formerly_hot));
		else
			ranked[i].key = largest_first(
				snapshot_share(app_snapshot(table->view.app), described.self));
	}
	if (table->order == ORDER_NAME)
		keyed_sort_by_text(ranked, count, names);
	else
		keyed_sort(ranked, count);
	keyed_reorder(ranked, count, items, sizeof(*items));
}

/* NULL if it has no tree, or one that is slow to build: the engine is then asked for that. */
static const struct call_node *tree_of_row(const struct table *table,
					   const struct snapshot_row *row)
{
	struct app *app = table->view.app;
	unsigned keys = table->ops->is_flat ? 0 : call_tree_unprepared_keys(row);
	if (keys && keys != app_query(app)->tree_keys) {
		app_query(app)->tree_keys = keys;
		app_request_snapshot(app);
	}
	return keys || table->ops->is_flat ? NULL : call_tree_of_row(row, table->direction);
}

static const struct call_node *node_of(const struct table *table, const struct outline_item *item)
{
	if (item->kind == ITEM_ROW)
		return tree_of_row(table, item->data);
	return item->kind == ITEM_NODE ? item->data : NULL;
}

static size_t count_children(const struct table *table, const struct call_node *node)
{
	size_t passing = 0, count = node ? call_node_child_count(node) : 0;
	if (app_options(table->view.app)->percent_limit <= 0)
		return count;
	while (passing < count && passes_limit(table, call_node_child(node, passing)->total))
		passing++;
	return passing;
}

static size_t count_items(void *context, const struct outline_item *parent)
{
	const struct table *table = context;
	if (!parent)
		return table->roots.count;
	return table_count_wait_children(parent) + table_count_parts(table, parent) +
	       count_children(table, node_of(table, parent));
}

static struct outline_item item_of_child(const struct call_node *node, size_t index)
{
	const struct call_node *child = call_node_child(node, index);
	return (struct outline_item){child->id, ITEM_NODE, child};
}

static struct outline_item item_at(void *context, const struct outline_item *parent, size_t index)
{
	struct table *table = context;
	if (!parent)
		return table->roots.items[index];
	if (index < table_count_wait_children(parent))
		return table_wait_child(parent, index);
	index -= table_count_wait_children(parent);
	if (index < table_count_parts(table, parent))
		return table_part_at(table, parent, index);
	index -= table_count_parts(table, parent);
	const struct call_node *node = node_of(table, parent);
	if (!table->ops->is_tree || !needs_sorting(table))
		return item_of_child(node, index);

	struct u64_map_entry *entry = u64_map_insert(&table->sorted_children, (uintptr_t)node);
	if (!entry->pointer) {
		size_t count = count_children(table, node);
		struct outline_item *items = xcalloc(count, sizeof(*items));
		for (size_t i = 0; i < count; i++)
			items[i] = item_of_child(node, i);
		sort_items(table, items, count);
		entry->pointer = items;
	}
	return ((struct outline_item *)entry->pointer)[index];
}

/* A row's parts are no step along its calls. */
static size_t hottest_item(void *context, const struct outline_item *parent)
{
	size_t parts = parent->kind == ITEM_ROW ? table_count_parts(context, parent) : 0;
	return parts < count_items(context, parent) ? parts : 0;
}

struct outline_source table_source(struct table *table)
{
	return (struct outline_source){count_items, item_at, table, hottest_item};
}

void table_forget_items(struct table *table)
{
	vector_for_each (entry, &table->sorted_children)
		free(entry->pointer);
	u64_map_deinit(&table->sorted_children);
	free(TAKE(table->gone));
	table->roots.count = 0;
}

void table_freshen(struct table *table)
{
	const struct snapshot *snapshot = app_snapshot(table->view.app);
	if (table->order == ORDER_CHANGE && !table_baseline(table)) {
		table->order = table_measures_total(table) ? ORDER_TOTAL : ORDER_SELF;
		table->is_stale = true;
	}
	if (!table->is_stale || !snapshot)
		return;
	table->is_stale = false;
	table_forget_items(table);
	table->ops->fill(table, snapshot);
	if (needs_sorting(table))
		sort_items(table, table->roots.items, table->roots.count);
	outline_refresh(&table->outline);
}
