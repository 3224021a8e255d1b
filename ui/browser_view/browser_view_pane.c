/* The line browser's pane: the selected spot's variables, its sites, and what its probe saw. */
#include <inttypes.h>

#include "base/memory.h"
#include "browser_view/browser_view_state.h"
#include "elf/demangle.h"
#include "sites/points.h"
#include "widgets/document.h"

enum { NAME_MAX_COLUMNS = 22, DETAIL_ROWS = 2, PROBE_MAX_ROWS = 5 };

static bool are_selected(const struct browser_view *view, const struct spot_variables *variables)
{
	return variables && variables->spot.sites.items == browser_view_spot(view).sites.items;
}

/* NULL while those of the selected spot are being read. */
static const struct spot_variables *shown_variables(const struct browser_view *view)
{
	return are_selected(view, view->variables) ? view->variables : NULL;
}

static void request_variables(struct browser_view *view)
{
	browser_release(view->next_variables);
	struct probe_spot spot = browser_view_spot(view);
	view->next_variables = spot_variables_request(&spot, &view->expanded);
}

void browser_view_pane_update(struct browser_view *view)
{
	if (view->next_variables && view->next_variables->task.is_done) {
		if (!view->variables ||
		    view->variables->spot.sites.items != view->next_variables->spot.sites.items)
			view->pane = (struct list){0};
		browser_release(view->variables);
		view->variables = TAKE(view->next_variables);
	}
	const struct spot_variables *latest = view->next_variables ?: view->variables;
	if (browser_view_spot(view).kind && !are_selected(view, latest))
		request_variables(view);
}

/* The variables, then a heading, then the sites, of which a tracepoint shows none. */
size_t browser_view_pane_row_count(const struct browser_view *view)
{
	const struct spot_variables *variables = shown_variables(view);
	if (!variables)
		return 0;
	const probe_site_list *sites = &variables->spot.sites;
	return variables->rows.count + (sites->items[0].tracepoint ? 0 : 1 + sites->count);
}

void browser_view_append_site(struct text *text, const struct probe_site *site)
{
	if (!site->symbol.name) {
		text_printf(text, "%#" PRIx64, site->address);
		return;
	}
	AUTO_FREE char *name = demangle(site->symbol.name, DEMANGLE_SHORT);
	text_printf(text, "%s+%#" PRIx64, name, site->address - site->symbol.start);
}

static size_t find_string(const string_list *list, const char *string)
{
	size_t index = 0;
	while (index < list->count && !string_equal(list->items[index], string))
		index++;
	return index;
}

static void toggle_string(string_list *list, const char *string)
{
	size_t index = find_string(list, string);
	if (index == list->count) {
		vector_push(list, xstrdup(string));
		return;
	}
	free(list->items[index]);
	vector_remove(list, index);
}

static bool is_ticked(struct browser_view *view, const struct variable_row *row)
{
	const string_list *arguments = browser_view_arguments(view);
	return find_string(arguments, row->expression) < arguments->count;
}

static void draw_variable(struct pen *pen, struct browser_view *view,
			  const struct variable_row *row, int name_width)
{
	size_t site_count = view->variables->site_count;
	bool is_readable = row->readable_sites > 0;
	if (is_ticked(view, row))
		pen_write(pen, STYLE_ACCENT, "[x] ");
	else
		pen_write(pen, STYLE_FAINT, is_readable ? "[ ] " : "    ");
	int name_end = pen->x + name_width;
	pen->x += 2 * (int)row->depth;
	if (row->has_members)
		pen_glyph(pen, STYLE_FAINT, row->is_expanded ? GLYPH_OPEN : GLYPH_CLOSED);
	else
		pen->x++;
	pen_printf(pen, is_readable || row->can_be_followed ? STYLE_PLAIN : STYLE_FAINT, " %s",
		   row->name);
	pen->x = MAX(pen->x, name_end) + 1;

	AUTO_FREE char *note = NULL;
	if (row->refusal && is_readable)
		note = xasprintf(_("at %zu of %zu sites"), row->readable_sites, site_count);
	else
		note = xstrdup_or_null(row->refusal);
	/* Why it cannot be read matters more than the end of a long type. */
	int type_room = note ? MAX(pen_room(pen) - text_width(note) - 2, MIN(pen_room(pen) / 3, 12))
			     : pen_room(pen);
	pen_column(pen, MIN(text_width(row->type), type_room), ALIGN_LEFT, STYLE_FAINT, row->type);
	if (note)
		pen_printf(pen, STYLE_WARM, "  %s", note);
}

