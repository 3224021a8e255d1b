/* Draws a table. */
#include "app/names.h"
#include "base/memory.h"
#include "profile/units.h"
#include "views/process_titles.h"
#include "views/table_beside.h"
#include "views/table_parts.h"
#include "views/table_waits.h"
#include "widgets/document.h"
#include "widgets/figures.h"
#include "widgets/short_name.h"

/* The narrowest screens with room for each part. */
enum { WIDTH_FOR_BOTH_SHARES = 40, WIDTH_FOR_COLUMNS = 60, WIDTH_FOR_BAR = 72 };
enum { ROWS_MEASURED = 200, WIDTH_OF_WAITS = 24 };

static const char *const column_titles[SORT_KEY_COUNT] = {
	[SORT_COMM] = N_("Command"),  [SORT_PID] = N_("PID"),	     [SORT_TID] = N_("TID"),
	[SORT_CPU] = N_("CPU"),	      [SORT_CGROUP] = N_("Cgroup"),  [SORT_DSO] = N_("Object"),
	[SORT_SYMBOL] = N_("Symbol"), [SORT_SRCLINE] = N_("Line"),   [SORT_HOST] = N_("Host"),
	[SORT_FILE] = N_("File"),     [SORT_SRCFILE] = N_("Source"),
};

static bool is_number(enum sort_key key)
{
	return key == SORT_PID || key == SORT_TID || key == SORT_CPU;
}

static char *number_text(int32_t number)
{
	return number < 0 ? xstrdup("?") : xasprintf("%d", number);
}

static char *cell_text(const struct table *table, const struct outline_item *item,
		       enum sort_key key)
{
	const struct snapshot_object *object = table_describe(table, item).object;
	const struct snapshot_row *row = item->kind == ITEM_ROW ? item->data : NULL;
	if (key == SORT_DSO)
		return xstrdup(object ? object->name : "");
	if (row && key == SORT_CPU)
		return number_text(row->cpu);
	if (row && key == SORT_SRCFILE)
		return xstrdup(row->file ? path_basename(row->file) : "?");
	if (row && key == SORT_SRCLINE)
		return row->file ? xasprintf("%s:%u", path_basename(row->file), row->line)
				 : xstrdup("?");
	if (!row || !row->thread)
		return xstrdup("");
	if (key == SORT_HOST || key == SORT_FILE)
		return xstrdup(
			(key == SORT_HOST ? row->thread->origin.host : row->thread->origin.file)
				?: "?");
	if (is_number(key))
		return number_text(key == SORT_PID ? row->thread->pid : row->thread->tid);
	return xstrdup((key == SORT_COMM ? row->thread->name : row->thread->cgroup) ?: "?");
}

static int measure_objects(const struct snapshot *snapshot)
{
	struct snapshot_rows objects = snapshot_objects(snapshot);
	int width = 0;
	for (size_t i = 0; i < MIN(objects.count, ROWS_MEASURED); i++)
		width = MAX(width, text_width(objects.by_total[i]->object->name));
	return width;
}

/* 0 for a column with nothing to say. */
static int measure_column(const struct table *table, enum sort_key key)
{
	int width = key == SORT_DSO ? measure_objects(app_snapshot(table->view.app)) : 0;
	for (size_t i = 0; key != SORT_DSO && i < MIN(table->roots.count, ROWS_MEASURED); i++) {
		AUTO_FREE char *text = cell_text(table, &table->roots.items[i], key);
		if (!string_equal(text, "?"))
			width = MAX(width, text_width(text) + (int)is_number(key));
	}
	return width ? MAX(width, text_width(_(column_titles[key]))) : 0;
}

static bool shows_amounts(const struct snapshot *snapshot)
{
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	return event_is_an_amount(&totals->events[totals->event]);
}

static const char *amount_title(const struct snapshot *snapshot)
{
	return shows_amounts(snapshot) ? _("Amount") : _("Samples");
}

static struct figure amount_text(const struct snapshot *snapshot, struct amount amount)
{
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	if (!shows_amounts(snapshot))
		return figure_count(amount.count);
	struct figure figure;
	snprintf(figure.text, sizeof(figure.text), "%.*s", (int)sizeof(figure.text) - 1,
		 weight_format(&totals->events[totals->event], amount.weight).text);
	return figure;
}

