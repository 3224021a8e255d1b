/* Draws the line browser's rows: source lines or instructions, with their heat and marks. */
#include <inttypes.h>

#include "base/memory.h"
#include "browser_view/browser_view_state.h"
#include "widgets/figures.h"

enum {
	RATE_COLUMNS = 14,
	SURVEYED_LINES = 1000,
	ROOMY_TEXT_COLUMNS = 90,  /* with fewer, indents of a whole tab are drawn half as deep */
	ADDRESS_MIN_COLUMNS = 70, /* left over, for the assembly to show whole addresses too */
};

struct layout {
	bool has_heat;
	uint64_t whole; /* the weight that is 100% */
	int relative_width, number_width, address_width;
	int arrows_width, count_width;
	bool halves_indents, has_doubts;
	const struct probe_report *counts; /* or NULL */
	const struct path_report *path;	   /* to mark, or NULL */
};

static int digit_count(uint64_t number, unsigned base)
{
	int digits = 1;
	for (; number >= base; number /= base)
		digits++;
	return digits;
}

bool browser_view_row_is_marked(const struct browser_view *view, size_t row)
{
	enum spot_kind kind = browser_view_spot_at(view, row).kind;
	if (view->shows_assembly && view->assembly->rows.items[row].kind != ASSEMBLY_INSTRUCTION)
		return false;
	return kind == SPOT_LINE || (kind && view->page->lines_problem);
}

/* For want of its source, a line is told by where its code is and what it inlines. */
static void append_stand_in(struct text *text, const struct source_line *line)
{
	if (!line->listed)
		return;
	if (line->listed->sites.count)
		browser_view_append_site(text, &line->listed->sites.items[0]);
	vector_for_each (call, &line->listed->inlined_calls)
		text_printf(text, "%s%s()", text->count ? "  " : "", call->name);
}

void browser_view_row_text(const struct browser_view *view, size_t index, struct text *text)
{
	if (!view->shows_assembly) {
		const struct source_line *line = &view->page->lines.items[index];
		if (line->text)
			text_append(text, line->text);
		else
			append_stand_in(text, line);
		return;
	}
	assembly_row_append_text(view->page, &view->assembly->rows.items[index], text);
}

static void draw_text(struct pen *pen, const struct browser_view *view, style look,
		      const char *text)
{
	text += text_fitting_bytes(text, view->scrolled_columns);
	for (const char *match; view->search && (match = strcasestr(text, view->search));) {
		AUTO_FREE char *before = xstrndup(text, match - text);
		AUTO_FREE char *found = xstrndup(match, strlen(view->search));
		if (text_width(before) + text_width(found) >= pen_room(pen))
			break;
		pen_write(pen, look, before);
		pen_write(pen, STYLE_MATCH, found);
		text = match + strlen(found);
	}
	pen_write(pen, look, text);
}

static void draw_share(struct pen *pen, struct amount amount, uint64_t whole)
{
	if (amount.count)
		pen_percent(pen, percent_of(amount.weight, whole));
	else
		pen->x += PERCENT_WIDTH;
	pen->x++;
}

static void draw_heat(struct pen *pen, struct browser_view *view, const struct layout *layout,
		      size_t row)
{
	const struct sheet *sheet = browser_view_sheet(view);
	if (layout->has_heat) {
		struct heat heat =
			row < sheet->heat.count ? sheet->heat.items[row] : (struct heat){0};
		draw_share(pen, heat.self, layout->whole);
		draw_share(pen, heat.total, layout->whole);
	}
}

/* Returns the probe that is set there, or NULL. */
static const struct probe_report *draw_mark(struct pen *pen, const struct browser_view *view,
					    size_t row)
{
	bool is_heading = view->shows_assembly &&
			  view->assembly->rows.items[row].kind != ASSEMBLY_INSTRUCTION;
	struct probe_spot spot =
		is_heading ? (struct probe_spot){0} : browser_view_spot_at(view, row);
	const struct probe_report *probe = browser_view_spot_probe(view->view.app, spot);
	const struct listing_line *listed = spot_listed_line(&spot);
	if (probe)
		pen_glyph(pen, STYLE_ACCENT, GLYPH_DISC);
	else if (browser_view_row_is_marked(view, row))
		pen_glyph(pen, STYLE_GOOD, GLYPH_RING);
	else if (spot.kind)
		pen_glyph(pen, STYLE_FAINT, GLYPH_DOT);
	else
		pen->x++;
	pen_write(pen, STYLE_WARM, listed && listed->doubt ? "?" : " ");
	return probe;
}

