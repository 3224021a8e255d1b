/* Finds any function, marker or tracepoint by a fuzzy name, and opens it in the line browser. */
#include "base/memory.h"
#include "browser/browser_index.h"
#include "browser_view/browser_view_state.h"
#include "widgets/figures.h"
#include "widgets/prompt.h"
#include "widgets/short_name.h"

enum { LIST_TOP = 2, OBJECT_MAX_COLUMNS = 20 };

struct finder_view {
	struct view view;
	struct function_index *index;
	struct prompt prompt;
	function_match_list matches;
	size_t match_count;
	bool is_stale;	    /* the matches are not yet those of the prompt and the index */
	bool wants_to_open; /* Enter came before all names did */
	struct list list;
};

static const char *pattern_of(const struct finder_view *view)
{
	return text_string(&view->prompt.text);
}

static void refresh_matches(struct finder_view *view)
{
	if (!view->is_stale)
		return;
	view->is_stale = false;
	/* Names that arrive must not slip another function under a cursor that the user moved. */
	struct function_match chosen = {0};
	if (view->list.cursor && view->list.cursor < view->matches.count)
		chosen = view->matches.items[view->list.cursor];
	view->match_count = function_index_search(view->index, pattern_of(view), &view->matches);
	view->list.cursor = 0;
	vector_for_each (match, &view->matches)
		if (match->name == chosen.name && match->object == chosen.object)
			list_jump(&view->list, (size_t)(match - view->matches.items));
}

static void open_match(struct finder_view *view, const struct function_match *match)
{
	struct app *app = view->view.app;
	const struct snapshot_row *row =
		match->sampled_function
			? snapshot_find_function(app_snapshot(app), match->sampled_function)
			: NULL;
	if (!row && !match->object && match->kind == MATCH_FUNCTION) {
		app_say(app, _("%s has no samples any more, and no binary."), match->name);
		return;
	}
	app_pop_view(app);
	if (row) {
		browser_view_open_function(app, row->function);
		return;
	}
	const struct browser_place place = {
		.kind = match->kind == MATCH_FUNCTION ? PLACE_NAME : PLACE_POINT,
		.name = (char *)match->name,
		.object = match->object,
	};
	app_push_view(app, &browser_view_create(app, &place)->view);
}

static void open_selected(struct finder_view *view)
{
	refresh_matches(view);
	view->wants_to_open = !view->matches.count && !function_index_is_complete(view->index);
	if (view->matches.count)
		open_match(view, &view->matches.items[view->list.cursor]);
}

static void take_names(void *context)
{
	struct finder_view *view = context;
	view->is_stale |= function_index_update(view->index);
	if (view->wants_to_open)
		open_selected(view);
}

static void draw_name(struct pen *pen, const char *pattern, const char *whole)
{
	AUTO_FREE char *name = name_shorten(whole, pen_room(pen));
	size_t length = strlen(name);
	AUTO_FREE bool *picked = xcalloc(length + 1, sizeof(*picked));
	fuzzy_score(pattern, name, picked);
	for (size_t start = 0, end = 0; start < length; start = end) {
		/* A run ends only between characters. */
		while (end < length && (picked[end] == picked[start] || (name[end] & 0xc0) == 0x80))
			end++;
		AUTO_FREE char *run = xstrndup(name + start, end - start);
		pen_write(pen, picked[start] ? STYLE_ACCENT : STYLE_PLAIN, run);
	}
}