static void draw_site(struct pen *pen, const struct probe_site *site)
{
	AUTO_TEXT struct text text = {0};
	browser_view_append_site(&text, site);
	pen_printf(pen, STYLE_PLAIN, "  %s  ", text_string(&text));
	if (site->caller && site->call_file)
		pen_printf(pen, STYLE_INLINED, _("inlined in %s, %s:%u"), site->caller,
			   path_basename(site->call_file), site->call_line);
	else if (site->caller)
		pen_printf(pen, STYLE_INLINED, _("inlined in %s"), site->caller);
}

static void draw_list(struct browser_view *view, struct canvas canvas)
{
	const struct spot_variables *variables = shown_variables(view);
	size_t count = browser_view_pane_row_count(view);
	int name_width = 0;
	if (!variables)
		return;
	const probe_site_list *sites = &variables->spot.sites;
	vector_for_each (row, &variables->rows)
		name_width = MAX(name_width, 2 * (int)row->depth + 2 + text_width(row->name));
	name_width = MIN(name_width, MIN(NAME_MAX_COLUMNS, canvas.width / 3));

	list_fit(&view->pane, count, canvas.height);
	for (int y = 0; y < canvas.height && view->pane.top + (size_t)y < count; y++) {
		size_t index = view->pane.top + (size_t)y;
		struct pen pen = pen_at(canvas, 1, y);
		if (index < variables->rows.count) {
			draw_variable(&pen, view, &variables->rows.items[index], name_width);
		} else if (index > variables->rows.count) {
			draw_site(&pen, &sites->items[index - variables->rows.count - 1]);
		} else {
			pen_write(&pen, STYLE_HEADING, PLURAL("Site", "Sites", sites->count));
			pen.x += 2;
			if (variables->site_count < sites->count)
				pen_printf(&pen, STYLE_FAINT,
					   _("variables are those of the first %zu"),
					   variables->site_count);
		}
		if (view->is_in_pane && index == view->pane.cursor)
			canvas_select_row(canvas, y);
	}
}

/* The variable under the cursor in full, since its row may be cut. */
static void draw_detail(const struct browser_view *view, struct canvas canvas)
{
	const struct spot_variables *variables = shown_variables(view);
	if (!variables || view->pane.cursor >= variables->rows.count)
		return;
	const struct variable_row *row = &variables->rows.items[view->pane.cursor];
	AUTO_FREE char *text = xasprintf("%s: %s", row->expression, row->refusal ?: row->type);
	draw_notice(canvas, STYLE_FAINT, text);
}

static void append_title(struct text *title, const struct probe_spot *spot, int room)
{
	const probe_site_list *sites = &spot->sites;
	AUTO_FREE char *label = spot_label(spot);
	if (spot->kind == SPOT_LINE && text_width(label) > room) {
		free(label);
		label = xasprintf("%s:%u", path_basename(spot->page->file),
				  spot_listed_line(spot)->number);
	}
	AUTO_TEXT struct text first = {0};
	browser_view_append_site(&first, &sites->items[0]);
	if (spot->kind == SPOT_INSTRUCTION)
		text_append(title, first.items);
	else if (sites->items[0].tracepoint)
		text_append(title, label);
	else if (sites->count == 1)
		text_printf(title, _("%s at %s"), label, first.items);
	else
		text_printf(title, PLURAL("%s at %zu site", "%s at %zu sites", sites->count), label,
			    sites->count);
}

