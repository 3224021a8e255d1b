/* The Threads view: threads or processes, each of which opens into its own call tree. */
#include "views/table.h"

static bool lists_processes(const struct table *table)
{
	return table->columns[1] != SORT_TID;
}

/* `origins` has the SORT_BITs of what tells the parts of a sum apart. */
static void set_columns(struct table *table, bool processes, unsigned origins)
{
	table->column_count = 0;
	table->columns[table->column_count++] = SORT_PID;
	if (!processes)
		table->columns[table->column_count++] = SORT_TID;
	for (enum sort_key key = SORT_HOST; key <= SORT_FILE; key++)
		if (origins & SORT_BIT(key))
			table->columns[table->column_count++] = key;
	table->columns[table->column_count++] = SORT_COMM;
}

static void fill_threads(struct table *table, const struct snapshot *snapshot)
{
	set_columns(table, lists_processes(table), snapshot_origin_keys(snapshot));
	table_add_rows(table,
		       lists_processes(table) ? snapshot_processes(snapshot)
					      : snapshot_threads(snapshot),
		       NULL);
}

static bool threads_act(struct table *table, enum action action)
{
	if (action != ACTION_PROCESSES)
		return false;
	set_columns(table, !lists_processes(table), 0);
	outline_rewind(&table->outline);
	table->is_stale = true;
	return true;
}

static void threads_hints(struct table *table, struct hints *hints)
{
	bool processes = lists_processes(table);
	hints_add(hints, ACTION_ONLY_THREAD, processes ? _("only this process") : NULL);
	hints_add(hints, ACTION_PROCESSES, processes ? _("threads") : NULL);
	table_add_function_hints(table, hints);
}

struct view *threads_view_create(struct app *app)
{
	static const struct table_ops ops = {
		.view = TABLE_VIEW_OPS(KEYS_THREADS),
		.fill = fill_threads,
		.act = threads_act,
		.hints = threads_hints,
		.has_no_self = true,
	};
	struct table *table = table_create(app, sizeof(*table), &ops);
	table->direction = CALL_CALLEES;
	set_columns(table, false, 0);
	return &table->view;
}