static void measure(struct table *table, int width)
{
	const struct app *app = table->view.app;
	const struct snapshot *snapshot = app_snapshot(app);
	int count_width = text_width(amount_text(snapshot, snapshot_totals(snapshot)->whole).text);
	/* A part may be in a smaller unit, as 1023.00 KiB is beside 1.00 MiB. */
	count_width = shows_amounts(snapshot) ? MAX(count_width, (int)strlen("1023.00 KiB"))
					      : count_width;
	table->widths.count = app_options(app)->show_counts
				      ? MAX(count_width, text_width(amount_title(snapshot)))
				      : 0;
	int room = width - table->widths.count - (table_baseline(table) ? CHANGE_WIDTH + 1 : 0);
	if (snapshot_span(app_snapshot(app)) && !table->ops->is_tree)
		room -= WIDTH_OF_WAITS;
	room -= table_beside_width(table, width);
	table->widths.bar = room >= WIDTH_FOR_BAR + (table->lists_waits ? WIDTH_OF_WAITS : 0)
				    ? CLAMP(room / 10 - 2, 5, 16)
				    : 0;

	if (table->columns[table->column_count - 1] == SORT_DSO)
		table->widths.columns[table->column_count - 1] = measure_objects(app_snapshot(app));
	int spare = room * 2 / 5;
	for (size_t i = 0; i + 1 < table->column_count; i++) {
		enum sort_key key = table->columns[i];
		int wanted = width >= WIDTH_FOR_COLUMNS ? measure_column(table, key) : 0;
		/* A column does not shrink as rows come and go, or the names would jitter. */
		wanted = wanted ? MAX(wanted, table->widths.columns[i]) : 0;
		int most = MIN(room / 5, spare / (int)(table->column_count - 1 - i));
		table->widths.columns[i] = is_number(key) ? wanted : MIN(wanted, MAX(most, 6));
		spare -= table->widths.columns[i];
	}
}

static bool shows_share(const struct table *table, const struct pen *pen, bool total)
{
	if (pen->canvas.width < WIDTH_FOR_BOTH_SHARES || table->ops->has_no_self ||
	    table->lists_waits)
		return total == table_measures_total(table);
	return true;
}

/* The change stands beside the share that it is of. */
static bool shows_change(const struct table *table, bool total)
{
	return table_baseline(table) && total == table_measures_total(table);
}

static void draw_heading(struct table *table, struct pen *pen, enum table_order order, int width,
			 const char *title)
{
	bool is_sorted = table->order == order;
	AUTO_FREE char *text = xasprintf("%s%s", is_sorted ? theme_glyph(GLYPH_SORTED) : "", title);
	width = width ?: text_width(text);
	table->headings[order] = canvas_part(pen->canvas, pen->x, 0, width, 1);
	pen_column(pen, width, ALIGN_RIGHT, is_sorted ? STYLE_ACCENT : STYLE_HEADING, text);
}

/* Names the entry that the cursor is in, whose own row may have scrolled away. */
static void draw_direction(const struct table *table, struct pen *pen)
{
	const outline_path *cursor = &table->outline.cursor;
	const struct outline_item *entry = &cursor->items[0].item;
	const struct snapshot_function *function = table_describe(table, entry).function;
	bool callers = table->direction == CALL_CALLERS;
	const char *word = callers ? _("callers") : _("callees");
	AUTO_FREE char *text = NULL;
	if (cursor->count > 1 && entry->kind == ITEM_ROW && function) {
		AUTO_FREE char *name =
			name_shorten(function->name, pen_room(pen) - text_width(word) - 8);
		text = xasprintf(callers ? _("callers of %s") : _("callees of %s"), name);
	}
	pen->x += 2;
	if (text_width(word) < pen_room(pen))
		pen_column(pen, pen_room(pen) - 1, ALIGN_RIGHT, STYLE_FAINT, text ?: word);
}

