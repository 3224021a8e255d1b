/* What keys and clicks do to a table. */
#include "views/table.h"

#include "base/memory.h"
#include "snapshot/beside.h"

void table_invalidate(struct view *view)
{
	((struct table *)view)->is_stale = true;
}

static void start_from_top(struct view *view)
{
	outline_rewind(&((struct table *)view)->outline);
	table_invalidate(view);
}

void *table_create(struct app *app, size_t size, const struct table_ops *ops)
{
	struct table *table = xcalloc(1, size);
	bool by_total = app_options(app)->children_given && app_options(app)->children;
	*table = (struct table){
		.view = {&ops->view, app},
		.ops = ops,
		.columns = {SORT_DSO, SORT_SYMBOL},
		.column_count = 2,
		.order = by_total || ops->is_tree || ops->has_no_self ? ORDER_TOTAL : ORDER_SELF,
		.search = {.view = &table->view, .changed = start_from_top},
		.is_stale = true,
		.outline.source = table_source(table),
	};
	return table;
}

void table_destroy(struct view *view)
{
	struct table *table = (struct table *)view;
	if (table->ops->deinit)
		table->ops->deinit(table);
	table_forget_items(table);
	vector_deinit(&table->roots);
	outline_deinit(&table->outline);
	search_deinit(&table->search);
	free(table);
}

struct selection table_selection(struct view *view)
{
	struct table *table = (struct table *)view;
	table_freshen(table);
	const struct outline_item *item = outline_selected(&table->outline);
	return item ? table_describe(table, item) : (struct selection){0};
}

static bool has_order(const struct table *table, enum table_order order)
{
	if (order == ORDER_CHANGE)
		return table_baseline(table);
	return order != ORDER_SELF || !table->ops->has_no_self;
}

static void set_order(struct table *table, enum table_order order)
{
	table->order = order;
	/* The cursor stays on a row that the user went to, but not just for being the first. */
	if (table->outline.cursor.count == 1 && table->outline.cursor.items[0].index == 0)
		outline_rewind(&table->outline);
	table->is_stale = true;
}

static void next_order(struct table *table)
{
	enum table_order order = table->order;
	do
		order = (order + 1) % ORDER_COUNT;
	while (!has_order(table, order));
	set_order(table, order);
}

static void switch_direction(struct table *table)
{
	table->direction = table->direction == CALL_CALLERS ? CALL_CALLEES : CALL_CALLERS;
	table->outline.cursor.count = MIN(table->outline.cursor.count, 1);
	table->is_stale = true;
}

bool table_act(struct view *view, enum action action)
{
	struct table *table = (struct table *)view;
	table_freshen(table);
	if (table->ops->act && table->ops->act(table, action))
		return true;
	switch (action) {
	case ACTION_SEARCH:
		search_ask(&table->search, _("Filter:"));
		return true;
	case ACTION_BACK:
		return search_undo(&table->search);
	case ACTION_SORT:
		next_order(table);
		return true;
	case ACTION_DIRECTION:
		switch_direction(table);
		return true;
	case ACTION_HOTTEST:
		if (table->ops->is_tree && table->order != ORDER_TOTAL) {
			set_order(table, ORDER_TOTAL);
			table_freshen(table);
		}
		return outline_act(&table->outline, action);
	default:
		return outline_act(&table->outline, action);
	}
}

void table_click(struct view *view, int x, int y)
{
	struct table *table = (struct table *)view;
	table_freshen(table);
	if (y >= table->first_row_y) {
		if (outline_click(&table->outline, y - table->first_row_y))
			table_act(view, ACTION_ENTER);
		return;
	}
	for (enum table_order order = 0; order < ORDER_COUNT; order++) {
		struct canvas heading = table->headings[order];
		if (x >= heading.x && x < heading.x + heading.width && has_order(table, order))
			set_order(table, order);
	}
}

void table_hints(struct view *view, struct hints *hints)
{
	struct table *table = (struct table *)view;
	if (app_has_pushed_view(view->app))
		hints_add(hints, ACTION_BACK, NULL);
	else if (table->search.text && !app_is_narrowed_since(view->app, 0))
		hints_add(hints, ACTION_BACK, _("undo"));
	table->ops->hints(table, hints);
	hints_add(hints, ACTION_SORT, NULL);
	if (app_status(view->app)->has_command)
		hints_add(hints, ACTION_OUTPUT, NULL);
	if (app_status(view->app)->is_live)
		hints_add(hints, ACTION_SAVE, NULL);
}

void table_add_function_hints(struct table *table, struct hints *hints)
{
	const outline_path *cursor = &table->outline.cursor;
	bool is_open = cursor->count && vector_last(cursor).is_open;
	hints_add(hints, ACTION_ENTER, is_open ? _("collapse") : NULL);
	hints_add(hints, ACTION_DIRECTION,
		  table->direction == CALL_CALLERS ? _("callees") : _("callers"));
	hints_add(hints, ACTION_SOURCE, NULL);
	hints_add(hints, ACTION_SEARCH, NULL);
	const struct snapshot *snapshot = app_snapshot(table->view.app);
	if (snapshot && beside_find_next(snapshot, &(event_id){0}))
		hints_add(hints, ACTION_BESIDE, NULL);
	hints_add(hints, ACTION_DETAILS, NULL);
	hints_add(hints, ACTION_HOTTEST, NULL);
	if (!app_query(table->view.app)->only_object)
		hints_add(hints, ACTION_ONLY_OBJECT, NULL);
}