/* At the right of the row, which it shortens. The probe may be NULL. */
static void draw_rate(struct pen *pen, const struct probe_report *probe)
{
	if (!probe)
		return;
	struct pen right =
		pen_at(pen->canvas, MAX(pen->x, pen->canvas.width - RATE_COLUMNS), pen->y);
	pen->canvas.width = right.x - 1;
	pen_probe_rate(&right, probe);
}

/* At the right of the room that is left. Returns whether the origin is on the line. */
static bool draw_path_step(struct pen *pen, const struct browser_view *view,
			   const struct path_report *path, uint32_t line)
{
	AUTO_TEXT struct text step = {0};
	bool is_origin = browser_view_describe_step(view, path, line, &step);
	if (step.count) {
		int width = MAX(text_width(step.items), RATE_COLUMNS);
		struct pen right =
			pen_at(pen->canvas, MAX(pen->x, pen->canvas.width - width), pen->y);
		pen->canvas.width = right.x - 1;
		pen_write(&right, is_origin ? STYLE_HOT : STYLE_ACCENT, step.items);
	}
	return is_origin;
}

static void draw_line(struct pen *pen, struct browser_view *view, const struct layout *layout,
		      size_t row)
{
	const struct source_line *line = &view->page->lines.items[row];
	uint32_t declared = view->page->declared_line;
	bool is_marked = source_line_is_marked(line);
	draw_heat(pen, view, layout, row);
	bool never_ran =
		layout->counts &&
		browser_view_draw_count(pen, layout->counts, layout->count_width, line->number);
	pen->x += layout->counts != NULL;
	const struct probe_report *probe = draw_mark(pen, view, row);
	if (layout->relative_width && is_marked && line->number >= declared)
		pen_printf(pen, STYLE_GOOD, "%*u ", layout->relative_width,
			   line->number - declared);
	else if (layout->relative_width)
		pen->x += layout->relative_width + 1;
	pen_printf(pen, STYLE_FAINT, "%*u  ", layout->number_width, line->number);

	draw_rate(pen, probe);
	bool is_origin = layout->path && draw_path_step(pen, view, layout->path, line->number);
	AUTO_TEXT struct text text = {0};
	browser_view_row_text(view, row, &text);
	const char *shown = text_string(&text);
	if (layout->halves_indents)
		shown += strspn(shown, " ") / 2;
	draw_text(pen, view,
		  is_origin		     ? STYLE_HOT
		  : line->text && !never_ran ? STYLE_PLAIN
					     : STYLE_FAINT,
		  shown);
}

static style instruction_style(const struct assembly_row *row)
{
	if (row->kind == ASSEMBLY_PIECE)
		return STYLE_HEADING;
	if (row->kind == ASSEMBLY_LINE)
		return row->text ? STYLE_INLINED : STYLE_KERNEL;
	if (row->is_patched)
		return STYLE_MODULE;
	if (row->instruction.kind == INSTRUCTION_CALL ||
	    row->instruction.kind == INSTRUCTION_RETURN)
		return STYLE_PLAIN | STYLE_BOLD;
	return row->instruction.kind == INSTRUCTION_NOP || !row->instruction.mnemonic[0]
		       ? STYLE_FAINT
		       : STYLE_PLAIN;
}

static void draw_instruction(struct pen *pen, struct browser_view *view,
			     const struct layout *layout, size_t index)
{
	const struct assembly_row *row = &view->assembly->rows.items[index];
	draw_heat(pen, view, layout, index);
	const struct probe_report *probe = draw_mark(pen, view, index);
	browser_view_draw_arrows(pen, view, index);
	draw_rate(pen, probe);
	if (row->kind == ASSEMBLY_INSTRUCTION) {
		char offset[24];
		snprintf(offset, sizeof(offset), "+%#" PRIx64,
			 row->instruction.address - row->symbol_start);
		if (layout->address_width)
			pen_printf(pen, STYLE_FAINT, "%*" PRIx64 " ", layout->address_width,
				   row->instruction.address);
		pen_column(pen, layout->number_width, ALIGN_RIGHT,
			   row->is_jump_target ? STYLE_HEADING : STYLE_FAINT, offset);
		pen_write(pen, STYLE_HEADING, row->is_jump_target ? ": " : "  ");
	}
	AUTO_TEXT struct text text = {0};
	browser_view_row_text(view, index, &text);
	draw_text(pen, view, instruction_style(row), text_string(&text));
}

/* Is the body indented by whole tabs? Comments and labels may stand a little off. */
static bool has_deep_indents(const struct browser_page *page)
{
	size_t shallow = 0, deep = 0;
	for (size_t i = 0; i < MIN(page->lines.count, SURVEYED_LINES); i++) {
		const struct source_line *line = &page->lines.items[i];
		size_t indent = line->text && line->has_code ? strspn(line->text, " ") : 0;
		deep += indent >= SOURCE_TAB_COLUMNS;
		shallow += indent > 1 && indent < SOURCE_TAB_COLUMNS;
	}
	return deep && !shallow;
}

