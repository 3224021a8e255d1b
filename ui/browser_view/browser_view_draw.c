/* Lays out the line browser: its title, what is missing, the rows and the pane. */
#include "base/memory.h"
#include "browser_view/browser_view_state.h"
#include "widgets/document.h"
#include "widgets/figures.h"
#include "widgets/short_name.h"

enum {
	SIDE_PANE_MIN_COLUMNS = 110, /* of the screen; on a narrower one the pane goes below */
	SIDE_PANE_MAX_COLUMNS = 60,
	BRIEF_PANE_ROWS = 2,
	NOTABLE_PERCENT = 10,
};

/* The path from the compilation directory, and without its first components if it must be. */
static const char *short_path(const struct browser_page *page, int room)
{
	const char *path = page->file,
		   *dir = page->function ? page->function->compilation_dir : NULL;
	if (dir && string_starts_with(path, dir) && path[strlen(dir)] == '/')
		path += strlen(dir) + 1;
	for (const char *slash; text_width(path) > room && (slash = strchr(path, '/'));)
		path = slash + 1;
	return path;
}

static style object_style(const struct object_identity *identity)
{
	if (identity->kind == OBJECT_KERNEL)
		return STYLE_KERNEL;
	return identity->kind == OBJECT_MODULE ? STYLE_MODULE : STYLE_FAINT;
}

static void draw_title(struct browser_view *view, struct pen *pen)
{
	const struct browser_page *page = view->page;
	if (!view->is_page_shown || page->failure) {
		pen_write(pen, STYLE_HEADING, page->place.name);
		return;
	}
	AUTO_TEXT struct text tail = {0};
	if (page->choice_count > 1) {
		text_append(&tail, "  ");
		text_printf(&tail, _("%zu of %zu"), page->place.choice + 1, page->choice_count);
	}
	if (page->function && !page->symbols.count)
		text_printf(&tail, "  %s", _("only inlined"));
	if (browser_view_sheet(view)->heat.count) {
		text_append(&tail, "  ");
		text_printf(&tail, PLURAL("%s sample", "%s samples", view->total.count),
			    figure_count(view->total.count).text);
	}

	const struct object_identity *identity =
		page->object ? object_identity(page->object) : NULL;
	int reserved =
		text_width(text_string(&tail)) + (identity ? text_width(identity->name) : 0) + 4;
	int name_room =
		pen_room(pen) - reserved - (page->file ? text_width(path_basename(page->file)) : 0);
	name_room = MAX(name_room, pen_room(pen) / 2);
	AUTO_FREE char *name = name_shorten(page->name, name_room);
	pen_column(pen, MIN(text_width(name), name_room), ALIGN_LEFT, STYLE_HEADING, name);
	if (page->file)
		pen_printf(pen, STYLE_PLAIN, "  %s", short_path(page, pen_room(pen) - reserved));
	if (identity)
		pen_printf(pen, object_style(identity), "  %s", identity->name);
	pen_write(pen, STYLE_FAINT, text_string(&tail));
}

static void add_problems(const struct browser_view *view, struct document *document)
{
	const struct browser_page *page = view->page;
	if (page->point.frames)
		document_add(document, STYLE_ACCENT, "%s", page->point.frames);
	if (page->point.call_before)
		document_add(document, STYLE_FAINT, "%s", page->point.call_before);
	if (page->merging)
		document_add(document, STYLE_WARNING, "%s", page->merging);
	if (page->source && source_file_warning(page->source))
		document_add(document, STYLE_WARNING, "%s", source_file_warning(page->source));
	if (view->shows_assembly && view->is_assembly_shown && view->assembly->problem)
		document_add_error(document, STYLE_WARNING, view->assembly->problem);
	if (page->lines_problem)
		document_add_error(document, STYLE_WARNING, page->lines_problem);
	if (view->shows_assembly)
		return;
	double off_lines = percent_of(view->off_lines.weight, view->total.weight);
	if (off_lines >= NOTABLE_PERCENT)
		document_add(
			document, STYLE_WARNING,
			_("%s of its samples are on none of these lines. Press %s to see them."),
			figure_percent(off_lines).text, action_key_name(ACTION_ASSEMBLY).text);
	if (page->source_problem)
		document_add_error(document, STYLE_WARNING, page->source_problem);
}

void browser_view_show_details(struct browser_view *view)
{
	const struct browser_page *page = view->page;
	struct error *details = error_create("%s", page->name);
	if (page->file)
		error_advise(details, _("Compiled from: %s"), page->file);
	if (page->source)
		error_advise(details, _("Read from: %s"), source_file_path(page->source));
	if (page->object && object_identity(page->object)->path)
		error_advise(details, _("In: %s"), object_identity(page->object)->path);
	struct document problems = {0};
	add_problems(view, &problems);
	vector_for_each (paragraph, &problems.paragraphs)
		error_advise(details, "%s", paragraph->text);
	document_deinit(&problems);
	app_show_error(view->view.app, details);
}

/* Runs the items of a list, which are indented, into the paragraph before them. */
static void join_lists(struct document *document)
{
	for (size_t i = document->paragraphs.count; i-- > 1;) {
		struct paragraph *item = &document->paragraphs.items[i], *before = item - 1;
		if (item->text[0] != ' ')
			continue;
		AUTO_FREE char *start = before->text;
		before->text = xasprintf("%s%s", start, item->text);
		free(item->text);
		vector_remove(&document->paragraphs, i);
	}
}

