/* Shares the screen out among the header, the tabs, the view and the bars. */
#include "app/names.h"
#include "app/waiting.h"
#include "base/memory.h"

/* The fewest rows with which the screen has each part. */
enum { ROWS_FOR_FOOTER = 3, ROWS_FOR_TABS = 7, ROWS_FOR_STATUS = 9, ROWS_FOR_TIMELINE = 12 };
enum { MAX_STRIP_WIDTH = 61, WHOLE_NAME_ROWS = 3 };

static struct canvas take_top(struct canvas *rest, int rows)
{
	struct canvas taken = canvas_part(*rest, 0, 0, rest->width, rows);
	*rest = canvas_below(*rest, rows);
	return taken;
}

static struct canvas take_bottom(struct canvas *rest)
{
	struct canvas taken = canvas_below(*rest, rest->height - 1);
	rest->height -= taken.height;
	return taken;
}

static void draw_tabs(struct app *app, struct canvas canvas)
{
	int full_width = 0;
	for (enum tab tab = 0; tab < TAB_COUNT; tab++)
		full_width += text_width(_(action_info(app->routes->tabs[tab].action)->label)) + 4;

	struct pen pen = pen_at(canvas, 0, 0);
	for (enum tab tab = 0; tab < TAB_COUNT; tab++) {
		int x = pen.x;
		pen_printf(&pen, STYLE_ACCENT, " %s ",
			   action_key_name(app->routes->tabs[tab].action).text);
		if (full_width <= canvas.width || tab == app->tab)
			pen_printf(&pen, STYLE_PLAIN, "%s ",
				   _(action_info(app->routes->tabs[tab].action)->label));
		app->tab_areas[tab] = canvas_part(canvas, x, 0, pen.x - x, 1);
		if (tab == app->tab)
			canvas_restyle(app->tab_areas[tab], STYLE_REVERSE | STYLE_BOLD);
	}
	int width = MIN(pen_room(&pen) - 2, MAX_STRIP_WIDTH);
	timeline_draw_small(app, canvas_part(canvas, canvas.width - 1 - width, 0, width, 1));
}

static void add_item(struct text *list, const char *item)
{
	if (list->count)
		text_printf(list, " %s ", theme_glyph(GLYPH_DOT));
	text_append(list, item);
}

static void add_flag(struct text *list, const char *flag, const char *value)
{
	AUTO_FREE char *item = value ? xasprintf("%s %s", flag, value) : NULL;
	if (item)
		add_item(list, item);
}

/* A row that lists whatever makes the numbers differ from the plain ones. */
static void draw_filters(const struct app *app, struct canvas *rest)
{
	const struct snapshot_query *query = &app->feed.query;
	AUTO_TEXT struct text list = {0};
	for (enum narrowing narrowing = 0; narrowing < NARROWING_COUNT; narrowing++)
		if (app->narrowings[narrowing].label)
			add_item(&list, app->narrowings[narrowing].label);
	if (query->no_inline)
		add_item(&list, _("no inlined frames"));
	else if (!query->tucks_inlined)
		add_item(&list, _("inlined functions as rows"));
	if (app->feed.snapshot && query->frames != FRAMES_RUNTIME)
		add_item(&list, query->frames == FRAMES_ALL ? _("with runtimes' machinery")
							    : _("only native frames"));
	if (query->collapse_recursion)
		add_item(&list, _("recursion collapsed"));
	if (app->feed.snapshot && (app->marked_baseline || app->options.baseline) &&
	    !app_tree_baseline(app))
		add_item(&list, app_baseline(app) ? _("paths not comparable with the baseline")
						  : _("not comparable with the baseline"));
	AUTO_TEXT struct text of_samples = {0};
	command_line_add_sample_filters(&of_samples, app);
	if (of_samples.count)
		add_item(&list, text_string(&of_samples) + 1);
	add_flag(&list, "--comms", query->comms);
	add_flag(&list, "--dsos", query->dsos);
	add_flag(&list, "--symbols", query->symbols);
	AUTO_FREE char *totals = baseline_describe(app);
	if (totals)
		add_item(&list, totals);
	if (list.count) {
		struct pen pen = pen_at(take_top(rest, 1), 1, 0);
		pen_write(&pen, STYLE_ACCENT, text_string(&list));
	}
}

