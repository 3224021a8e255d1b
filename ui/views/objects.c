/* The Objects view: the kernel, modules, programs and libraries, and the functions of each. */
#include "app/names.h"
#include "base/memory.h"
#include "base/string_pool.h"
#include "elf/demangle.h"
#include "views/table.h"
#include "widgets/figures.h"

static void fill_objects(struct table *table, const struct snapshot *snapshot)
{
	table_add_rows(table, snapshot_objects(snapshot), NULL);
}

static bool objects_act(struct table *table, enum action action)
{
	if (action != ACTION_ENTER && action != ACTION_RIGHT)
		return false;
	const struct snapshot_object *object = table_selection(&table->view).object;
	if (object)
		app_push_view(table->view.app, object_view_create(table->view.app, object));
	return true;
}

static void objects_hints(UNUSED struct table *table, struct hints *hints)
{
	hints_add(hints, ACTION_ENTER, _("functions"));
	hints_add(hints, ACTION_ONLY_OBJECT, NULL);
	hints_add(hints, ACTION_HIDE_FUNCTION, NULL);
	hints_add(hints, ACTION_DETAILS, NULL);
	hints_add(hints, ACTION_SEARCH, NULL);
}

struct view *objects_view_create(struct app *app)
{
	static const struct table_ops ops = {
		.view = TABLE_VIEW_OPS(0),
		.fill = fill_objects,
		.act = objects_act,
		.hints = objects_hints,
		.is_flat = true,
	};
	struct table *table = table_create(app, sizeof(*table), &ops);
	table->columns[0] = SORT_DSO;
	table->column_count = 1;
	return &table->view;
}

/* All of an object's functions, by name. */
struct symbol_list {
	VECTOR(struct snapshot_function) functions;
	struct string_pool names;
};

struct symbol_job {
	struct job job;
	struct object_view *view; /* NULL once it is closed */
	struct object *object;
	bool no_demangle;
	struct symbol_list list;
};

struct object_view {
	struct table table;
	struct snapshot_object object; /* a copy: the view outlasts snapshots */
	struct string_pool strings;
	bool lists_unsampled;
	struct symbol_list all;
	struct symbol_job *job;
};

static void symbol_list_deinit(struct symbol_list *list)
{
	vector_deinit(&list->functions);
	string_pool_deinit(&list->names);
}

static int compare_names(const void *left, const void *right)
{
	const struct snapshot_function *a = left, *b = right;
	return strcmp(a->name, b->name) ?: COMPARE(a->start, b->start);
}

static void list_symbols(struct job *job)
{
	struct symbol_job *self = (struct symbol_job *)job;
	AUTO_FREE struct symbol *symbols = NULL;
	size_t count = object_list_symbols(self->object, &symbols);
	for (const struct symbol *symbol = symbols; count > 0; count--, symbol++) {
		if (!symbol->name)
			continue;
		AUTO_FREE char *shown =
			self->no_demangle ? NULL : demangle(symbol->name, DEMANGLE_SHORT);
		vector_push(
			&self->list.functions,
			(struct snapshot_function){
				.name = string_pool_intern(&self->list.names,
							   shown ?: symbol->name),
				.linkage_name = string_pool_intern(&self->list.names, symbol->name),
				.start = symbol->start,
				.address = symbol->start,
			});
	}
	vector_sort(&self->list.functions, compare_names);
}

static void take_symbols(struct job *job, UNUSED bool abandoned)
{
	AUTO_FREE struct symbol_job *self = (struct symbol_job *)job;
	struct object_view *view = self->view;
	object_release(self->object, HOLD_TABLES);
	if (!view) {
		symbol_list_deinit(&self->list);
		return;
	}
	view->job = NULL;
	symbol_list_deinit(&view->all);
	view->all = self->list;
	vector_for_each (function, &view->all.functions)
		function->object = &view->object;
	view->table.is_stale = true;
	if (view->all.functions.count == 0)
		app_say(view->table.view.app, _("%s has no symbols. Press %s to see why."),
			view->object.name, action_key_name(ACTION_DETAILS).text);
}