static struct layout measure(struct browser_view *view, int width)
{
	const struct snapshot *snapshot = app_snapshot(view->view.app);
	const struct browser_page *page = view->page;
	struct layout layout = {.has_heat = snapshot != NULL};
	if (snapshot) {
		layout.whole = view->has_local_shares ? view->total.weight
						      : snapshot_totals(snapshot)->whole.weight;
		width -= 2 * (PERCENT_WIDTH + 1);
	}
	if (view->shows_assembly) {
		const struct assembly *assembly = view->assembly;
		uint64_t highest = assembly->rows.items[vector_last(&assembly->by_address)]
					   .instruction.address;
		int digits = digit_count(highest, 16);
		layout.number_width = (int)strlen("+0xffff");
		layout.arrows_width = browser_view_arrows_width(view);
		layout.address_width =
			width - digits - layout.arrows_width >= ADDRESS_MIN_COLUMNS ? digits : 0;
		return layout;
	}
	uint32_t last = vector_last(&page->lines).number;
	layout.number_width = MAX(digit_count(last, 10), text_width(_("Line")));
	if (page->declared_line && !page->lines_problem)
		layout.relative_width = digit_count(last - MIN(page->declared_line, last), 10);
	layout.counts = browser_view_counts(view);
	layout.count_width = layout.counts ? browser_view_counts_width(layout.counts) : 0;
	for (size_t i = 0; i < MIN(page->lines.count, SURVEYED_LINES); i++)
		layout.has_doubts |=
			page->lines.items[i].listed && page->lines.items[i].listed->doubt;
	layout.path = browser_view_marked_path(view);
	layout.halves_indents = width < ROOMY_TEXT_COLUMNS && has_deep_indents(page);
	return layout;
}

static void draw_headings(struct pen *pen, const struct browser_view *view,
			  const struct layout *layout)
{
	if (layout->has_heat) {
		pen_column(pen, PERCENT_WIDTH, ALIGN_RIGHT, STYLE_HEADING, _("Self"));
		pen_column(pen, PERCENT_WIDTH + 1, ALIGN_RIGHT, STYLE_HEADING, _("Total"));
		pen->x++;
	}
	if (layout->counts) {
		pen_column(pen, layout->count_width, ALIGN_RIGHT, STYLE_HEADING, _("Runs"));
		pen->x++;
	}
	int before = layout->relative_width + layout->address_width;
	pen->x += 2 + layout->arrows_width + before + (before > 0);
	pen_column(pen, layout->number_width, ALIGN_RIGHT, STYLE_HEADING,
		   view->shows_assembly ? _("Offset") : _("Line"));
	pen->x += 2;
	if (layout->has_heat && view->has_local_shares)
		pen_printf(pen, STYLE_ACCENT, "%s  ", _("shares of this function"));
	if (layout->counts)
		browser_view_draw_counts_state(pen, layout->counts);
	if (view->search)
		pen_printf(pen, STYLE_ACCENT, "/%s", view->search);
	else if (layout->has_doubts)
		pen_write(pen, STYLE_FAINT, _("?: may not fire just when the line runs"));
}

static bool is_pointed_at(const struct browser_view *view, size_t row)
{
	const struct page_point *point = &view->page->point;
	if (!view->shows_assembly)
		return point->line && view->page->lines.items[row].number == point->line;
	return point->is_instruction && assembly_row_at(view->assembly, point->address) == row;
}

void browser_view_draw_rows(struct browser_view *view, struct canvas canvas)
{
	struct list *list = &browser_view_sheet(view)->list;
	size_t count = browser_view_row_count(view);
	struct layout layout = measure(view, canvas.width - 1);
	struct pen pen = pen_at(canvas, 1, 0);
	draw_headings(&pen, view, &layout);

	canvas = canvas_below(canvas, 1);
	list_fit(list, count, canvas.height);
	for (int y = 0; y < canvas.height && list->top + (size_t)y < count; y++) {
		size_t row = list->top + (size_t)y;
		pen = pen_at(canvas, 0, y);
		pen_write(&pen, STYLE_HOT,
			  is_pointed_at(view, row) ? theme_glyph(GLYPH_CURSOR) : " ");
		if (view->shows_assembly)
			draw_instruction(&pen, view, &layout, row);
		else
			draw_line(&pen, view, &layout, row);
		if (row == list->cursor && view->is_in_pane)
			canvas_restyle(canvas_part(canvas, 0, y, canvas.width, 1),
				       STYLE_ACCENT | STYLE_UNDERLINE);
		else if (row == list->cursor)
			canvas_select_row(canvas, y);
	}
}