static void draw_headings(struct table *table, struct canvas canvas)
{
	struct pen pen = pen_at(canvas, 0, 0);
	memset(table->headings, 0, sizeof(table->headings));
	for (int total = 0; total <= 1; total++) {
		if (shows_share(table, &pen, total))
			draw_heading(table, &pen, total ? ORDER_TOTAL : ORDER_SELF,
				     PERCENT_WIDTH + 1, total ? _("Total") : _("Self"));
		if (shows_change(table, total))
			draw_heading(table, &pen, ORDER_CHANGE, CHANGE_WIDTH + 1, _("Change"));
	}
	table_draw_wait_headings(table, &pen);
	table_draw_beside_headings(table, &pen);
	if (table->widths.count)
		pen_column(&pen, table->widths.count + 1, ALIGN_RIGHT, STYLE_HEADING,
			   amount_title(app_snapshot(table->view.app)));
	pen.x += 1 + table->widths.bar + (table->widths.bar > 0);
	for (size_t i = 0; i + 1 < table->column_count; i++) {
		enum sort_key key = table->columns[i];
		pen_column(&pen, table->widths.columns[i],
			   is_number(key) ? ALIGN_RIGHT : ALIGN_LEFT, STYLE_HEADING,
			   _(column_titles[key]));
		pen.x += table->widths.columns[i] > 0;
	}
	pen.x += (table->ops->is_flat ? 1 : 2) - (table->order == ORDER_NAME);
	draw_heading(table, &pen, ORDER_NAME, 0,
		     _(column_titles[table->columns[table->column_count - 1]]));

	if (table->search.text)
		pen_printf(&pen, STYLE_ACCENT, "  /%s", table->search.text);
	if (!table->ops->is_flat)
		draw_direction(table, &pen);
}

static void draw_change(const struct table *table, const struct outline_item *item, struct pen *pen)
{
	struct baseline_shares before;
	double points = table_change(table, item, &before);
	pen_write(pen, STYLE_FAINT, before.is_estimate ? "~" : " ");
	if (item->kind == ITEM_UNSAMPLED || item->kind >= ITEM_PART ||
	    (item->kind == ITEM_NODE && !app_tree_baseline(table->view.app)))
		pen->x += CHANGE_WIDTH;
	else if (!before.found)
		pen_column(pen, CHANGE_WIDTH, ALIGN_RIGHT, STYLE_WARM, _("new"));
	else
		pen_change(pen, points);
}

static void draw_numbers(const struct table *table, const struct outline_item *item,
			 struct pen *pen)
{
	const struct snapshot *snapshot = app_snapshot(table->view.app);
	struct selection row = table_describe(table, item);
	bool is_node = item->kind == ITEM_NODE || item->kind == ITEM_WAKER;
	bool is_part = item->kind == ITEM_PART || item->kind == ITEM_MORE_PARTS;
	for (int total = 0; total <= 1; total++) {
		/* Where there is one column, a path's share goes in it. */
		bool stands_in = is_node && !shows_share(table, pen, true);
		struct amount amount = total || stands_in ? row.total : row.self;
		if (shows_share(table, pen, total)) {
			struct pen cell = pen_at(pen->canvas, pen->x + 1, pen->y);
			if (amount.count || amount.weight || item->kind == ITEM_ROW ||
			    item->kind == ITEM_GONE)
				pen_percent(&cell, 100 * snapshot_share(snapshot, amount));
			pen->x += PERCENT_WIDTH + 1;
		}
		if (shows_change(table, total))
			draw_change(table, item, pen);
	}
	struct amount measured =
		is_node || (table_measures_total(table) && !is_part) ? row.total : row.self;
	table_draw_wait_figures(table, item, measured, pen);
	table_draw_beside_figures(table, item, pen);
	if (table->widths.count)
		pen_column(pen, table->widths.count + 1, ALIGN_RIGHT, STYLE_PLAIN,
			   amount_text(app_snapshot(table->view.app), measured).text);
	pen->x++;
	double share = snapshot_share(snapshot, measured);
	bool is_detail = is_part || (is_node && !table->ops->is_tree);
	pen_bar(pen, table->widths.bar, is_detail ? STYLE_FAINT : STYLE_WARM, share);
	pen->x += table->widths.bar > 0;
}

static const char *describe_object(const struct snapshot_object *object)
{
	static const char *const kinds[] = {
		[CODE_JIT] = N_("JIT code"),
		[CODE_KERNEL] = N_("kernel"),
		[CODE_MODULE] = N_("module"),
		[CODE_BPF] = N_("BPF program"),
	};
	if (object_is_unloaded(object))
		return _("unloaded");
	/* Profiles have one kind for all code that the kernel generates. */
	if (object->kind == CODE_BPF && string_equal(object->name, "[trampolines]"))
		return _("made by ftrace and kprobes");
	return object->kind == CODE_USER ? object->path : _(kinds[object->kind]);
}

