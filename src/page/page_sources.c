/* Lists the source of the hottest functions, with each line's heat. */
#include "base/memory.h"
#include "objects/source_file.h"
#include "page/markup.h"
#include "page/page_parts.h"
#include "snapshot/snapshot_internal.h"

enum {
	FUNCTIONS_BY_SELF = 20,
	FUNCTIONS_BY_TOTAL = 10,
	/* Each try takes a pass over all stacks, and may find no file. */
	FUNCTIONS_TRIED = 60,
	CONTEXT_LINES = 6,
	MAX_SOURCE_BYTES = 600 << 10,
};

/* A profile from anywhere may name any file, such as a key, and a page is made to be sent on. */
static bool is_named_as_source(const char *path)
{
	static const char suffixes[] =
		".c.h.cc.cpp.cxx.c++.hh.hpp.hxx.inc.inl.ipp.tcc.cu.m.mm.s.asm.rs.go.zig.d.swift.f."
		"f90.f95.adb.ads.pas.hs.ml.nim.py.pyx.java.kt.scala.js.mjs.cjs.ts.rb.lua.y.l.";
	const char *suffix = strrchr(path_basename(path), '.');
	AUTO_FREE char *wanted = xasprintf("%s.", suffix ?: "none");
	return strcasestr(suffixes, wanted);
}

struct listing {
	const struct snapshot *snapshot;
	const struct snapshot_row *row;
	const struct line_heat *lines; /* of one file, in order */
	size_t count;
};

/* Code can come from several files, through macros and includes: take the hottest. */
static void choose_file(struct listing *listing, const struct line_heat *lines, size_t count)
{
	uint64_t most = 0;
	for (size_t first = 0, end; first < count; first = end) {
		uint64_t sum = 0;
		for (end = first; end < count && string_equal(lines[end].file, lines[first].file);
		     end++)
			sum += page_value(listing->snapshot, lines[end].heat.total);
		size_t numbered = first + !lines[first].line;
		if (lines[first].file && numbered < end && sum > most) {
			most = sum;
			listing->lines = lines + numbered;
			listing->count = end - numbered;
		}
	}
}

static void append_share(struct text *html, const struct listing *listing, struct amount amount)
{
	double share = snapshot_share(listing->snapshot, amount);
	if (share > 0)
		text_printf(html, "<td>%.2f%%", 100 * share);
	else
		text_append(html, "<td>");
}

static void append_line(struct text *html, const struct listing *listing, uint32_t number,
			const char *code, struct heat heat)
{
	double of_function = snapshot_share(listing->snapshot, heat.total) /
			     snapshot_share(listing->snapshot, listing->row->total);
	if (of_function > 0)
		text_printf(html, "<tr class=\"hot\" style=\"--heat:%.2f\">", of_function);
	else
		text_append(html, "<tr>");
	append_share(html, listing, heat.self);
	append_share(html, listing, heat.total);
	text_printf(html, "<td>%u", number);
	markup_element(html, "td", code);
	text_append(html, "\n");
}

static void append_lines(struct text *html, const struct listing *listing,
			 const struct source_file *file)
{
	uint32_t next = 0;
	for (size_t i = 0; i < listing->count && html->count < MAX_SOURCE_BYTES; i++) {
		const struct line_heat *hot = &listing->lines[i];
		uint32_t from = hot->line > CONTEXT_LINES ? hot->line - CONTEXT_LINES : 1;
		uint32_t to = MIN(hot->line + CONTEXT_LINES, source_file_line_count(file));
		if (i + 1 < listing->count)
			to = MIN(to, hot[1].line - 1);
		if (next && from > next + CONTEXT_LINES)
			text_append(html, "<tr><td><td><td>⋮<td>\n");
		else if (next)
			from = next;
		for (next = from; next <= to; next++)
			append_line(html, listing, next, source_file_line(file, next),
				    next == hot->line ? hot->heat : (struct heat){0});
	}
}

static bool append_function(struct text *html, const struct page_model *model, size_t event,
			    const struct snapshot_row *row, const struct search_options *search)
{
	struct listing listing = {.snapshot = model->events.items[event].now.snapshot, .row = row};
	AUTO_FREE struct line_heat *lines = NULL;
	size_t count = heat_by_line(listing.snapshot, row->id, &lines);
	choose_file(&listing, lines, count);
	const struct u64_map_entry *label = u64_map_find(&model->label_of_function, row->id);
	if (!label || !listing.count || !is_named_as_source(listing.lines->file))
		return false;
	struct source_request request = {.object = row->function->object->handle,
					 .path = listing.lines->file,
					 .last_line = listing.lines[listing.count - 1].line};
	CLEANUP(source_file_close_at_exit) struct source_file *file = NULL;
	AUTO_ERROR struct error *err = source_file_open(search, &request, &file);
	if (err)
		return false;

	AUTO_FREE char *name = page_function_name(row->function);
	text_printf(html, "<article id=\"source-%zu-%ju\" data-event=\"%zu\" tabindex=\"-1\">",
		    event, (uintmax_t)label->value, event);
	markup_element(html, "h2", name);
	markup_element(html, "p class=\"faint\"", request.path);
	if (source_file_warning(file))
		markup_element(html, "p class=\"warning\"", source_file_warning(file));
	text_append(html, "<table class=\"source\"><tr>");
	markup_element(html, "th", _("Self"));
	markup_element(html, "th", _("Total"));
	text_append(html, "<th><th>\n");
	append_lines(html, &listing, file);
	text_append(html, "</table></article>\n");
	return true;
}

static void append_event(struct text *html, const struct page_model *model, size_t event,
			 const struct search_options *search)
{
	struct snapshot_rows rows = snapshot_functions(model->events.items[event].now.snapshot);
	struct u64_map tried = {0};
	for (int by_total = 0; by_total <= 1; by_total++) {
		size_t wanted = by_total ? FUNCTIONS_BY_TOTAL : FUNCTIONS_BY_SELF;
		size_t most_tried = tried.count + FUNCTIONS_TRIED;
		for (size_t i = 0; i < rows.count && wanted && tried.count < most_tried &&
				   html->count < MAX_SOURCE_BYTES;
		     i++) {
			const struct snapshot_row *row =
				(by_total ? rows.by_total : rows.by_self)[i];
			if (!by_total && amount_is_zero(row->self))
				break;
			if (!u64_map_insert(&tried, row->id)->value++)
				wanted -= append_function(html, model, event, row, search);
		}
	}
	u64_map_deinit(&tried);
}

static bool has_lines(const struct snapshot *snapshot)
{
	vector_for_each (line, &snapshot->lines)
		if (line->file && line->line)
			return true;
	return false;
}

void page_append_sources(struct text *html, const struct page_model *model,
			 const struct search_options *search)
{
	for (size_t event = 0; event < model->events.count; event++)
		if (has_lines(model->events.items[event].now.snapshot))
			append_event(html, model, event, search);
}