/* Returns whether a probe can go on the selected row. If not, the canvas says why. */
static bool draw_heading(struct browser_view *view, struct canvas canvas)
{
	struct probe_spot spot = browser_view_spot(view);
	AUTO_TEXT struct text title = {0};
	if (spot.kind)
		append_title(&title, &spot, canvas.width / 2);
	struct pen pen = pen_at(canvas, 0, 0);
	browser_view_draw_rule(&pen, text_string(&title));
	if (!spot.kind) {
		struct document document = {0};
		AUTO_FREE char *reason = browser_view_explain_no_mark(view);
		document_add_field(&document, NULL, STYLE_FAINT, reason);
		document_draw(&document,
			      canvas_part(canvas, 1, 1, canvas.width - 2, canvas.height));
		document_deinit(&document);
	}
	return spot.kind;
}

void browser_view_pane_draw(struct browser_view *view, struct canvas canvas)
{
	if (!draw_heading(view, canvas))
		return;
	struct probe_spot spot = browser_view_spot(view);
	const struct listing_line *listed = spot_listed_line(&spot);
	const struct spot_variables *variables = shown_variables(view);
	struct document notes = {0};
	AUTO_TEXT struct text probe = {0};
	if (browser_view_probe_describe(view, &probe))
		document_add_field(&notes, NULL, STYLE_ACCENT, text_string(&probe));
	else if (listed && listed->doubt)
		document_add(&notes, STYLE_WARM, "? %s", listed->doubt);
	if (variables && variables->problem)
		document_add_error(&notes, STYLE_WARNING, variables->problem);
	else if (variables && !variables->rows.count)
		document_add(&notes, STYLE_FAINT, _("No variables are in scope."));
	if (listed && listed->left_out_count)
		document_add(&notes, STYLE_WARM,
			     PLURAL("%zu copy has no site: %s", "%zu copies have no site: %s",
				    listed->left_out_count),
			     (size_t)listed->left_out_count, listed->left_out_reason);
	int most = MIN(PROBE_MAX_ROWS, canvas.height / 3);
	document_draw(&notes, canvas_part(canvas, 1, 1, canvas.width - 2, most));
	int y = 1 + (int)MIN(notes.line_count, (size_t)most);
	document_deinit(&notes);
	view->pane_list_y = y;
	canvas = canvas_below(canvas, y);
	int detail_rows = view->is_in_pane && canvas.height > 3 * DETAIL_ROWS ? DETAIL_ROWS : 0;
	draw_list(view, canvas_part(canvas, 0, 0, canvas.width, canvas.height - detail_rows));
	draw_detail(view, canvas_below(canvas, canvas.height - detail_rows));
}

void browser_view_pane_draw_brief(struct browser_view *view, struct canvas canvas)
{
	bool has_spot = draw_heading(view, canvas);
	const struct spot_variables *variables = shown_variables(view);
	struct pen pen = pen_at(canvas, 1, 1);
	AUTO_TEXT struct text probe = {0};
	view->pane.height = 0;
	if (browser_view_probe_describe(view, &probe)) {
		for (char *end; (end = strchr(probe.items, '\n'));)
			*end = ' ';
		pen_write(&pen, STYLE_ACCENT, text_string(&probe));
		return;
	}
	if (!has_spot || !variables)
		return;
	if (!variables->rows.count)
		pen_write(&pen, STYLE_FAINT, _("No variables are in scope."));
	const string_list *arguments = browser_view_arguments(view);
	vector_for_each (argument, arguments)
		pen_printf(&pen, STYLE_ACCENT, "[x] %s  ", *argument);
	vector_for_each (row, &variables->rows) {
		if (!row->depth && row->readable_sites && !is_ticked(view, row))
			pen_printf(&pen, STYLE_PLAIN, "%s  ", row->name);
		else if (!row->depth && !row->readable_sites && row->can_be_followed)
			pen_printf(&pen, STYLE_PLAIN, "*%s  ", row->name);
	}
	bool is_first = true;
	vector_for_each (row, &variables->rows) {
		if (row->depth || row->readable_sites || row->can_be_followed)
			continue;
		if (is_first)
			pen_write(&pen, STYLE_FAINT, _("not readable:"));
		pen_printf(&pen, STYLE_FAINT, " %s", row->name);
		is_first = false;
	}
}