/* Draws from the top, and returns how many rows it took. */
static int draw_problems(const struct browser_view *view, struct canvas canvas)
{
	struct document document = {0};
	add_problems(view, &document);
	join_lists(&document);
	int most = browser_view_row_count(view)
			   ? MIN(canvas.height / (view->shows_assembly ? 6 : 4), 6)
			   : canvas.height;
	document_draw(&document, canvas_part(canvas, 1, 0, canvas.width - 2, most));
	int height = (int)MIN(document.line_count, (size_t)most);
	if (document.line_count > (size_t)most && most > 0) {
		struct pen pen = pen_at(canvas, 1, most - 1);
		AUTO_FREE char *more = xasprintf(_("Press %s for the rest."),
						 action_key_name(ACTION_SOURCE_INFO).text);
		if (most > 1)
			pen_column(&pen, pen_room(&pen), ALIGN_LEFT, STYLE_FAINT, more);
	}
	document_deinit(&document);
	return height;
}

/* At the bottom and at the screen's full width, so that the mouse can select it. */
static int draw_command(const struct browser_view *view, struct canvas canvas)
{
	if (!view->command || !view->command->task.is_done || canvas.width < 4)
		return 0;
	const char *text = view->command->text;
	int rows = MIN((text_width(text) + canvas.width - 1) / canvas.width, canvas.height / 2);
	struct pen pen = pen_at(canvas, 0, canvas.height - rows - 1);
	browser_view_draw_rule(&pen, _("copied, if the terminal allows it"));
	for (int y = canvas.height - rows; y < canvas.height; y++) {
		AUTO_FREE char *part = xstrndup(text, text_fitting_bytes(text, canvas.width));
		pen = pen_at(canvas, 0, y);
		pen_write(&pen, STYLE_HEADING, part);
		text += strlen(part);
	}
	return rows + 1;
}

void browser_view_draw_rule(struct pen *pen, const char *title)
{
	pen_glyph(pen, STYLE_FAINT, GLYPH_HORIZONTAL);
	if (title[0])
		pen_printf(pen, STYLE_HEADING, " %s ", title);
	pen_repeat(pen, STYLE_FAINT, theme_glyph(GLYPH_HORIZONTAL), pen_room(pen));
}

static struct canvas relative_to(struct canvas whole, struct canvas part)
{
	return (struct canvas){NULL, part.x - whole.x, part.y - whole.y, part.width, part.height};
}

/* Draws the pane at the side or the bottom of the canvas, and returns what is left. */
static struct canvas draw_pane(struct browser_view *view, struct canvas canvas)
{
	struct canvas pane, rest;
	browser_view_pane_update(view);
	if (canvas.width >= SIDE_PANE_MIN_COLUMNS) {
		int x = canvas.width - MIN(canvas.width * 3 / 8, SIDE_PANE_MAX_COLUMNS);
		for (int y = 0; y < canvas.height; y++) {
			struct pen pen = pen_at(canvas, x, y);
			pen_glyph(&pen, STYLE_FAINT, GLYPH_VERTICAL);
		}
		pane = canvas_part(canvas, x + 1, 0, canvas.width - x - 1, canvas.height);
		rest = canvas_part(canvas, 0, 0, x, canvas.height);
		browser_view_pane_draw(view, pane);
	} else {
		int y = canvas.height -
			(view->is_in_pane ? canvas.height * 3 / 5 : BRIEF_PANE_ROWS);
		pane = canvas_below(canvas, MAX(y, 3));
		rest = canvas_part(canvas, 0, 0, canvas.width, MAX(y, 3));
		if (view->is_in_pane)
			browser_view_pane_draw(view, pane);
		else
			browser_view_pane_draw_brief(view, pane);
	}
	view->pane_area = relative_to(canvas, pane);
	return rest;
}

static void draw_waiting(const struct browser_view *view, struct canvas canvas)
{
	draw_notice(canvas, STYLE_FAINT,
		    view->is_page_shown ? _("Reading the code…")
					: _("Reading debug data and sources…"));
}

void browser_view_draw(struct browser_view *view, struct canvas whole)
{
	const struct browser_page *page = view->page;
	struct canvas canvas =
		canvas_part(whole, 0, 0, whole.width, whole.height - draw_command(view, whole));
	view->pane_area = (struct canvas){0};
	if (browser_view_shows_event(view)) {
		view->pane_area = relative_to(whole, canvas);
		browser_view_pane_update(view);
		browser_view_pane_draw(view, canvas);
		return;
	}
	if (browser_view_row_count(view) && (!page->lines_problem || view->shows_assembly))
		canvas = draw_pane(view, canvas);
	struct pen pen = pen_at(canvas, 1, 0);
	draw_title(view, &pen);
	canvas = canvas_below(canvas, 1);

	if (view->is_page_shown && page->failure) {
		struct document document = {0};
		document_add_error(&document, STYLE_WARNING, page->failure);
		document_draw(&document,
			      canvas_part(canvas, 1, 1, canvas.width - 2, canvas.height));
		document_deinit(&document);
	} else if (!view->is_page_shown || (view->shows_assembly && !view->is_assembly_shown)) {
		draw_waiting(view, canvas);
	} else {
		canvas = canvas_below(canvas, draw_problems(view, canvas));
	}
	view->rows_area = relative_to(whole, canvas_below(canvas, 1));
	if (browser_view_row_count(view))
		browser_view_draw_rows(view, canvas);
}