static void draw_matches(struct finder_view *view, struct canvas canvas)
{
	int object_width = 0;
	vector_for_each (match, &view->matches)
		object_width = MAX(object_width, text_width(match->object_name));
	list_fit(&view->list, view->matches.count, canvas.height);
	for (int y = 0; y < canvas.height && view->list.top + (size_t)y < view->matches.count;
	     y++) {
		const struct function_match *match = &view->matches.items[view->list.top + y];
		struct pen pen = pen_at(canvas, 1, y);
		if (match->sampled_function)
			pen_percent(&pen, 100 * match->share);
		pen.x = app_snapshot(view->view.app) ? PERCENT_WIDTH + 3 : 1;
		pen_column(&pen, MIN(object_width, OBJECT_MAX_COLUMNS), ALIGN_LEFT, STYLE_FAINT,
			   match->object_name);
		pen.x += 2;
		draw_name(&pen, pattern_of(view), match->name);
		if (match->is_inlined)
			pen_printf(&pen, STYLE_INLINED, "  %s", _("inlined"));
		else if (match->kind == MATCH_MARKER || match->kind == MATCH_TRACEPOINT)
			pen_printf(&pen, STYLE_GOOD, "  %s",
				   match->kind == MATCH_MARKER ? _("marker") : _("tracepoint"));
		if (view->list.top + (size_t)y == view->list.cursor)
			canvas_select_row(canvas, y);
	}
}

static void finder_draw(struct view *base, struct canvas canvas)
{
	struct finder_view *view = (struct finder_view *)base;
	refresh_matches(view);
	struct pen pen = pen_at(canvas, 1, 0);
	pen_write(&pen, STYLE_HEADING, _("Open function: "));
	prompt_draw(&view->prompt, &pen);

	pen = pen_at(canvas, 1, 1);
	pen_printf(&pen, STYLE_FAINT, PLURAL("%s match", "%s matches", view->match_count),
		   figure_count(view->match_count).text);
	if (!function_index_is_complete(view->index))
		pen_printf(&pen, STYLE_FAINT, "  %s", _("still reading names…"));
	else if (!*pattern_of(view))
		pen_printf(&pen, STYLE_FAINT, "  %s",
			   _("or a tracepoint, a marker, an address, a line of an oops"));
	draw_matches(view, canvas_below(canvas, LIST_TOP));
}

static bool finder_press(struct view *base, uint32_t key)
{
	struct finder_view *view = (struct finder_view *)base;
	view->wants_to_open = false;
	enum prompt_event event = prompt_press(&view->prompt, key);
	if (event == PROMPT_ACCEPTED) {
		open_selected(view);
	} else if (event == PROMPT_CHANGED) {
		view->is_stale = true;
		view->list.cursor = 0;
	}
	return event != PROMPT_IGNORED && event != PROMPT_CANCELLED;
}

static bool finder_act(struct view *base, enum action action)
{
	struct finder_view *view = (struct finder_view *)base;
	refresh_matches(view);
	if (action != ACTION_ENTER)
		return list_move(&view->list, view->matches.count, action);
	open_selected(view);
	return true;
}

static void finder_click(struct view *base, UNUSED int x, int y)
{
	struct finder_view *view = (struct finder_view *)base;
	if (list_click(&view->list, view->matches.count, y - LIST_TOP))
		open_selected(view);
}

static void finder_hints(UNUSED struct view *base, struct hints *hints)
{
	hints->is_typing = true;
	hints_add(hints, ACTION_ENTER, _("open"));
	hints_add(hints, ACTION_BACK, NULL);
}

static void finder_destroy(struct view *base)
{
	struct finder_view *view = (struct finder_view *)base;
	browser_view_stop_listening(base->app, view);
	function_index_destroy(view->index);
	prompt_deinit(&view->prompt);
	vector_deinit(&view->matches);
	free(view);
}

static const struct view_ops finder_ops = {
	.destroy = finder_destroy,
	.draw = finder_draw,
	.press = finder_press,
	.act = finder_act,
	.click = finder_click,
	.hints = finder_hints,
};

void browser_view_open_finder(struct app *app)
{
	struct finder_view *view = xcalloc(1, sizeof(*view));
	view->view = (struct view){&finder_ops, app};
	bool is_live = !app_engine(app) || !engine_options(app_engine(app))->input_path;
	view->index = function_index_create(browser_view_browser(app), app_snapshot(app), is_live);
	view->is_stale = true;
	browser_view_listen(app, take_names, view);
	app_push_view(app, &view->view);
}