static void draw_name(const struct table *table, const struct outline_item *item, struct pen *pen)
{
	struct selection row = table_describe(table, item);
	enum sort_key key = table->columns[table->column_count - 1];
	if (table_draw_wait_name(table, item, pen))
		return;
	if (item->kind == ITEM_MORE_PARTS) {
		table_draw_more_parts(item, pen);
	} else if (row.function) {
		pen_function(pen, row.function);
		if (item->kind == ITEM_ROW)
			table_draw_inlining(table, item->data, pen);
	} else if (key == SORT_DSO && row.object) {
		int end = pen->x +
			  MIN(table->widths.columns[table->column_count - 1], pen_room(pen) / 2);
		pen_write(pen, object_style(row.object), object_label(row.object));
		pen->x = MAX(pen->x, end);
		pen_printf(pen, STYLE_FAINT, "  %s", describe_object(row.object) ?: "");
	} else {
		AUTO_FREE char *text = cell_text(table, item, key);
		pen_write(pen, STYLE_PLAIN, text);
		if (key == SORT_COMM && row.thread)
			pen_process_title(pen, table->view.app, row.thread);
	}
}

static void draw_row(void *context, const outline_path *path, struct pen *pen)
{
	struct table *table = context;
	const struct outline_step *step = &vector_last(path);
	const struct outline_item *item = &step->item;
	const struct snapshot_object *object = table_describe(table, item).object;
	draw_numbers(table, item, pen);

	bool shows_object = false;
	for (size_t i = 0; i + 1 < table->column_count; i++) {
		enum sort_key key = table->columns[i];
		AUTO_FREE char *text = cell_text(table, item, key);
		pen_column(pen, table->widths.columns[i], is_number(key) ? ALIGN_RIGHT : ALIGN_LEFT,
			   key == SORT_DSO && object ? object_style(object) : STYLE_PLAIN, text);
		pen->x += table->widths.columns[i] > 0;
		shows_object |= key == SORT_DSO && table->widths.columns[i] > 0;
	}

	bool is_node = item->kind == ITEM_NODE;
	if (table->ops->is_flat)
		pen->x++;
	else
		outline_draw_branch(&table->outline, path, pen,
				    is_node ? ((const struct call_node *)item->data)->has_children
					    : item->kind == ITEM_ROW ||
						      table_count_wait_children(item) ||
						      table_count_parts(table, item));
	draw_name(table, item, pen);
	if (is_node && !shows_object && text_width(object->name) + 2 <= pen_room(pen))
		pen_printf(pen, STYLE_FAINT, "  %s", object->name);
	if (item->kind != ITEM_ROW || !step->is_open || table->ops->is_flat)
		return;
	if (call_tree_unprepared_keys(item->data))
		pen_printf(pen, STYLE_FAINT, "  %s", _("Adding up the samples..."));
	else if (!call_tree_of_row(item->data, table->direction)->has_children)
		pen_printf(pen, STYLE_FAINT, "  (%s)",
			   table->direction == CALL_CALLERS ? _("no callers") : _("no callees"));
}

static void explain_no_rows(const struct table *table, struct canvas canvas)
{
	double limit = app_options(table->view.app)->percent_limit;
	AUTO_FREE char *why = NULL;
	if (status_explain_no_samples(table->view.app, canvas))
		return;
	if (table->search.text)
		why = xasprintf(_("Nothing matches \"%s\". Press %s to clear the filter."),
				table->search.text, action_key_name(ACTION_BACK).text);
	else if (limit > 0)
		why = xasprintf(_("No row reaches the --percent-limit of %g%%."), limit);
	else
		why = xstrdup(_("It has no samples in the time that shows."));
	draw_notice(canvas, STYLE_PLAIN, why);
}

void table_draw(struct view *view, struct canvas canvas)
{
	struct table *table = (struct table *)view;
	table_freshen(table);
	table->first_row_y = 0;
	if (table->ops->draw_title && canvas.height > 4) {
		struct pen pen = pen_at(canvas, 1, table->first_row_y++);
		table->ops->draw_title(table, &pen);
	}
	if (table->roots.count == 0) {
		explain_no_rows(table, canvas_below(canvas, table->first_row_y));
		return;
	}
	measure(table, canvas.width);
	if (canvas.height > 2)
		draw_headings(table, canvas_part(canvas, 0, table->first_row_y++, canvas.width, 1));
	outline_draw(&table->outline, canvas_below(canvas, table->first_row_y), draw_row);
}