static void draw_whole_name(struct view *view, struct canvas *rest)
{
	const struct snapshot_function *function = view->ops->selection(view).function;
	AUTO_FREE char *name = function ? function_full_name(function) : xstrdup("");
	int width = MAX(rest->width - 2, 1);
	/* Lines break at spaces, so they are not quite full. A fixed least keeps the rows still. */
	int rows =
		MIN(MAX(text_width(name) * 5 / 4 / width + 1, WHOLE_NAME_ROWS), rest->height / 2);
	rest->height -= rows;
	struct document document = {0};
	document_add_field(&document, NULL, STYLE_HEADING, name);
	document_draw(&document, (struct canvas){rest->grid, rest->x + 1, rest->y + rest->height,
						 MAX(rest->width - 2, 0), rows});
	document_deinit(&document);
}

static void draw_footer(struct app *app, struct view *view)
{
	struct pen pen = pen_at(app->footer, 1, 0);
	if (app->dialog.label) {
		dialog_draw(&app->dialog, &pen);
		return;
	}
	if (view->ops->keys & KEYS_SAMPLES) {
		if (app->feed.is_paused)
			hints_add(&app->hints, ACTION_PAUSE, _("resume"));
		if (app->feed.query.to_ns) {
			hints_add(&app->hints, ACTION_EARLIER, NULL);
			hints_add(&app->hints, ACTION_LATER, NULL);
			hints_add(&app->hints, ACTION_WINDOW, _("length"));
		}
		if (app->tabs[app->tab].count == 1 && narrowing_latest(app, 0) != NARROWING_COUNT)
			hints_add(&app->hints, ACTION_BACK, _("undo"));
		waiting_add_hints(app, view);
		if (app_baseline(app))
			hints_add(&app->hints, ACTION_COMPARE, NULL);
	}
	if (view->ops->hints)
		view->ops->hints(view, &app->hints);
	hints_draw(&app->hints, &pen);
}

void layout_draw(struct app *app, struct canvas canvas)
{
	struct view *view = app_top_view(app);
	struct canvas rest = canvas;
	memset(app->tab_areas, 0, sizeof(app->tab_areas));
	app->strip = (struct strip){0};
	app->hints = (struct hints){0};

	if (app->feed.engine && canvas.height > 1) {
		struct pen pen = pen_at(take_top(&rest, 1), 1, 0);
		header_draw(app, &pen);
	}
	if (app->feed.engine && canvas.height >= ROWS_FOR_TABS) {
		draw_tabs(app, take_top(&rest, 1));
		if (app->feed.query.to_ns && canvas.height >= ROWS_FOR_TIMELINE) {
			struct pen pen = pen_at(app->strip.canvas, 0, 0);
			pen_repeat(&pen, STYLE_PLAIN, " ", canvas.width);
			timeline_draw_wide(
				app, canvas_part(take_top(&rest, 2), 1, 0, canvas.width - 2, 2));
		}
		if (view->ops->keys & KEYS_SAMPLES)
			draw_filters(app, &rest);
	}
	app->footer = app->status_bar = (struct canvas){0};
	/* A small screen has one bar, which news takes over. */
	bool has_two_bars = canvas.height >= ROWS_FOR_STATUS;
	bool has_news = app->message || app->feed.is_paused || feed_has_ended(&app->feed);
	bool has_bar = canvas.height >= ROWS_FOR_FOOTER;
	if (has_two_bars || app->dialog.label || (has_bar && !has_news))
		app->footer = take_bottom(&rest);
	if (has_two_bars || (has_bar && !app->footer.height))
		app->status_bar = take_bottom(&rest);

	if (app->shows_whole_name && view->ops->selection && app->feed.snapshot && rest.width > 2)
		draw_whole_name(view, &rest);
	app->body = rest;
	view->ops->draw(view, rest);
	status_draw(app, app->status_bar);
	draw_footer(app, view);
}

static bool holds(struct canvas area, int x, int y)
{
	return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

void layout_click(struct app *app, int x, int y)
{
	struct view *view = app_top_view(app);
	for (enum tab tab = 0; tab < TAB_COUNT; tab++)
		if (holds(app->tab_areas[tab], x, y))
			app_act(app, app->routes->tabs[tab].action);
	if (holds(app->strip.canvas, x, y))
		timeline_click(app, x - app->strip.canvas.x);
	else if (holds(app->footer, x, y))
		app_act(app, hints_action_at(&app->hints, x));
	else if (holds(app->status_bar, x, y) && app->note_count)
		app_act(app, ACTION_NOTES);
	else if (holds(app->body, x, y) && view->ops->click)
		view->ops->click(view, x - app->body.x, y - app->body.y);
}
