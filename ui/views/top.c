/* The Top view, and the view of one function alone: rows that open into callers or callees. */
#include "base/memory.h"
#include "snapshot/sort_keys.h"
#include "views/table_waits.h"

static void fill_top(struct table *table, const struct snapshot *snapshot)
{
	unsigned keys = app_query(table->view.app)->row_keys;
	table->lists_waits = !keys && snapshot_span(snapshot);
	if (table->lists_waits) {
		table_add_rows(table, snapshot_waits(snapshot), NULL);
		return;
	}
	table_add_rows(table, keys ? snapshot_rows(snapshot, keys) : snapshot_functions(snapshot),
		       NULL);
	if (!keys || keys == (SORT_BIT(SORT_DSO) | SORT_BIT(SORT_SYMBOL)))
		table_add_gone(table);
}

/* The symbol goes last, where there is room for its tree. */
static void choose_columns(struct table *table, const char *sort_keys)
{
	enum sort_key keys[SORT_KEY_COUNT];
	size_t count;
	AUTO_ERROR struct error *err = sort_keys_parse(sort_keys, keys, &count);
	if (err)
		return;
	unsigned bits = sort_keys_bits(keys, count);
	table->column_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (keys[i] != SORT_SYMBOL)
			table->columns[table->column_count++] = keys[i];
	}
	if (bits & SORT_BIT(SORT_SYMBOL))
		table->columns[table->column_count++] = SORT_SYMBOL;
	app_query(table->view.app)->row_keys = bits;
}

struct view *top_view_create(struct app *app)
{
	static const struct table_ops ops = {
		.view = TABLE_VIEW_OPS(0),
		.fill = fill_top,
		.hints = table_add_function_hints,
	};
	struct table *table = table_create(app, sizeof(*table), &ops);
	if (app_options(app)->sort_keys)
		choose_columns(table, app_options(app)->sort_keys);
	return &table->view;
}

struct function_view {
	struct table table;
	uint64_t function;
};

static void fill_function(struct table *table, const struct snapshot *snapshot)
{
	uint64_t id = ((struct function_view *)table)->function;
	const struct snapshot_row *row = snapshot_find_function(snapshot, id);
	if (row)
		vector_push(&table->roots, (struct outline_item){id, ITEM_ROW, row});
}

struct view *function_view_create(struct app *app, const struct snapshot_function *function)
{
	static const struct table_ops ops = {
		.view = TABLE_VIEW_OPS(0),
		.fill = fill_function,
		.hints = table_add_function_hints,
	};
	struct function_view *view = table_create(app, sizeof(*view), &ops);
	view->function = function->id;
	table_act(&view->table.view, ACTION_RIGHT);
	return &view->table.view;
}