static void tick(struct browser_view *view, const struct variable_row *row)
{
	struct app *app = view->view.app;
	bool was_ticked = is_ticked(view, row);
	if (!was_ticked && !row->readable_sites) {
		app_say(app, _("%s cannot be read: %s"), row->expression, row->refusal);
	} else {
		toggle_string(browser_view_arguments(view), row->expression);
		browser_view_probe_renew(view);
	}
}

static void set_expanded(struct browser_view *view, const struct variable_row *row, bool expanded)
{
	bool was = find_string(&view->expanded, row->expression) < view->expanded.count;
	if (was == expanded)
		return;
	toggle_string(&view->expanded, row->expression);
	request_variables(view);
}

static void go_to_parent(struct browser_view *view)
{
	const struct variable_row *rows = view->variables->rows.items;
	size_t index = view->pane.cursor;
	unsigned depth = rows[index].depth;
	while (depth && index && rows[index].depth >= depth)
		index--;
	list_jump(&view->pane, index);
}

/* Opens the code around a marker, or the function that a copy is inlined in, at the call. */
static void open_site(struct browser_view *view, const struct probe_site *site)
{
	if (site->marker) {
		AUTO_FREE char *point = name_for_address(site->object, site->address);
		struct browser_place place = {
			.kind = PLACE_POINT, .name = point, .object = site->object};
		app_push_view(view->view.app, &browser_view_create(view->view.app, &place)->view);
		return;
	}
	if (!site->caller)
		return;
	const struct browser_place place = {
		.kind = PLACE_ADDRESS,
		.name = (char *)site->caller,
		.object = site->object,
		.address = site->address,
		.is_inlined = true,
	};
	struct browser_view *caller = browser_view_create(view->view.app, &place);
	caller->wanted_line = site->call_line;
	app_push_view(view->view.app, &caller->view);
}

static bool acts_on_a_row(enum action action)
{
	return action == ACTION_ENTER || action == ACTION_TICK || action == ACTION_LEFT ||
	       action == ACTION_RIGHT;
}

bool browser_view_pane_hold(struct browser_view *view, enum action action)
{
	browser_view_pane_update(view);
	bool is_for_pane = acts_on_a_row(action) || list_move(&(struct list){0}, 0, action);
	bool needs_ticks = view->typed_ahead.count &&
			   (action == ACTION_PROBE_LINE || action == ACTION_COMMAND);
	if (!view->next_variables || !(is_for_pane || needs_ticks))
		return false;
	vector_push(&view->typed_ahead, action);
	return true;
}

bool browser_view_pane_act(struct browser_view *view, enum action action)
{
	const struct spot_variables *variables = shown_variables(view);
	size_t count = browser_view_pane_row_count(view), index = view->pane.cursor;
	if (list_move(&view->pane, count, action))
		return true;
	if (!acts_on_a_row(action))
		return false;
	if (index >= count || index == variables->rows.count)
		return true;
	if (index > variables->rows.count) {
		const probe_site_list *sites = &variables->spot.sites;
		if (action == ACTION_ENTER)
			open_site(view, &sites->items[index - variables->rows.count - 1]);
		return true;
	}

	const struct variable_row *row = &variables->rows.items[index];
	if (action == ACTION_TICK || (action == ACTION_ENTER && !row->has_members))
		tick(view, row);
	else if (action == ACTION_LEFT && !row->is_expanded)
		go_to_parent(view);
	else if (row->has_members)
		set_expanded(view, row,
			     action == ACTION_RIGHT ||
				     (action == ACTION_ENTER && !row->is_expanded));
	return true;
}