static bool is_in_object(const struct table *table, const struct snapshot_row *row)
{
	return row->function->object->id == ((const struct object_view *)table)->object.id;
}

static void fill_object(struct table *table, const struct snapshot *snapshot)
{
	const struct object_view *view = (struct object_view *)table;
	struct snapshot_rows rows = snapshot_functions(snapshot);
	table_add_rows(table, rows, is_in_object);
	if (!view->lists_unsampled)
		return;

	struct u64_map sampled = {0};
	for (size_t i = 0; i < rows.count; i++)
		if (is_in_object(table, rows.by_self[i]) && !rows.by_self[i]->function->is_inlined)
			u64_map_insert(&sampled, rows.by_self[i]->function->start);
	vector_for_each (function, &view->all.functions)
		if (!u64_map_find(&sampled, function->start) &&
		    search_matches(&table->search, function->name))
			table_add(table, ITEM_UNSAMPLED, ~function->start, function);
	u64_map_deinit(&sampled);
}

static bool object_act(struct table *table, enum action action)
{
	struct object_view *view = (struct object_view *)table;
	struct app *app = table->view.app;
	if (action != ACTION_UNSAMPLED)
		return false;
	if (!view->object.handle || view->object.has_foreign_addresses) {
		app_say(app,
			_("The object's file is not at hand, so its other functions are unknown."));
		return true;
	}
	view->lists_unsampled = !view->lists_unsampled;
	table->is_stale = true;
	if (view->lists_unsampled && !view->job) {
		view->job = xmalloc(sizeof(*view->job));
		*view->job = (struct symbol_job){
			.job = {.run = list_symbols, .finish = take_symbols},
			.view = view,
			.object = object_hold(view->object.handle, HOLD_TABLES),
			.no_demangle = engine_options(app_engine(app))->no_demangle,
		};
		app_submit(app, &view->job->job);
	}
	return true;
}

static void object_hints(struct table *table, struct hints *hints)
{
	hints_add(hints, ACTION_UNSAMPLED,
		  ((struct object_view *)table)->lists_unsampled ? _("sampled only") : NULL);
	table_add_function_hints(table, hints);
}

static void draw_object_title(struct table *table, struct pen *pen)
{
	const struct object_view *view = (struct object_view *)table;
	size_t count = table->roots.count;
	pen_printf(pen, STYLE_FAINT, "%s %s ", _("Objects"), theme_glyph(GLYPH_STEP));
	pen_write(pen, object_style(&view->object) | STYLE_BOLD, object_label(&view->object));
	pen->x += 2;
	if (view->job)
		pen_write(pen, STYLE_FAINT, _("reading its symbols..."));
	else
		pen_printf(pen, STYLE_FAINT, PLURAL("%s function", "%s functions", count),
			   figure_count(count).text);
}

static void deinit_object(struct table *table)
{
	struct object_view *view = (struct object_view *)table;
	if (view->job)
		view->job->view = NULL;
	symbol_list_deinit(&view->all);
	string_pool_deinit(&view->strings);
	object_release(view->object.handle, HOLD_IDENTITY);
}

struct view *object_view_create(struct app *app, const struct snapshot_object *object)
{
	static const struct table_ops ops = {
		.view = TABLE_VIEW_OPS(KEYS_OBJECTS),
		.fill = fill_object,
		.act = object_act,
		.hints = object_hints,
		.draw_title = draw_object_title,
		.deinit = deinit_object,
	};
	struct object_view *view = table_create(app, sizeof(*view), &ops);
	view->object = *object;
	object_hold(object->handle, HOLD_IDENTITY);
	view->object.name = string_pool_intern(&view->strings, object->name);
	view->object.path = string_pool_intern(&view->strings, object->path);
	view->object.build_id = string_pool_intern(&view->strings, object->build_id);
	return &view->table.view;
}
