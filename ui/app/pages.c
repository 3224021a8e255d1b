/* Pages, and the plain ones: help, notes, the command's output, and an error. */
#include "app/pages.h"

#include "base/clock.h"
#include "base/memory.h"

#define OUTPUT_TICK_NS (250 * NS_PER_MS)
enum { TAB_STOP = 8 };

static void page_destroy(struct view *view)
{
	struct page *page = (struct page *)view;
	if (page->deinit)
		page->deinit(page);
	document_deinit(&page->document);
	free(page);
}

static void page_draw(struct view *view, struct canvas canvas)
{
	struct page *page = (struct page *)view;
	struct document *document = &page->document;
	if (page->update)
		page->update(page);
	int title_rows = canvas.height > 2;
	document_draw(document,
		      canvas_part(canvas, 1, title_rows, canvas.width - 2, canvas.height));

	struct pen pen = pen_at(canvas_part(canvas, 0, 0, canvas.width - 1, title_rows), 1, 0);
	pen_printf(&pen, STYLE_HEADING, "%s ", page->title);
	size_t last_line = document->top + (size_t)document->height;
	AUTO_FREE char *position = document->line_count > (size_t)document->height
					   ? xasprintf(" %zu/%zu", last_line, document->line_count)
					   : xstrdup("");
	pen_repeat(&pen, STYLE_FAINT, theme_glyph(GLYPH_HORIZONTAL),
		   pen_room(&pen) - text_width(position));
	pen_write(&pen, STYLE_FAINT, position);
}

static bool page_act(struct view *view, enum action action)
{
	struct page *page = (struct page *)view;
	if (page->search && action == ACTION_SEARCH) {
		search_ask(page->search, _("Search:"));
		return true;
	}
	if (page->search && action == ACTION_BACK && page->search->text) {
		search_clear(page->search);
		return true;
	}
	if (action != page->opener && action != ACTION_ENTER && action != ACTION_LEFT)
		return document_scroll(&page->document, action);
	app_pop_view(view->app);
	return true;
}

static bool page_press(struct view *view, uint32_t key)
{
	if (key == ' ')
		return page_act(view, ACTION_PAGE_DOWN);
	enum action opener = ((struct page *)view)->opener;
	return action_for_key(key, 1U << action_info(opener)->group) == opener &&
	       page_act(view, opener);
}

static void page_hints(struct view *view, struct hints *hints)
{
	const struct document *document = &((struct page *)view)->document;
	hints_add(hints, ACTION_BACK, NULL);
	if (((struct page *)view)->search)
		hints_add(hints, ACTION_SEARCH, _("search"));
	enum action opener = ((struct page *)view)->opener;
	if (opener == ACTION_NOTES || opener == ACTION_DETAILS)
		hints_add(hints, ACTION_FOLDER, _("folder of debug files"));
	if (!document_is_at_end(document))
		hints_add(hints, ACTION_PAGE_DOWN, _("more"));
}

void *page_create(size_t size, const char *title, enum action opener)
{
	static const struct view_ops ops = {
		.destroy = page_destroy,
		.draw = page_draw,
		.press = page_press,
		.act = page_act,
		.hints = page_hints,
	};
	struct page *page = xcalloc(1, size);
	*page = (struct page){.view.ops = &ops, .title = title, .opener = opener};
	return page;
}

static void update_notes(struct page *page)
{
	struct notes *notes = app_notes(page->view.app);
	size_t count = 0;
	while (notes && notes_get(notes, count))
		count++;
	document_clear(&page->document);
	if (count == 0)
		document_add(&page->document, STYLE_PLAIN, "%s", _("There are no notes."));
	while (count-- > 0) {
		document_add_error(&page->document, STYLE_WARM, notes_get(notes, count));
		if (count)
			document_add_gap(&page->document);
	}
}

struct view *notes_page_create(void)
{
	struct page *page = page_create(sizeof(*page), _("Notes, the latest first"), ACTION_NOTES);
	page->update = update_notes;
	return &page->view;
}

struct output_page {
	struct page page;
	struct text shown;
};

/* Acts on tabs and carriage returns, and drops colours. Any other control byte shows as text. */
static void add_output_line(struct document *document, const char *next, const char *end)
{
	AUTO_TEXT struct text line = {0};
	for (size_t field_start = 0; next < end; next++) {
		size_t digits =
			next[0] == '\033' && next[1] == '[' ? strspn(next + 2, "0123456789;") : 0;
		if (next[0] == '\033' && next[1] == '[' && next[2 + digits] &&
		    strchr("mK", next[2 + digits])) {
			next += 2 + digits;
		} else if (*next == '\t') {
			int width = text_width(text_string(&line) + field_start);
			text_printf(&line, "%*s", TAB_STOP - width % TAB_STOP, "");
			field_start = line.count;
		} else if (*next == '\r') {
			if (next + 1 < end)
				field_start = line.count = 0;
		} else if (*next == '\0') {
			text_append(&line, "\\x00");
		} else {
			text_append_bytes(&line, next, 1);
		}
	}
	document_add_field(document, NULL, STYLE_PLAIN, text_string(&line));
}

static void update_output(struct page *page)
{
	struct text *shown = &((struct output_page *)page)->shown;
	struct document *document = &page->document;
	app_redraw_within(page->view.app, OUTPUT_TICK_NS);
	/* The text holds still while the user has scrolled back into it. */
	if (!document_is_at_end(document))
		return;
	struct text output = {0};
	engine_copy_command_output(app_engine(page->view.app), &output);
	bool is_same = document->paragraphs.count && output.count == shown->count &&
		       memcmp(text_string(&output), text_string(shown), output.count) == 0;
	text_deinit(shown);
	*shown = output;
	document->top = SIZE_MAX;
	if (is_same)
		return;

	document_clear(document);
	if (output.count == 0)
		document_add(document, STYLE_FAINT, "%s", _("The command has printed nothing."));
	document_add(
		document, STYLE_FAINT, "%s",
		_("It writes to a pipe, so it may hold lines back until it flushes or exits."));
	for (const char *next = text_string(&output), *end = next + output.count; next < end;) {
		const char *line_end = memchr(next, '\n', (size_t)(end - next)) ?: end;
		add_output_line(document, next, line_end);
		next = line_end + 1;
	}
}

static void deinit_output(struct page *page)
{
	text_deinit(&((struct output_page *)page)->shown);
}

struct view *output_page_create(void)
{
	struct page *page =
		page_create(sizeof(struct output_page), _("The command's output"), ACTION_OUTPUT);
	page->update = update_output;
	page->deinit = deinit_output;
	return &page->view;
}

struct view *error_page_create(const struct error *err)
{
	struct page *page = page_create(sizeof(*page), _("Error"), ACTION_BACK);
	document_add_error(&page->document, STYLE_ERROR, err);
	return &page->view;
}
