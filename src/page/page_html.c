/* Writes the page's frame, which the script fills. All of its words are here, to be translated. */
#include "base/memory.h"
#include "page/markup.h"
#include "page/page_parts.h"
#include "profile/units.h"

enum { ROWS_WITHOUT_SCRIPT = 100 };

#define EMBED(file) ".incbin \"src/page/script/" file "\"\n"
__asm__(".pushsection .rodata\n"
	"page_style:\n" EMBED("page.css") ".byte 0\n"
					  "page_script:\n" EMBED("profile.js") EMBED("view.js")
						  EMBED("flame.js") EMBED("tables.js")
							  EMBED("controls.js") ".byte 0\n"
									       ".popsection");
__attribute__((visibility("hidden"))) extern const char page_style[], page_script[];

static void append_head(struct text *html, const char *title)
{
	text_append(html, "<!DOCTYPE html>\n<html");
	/* TRANSLATORS: the code of the translation's language, for a saved page. */
	markup_attribute(html, "lang", _("en"));
	text_append(html,
		    "><head><meta charset=\"utf-8\">\n"
		    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		    "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
		    "<meta name=\"viewport\" content=\"width=device-width\">\n"
		    "<meta name=\"generator\" content=\"" PACKAGE_STRING "\">\n");
	markup_element(html, "title", title);
	text_printf(html, "\n<style>\n%s</style></head>\n<body", page_style);
	markup_attribute(html, "data-all", _("all"));
	markup_attribute(html, "data-inlined", _("inlined"));
	markup_attribute(html, "data-matched", _("matched:"));
	markup_attribute(html, "data-samples", _("samples"));
	text_append(html, ">\n");
}

static void append_event_option(struct text *html, const struct page_event *event)
{
	const struct snapshot_totals *totals = snapshot_totals(event->now.snapshot);
	const struct profile_event *about = &totals->events[totals->event];
	AUTO_FREE char *summary = page_summary(event->now.snapshot);
	text_append(html, "<option");
	markup_attribute(html, "data-summary", summary);
	if (event->before.snapshot) {
		AUTO_FREE char *before = page_summary(event->before.snapshot);
		AUTO_FREE char *line = xasprintf(_("Baseline: %s"), before);
		markup_attribute(html, "data-baseline", line);
		if (event->by_time.by != COMPARE_BY_SHARE)
			text_printf(html, " data-growth=\"%.9g\"",
				    event->by_time.now / event->by_time.before);
	}
	if (event_has_unit(about))
		markup_attribute(html, "data-unit", about->period_is_ns ? "ns" : about->unit);
	else if (totals->whole.weight && totals->whole.weight != totals->whole.count)
		markup_attribute(html, "data-unit", about->name);
	text_append(html, ">");
	markup_append(html, about->name);
	text_append(html, "</option>");
}

static void append_switch(struct text *html, const char *id, const char *label, bool is_on)
{
	text_printf(
		html,
		"<label id=\"%s-switch\"><input type=\"checkbox\" id=\"%s\" autocomplete=\"off\"%s> ",
		id, id, is_on ? " checked" : "");
	markup_append(html, label);
	text_append(html, "</label>\n");
}

static void append_tab(struct text *html, const char *panel, const char *label)
{
	AUTO_FREE char *tag = xasprintf("button role=\"tab\" aria-controls=\"%s\"", panel);
	markup_element(html, tag, label);
}

static void append_header(struct text *html, const struct page_model *model,
			  const struct page_request *request, bool has_source, bool has_probes)
{
	AUTO_FREE char *summary = page_summary(model->events.items[0].now.snapshot);
	text_append(html, "<header>");
	markup_element(html, "h1", request->title);
	markup_element(html, "p id=\"summary\"", summary);
	text_append(html, "<p id=\"baseline\"></p></header>\n<nav hidden><span role=\"tablist\">");
	append_tab(html, "flame", _("Flame graph"));
	append_tab(html, "functions", _("Functions"));
	append_tab(html, "threads", _("Threads"));
	if (has_source)
		append_tab(html, "source", _("Source"));
	if (has_probes)
		append_tab(html, "probes", _("Probes"));
	text_append(html, "</span>\n<select id=\"event\" autocomplete=\"off\"");
	markup_attribute(html, "aria-label", _("Event"));
	text_append(html, ">");
	vector_for_each (event, &model->events)
		append_event_option(html, event);
	text_append(html, "</select>\n<input type=\"search\" id=\"search\" autocomplete=\"off\"");
	markup_attribute(html, "placeholder", _("Search"));
	markup_attribute(html, "aria-label", _("Search"));
	text_append(html, "><output id=\"matched\"></output>\n");
	append_switch(html, "invert", _("Invert"), false);
	append_switch(html, "compare", _("Compare"), true);
	append_switch(html, "by-share", _("By share"), request->compare == COMPARE_BY_SHARE);
	append_switch(html, "dark", _("Dark"), false);
	text_append(html, "<button id=\"thread\" hidden></button></nav>\n");
}

static void append_sort_heading(struct text *html, const char *order, const char *label)
{
	text_printf(html, "<th class=\"%s\">", order);
	AUTO_FREE char *tag = xasprintf("button data-order=\"%s\"", order);
	markup_element(html, tag, label);
}

/* The first rows are there even if the script does not run. */
static void append_functions(struct text *html, const struct snapshot *snapshot)
{
	text_append(html, "<section id=\"functions\" role=\"tabpanel\"><div><table><thead><tr>");
	append_sort_heading(html, "self", _("Self"));
	append_sort_heading(html, "total", _("Total"));
	append_sort_heading(html, "change", _("Change of Self"));
	markup_element(html, "th class=\"name\"", _("Object"));
	markup_element(html, "th class=\"name\"", _("Function"));
	text_append(html, "<tbody id=\"function-rows\">\n");
	struct snapshot_rows rows = snapshot_functions(snapshot);
	for (size_t i = 0; i < MIN(rows.count, ROWS_WITHOUT_SCRIPT); i++) {
		const struct snapshot_row *row = rows.by_self[i];
		text_printf(html, "<tr><td>%.2f%%<td>%.2f%%<td class=\"change\">",
			    100 * snapshot_share(snapshot, row->self),
			    100 * snapshot_share(snapshot, row->total));
		markup_element(html, "td class=\"name\"", row->object->name);
		markup_element(html, "td class=\"name\"", row->function->name);
		text_append(html, "\n");
	}
	text_append(html, "</table>");
	markup_element(html, "button id=\"more-functions\" hidden", _("Show more"));
	text_append(html,
		    "</div>\n<aside hidden><h2 id=\"chosen\"></h2><p id=\"chosen-facts\"></p>");
	markup_element(html, "button id=\"to-source\"", _("Source"));
	markup_element(html, "h3", _("Callers"));
	text_append(html, "<table><tbody id=\"callers\"></table>");
	markup_element(html, "h3", _("Callees"));
	text_append(html, "<table><tbody id=\"callees\"></table></aside></section>\n");
}

static void append_threads(struct text *html)
{
	text_append(html, "<section id=\"threads\" role=\"tabpanel\" hidden><table><thead><tr>");
	markup_element(html, "th", _("Total"));
	text_append(html, "<th>");
	markup_element(html, "th class=\"name\"", _("Thread"));
	text_append(html, "<tbody id=\"thread-rows\"></table>");
	markup_element(html, "button id=\"more-threads\" hidden", _("Show more"));
	text_append(html, "</section>\n");
}

static void append_panel(struct text *html, const char *id, const struct text *contents)
{
	if (contents->count)
		text_printf(html,
			    "<section id=\"%s\" role=\"tabpanel\" tabindex=\"0\">%s</section>\n",
			    id, contents->items);
}

void page_write_html(const struct page_request *request, struct text *html)
{
	CLEANUP(page_model_deinit) struct page_model model;
	page_model_init(&model, request, true);
	AUTO_TEXT struct text sources = {0};
	AUTO_TEXT struct text probes = {0};
	if (request->sources)
		page_append_sources(&sources, &model, request->sources);
	page_append_probes(&probes, profile_probe_reports(request->profile));

	append_head(html, request->title);
	append_header(html, &model, request, sources.count, probes.count);
	text_append(html, "<main><section id=\"flame\" role=\"tabpanel\" hidden>"
			  "<div id=\"frames\" role=\"tree\" tabindex=\"0\"");
	markup_attribute(html, "aria-label", _("Flame graph"));
	text_append(html, "></div></section>\n");
	append_functions(html, model.events.items[0].now.snapshot);
	append_threads(html);
	append_panel(html, "source", &sources);
	append_panel(html, "probes", &probes);
	text_append(html, "</main>\n<footer hidden><p id=\"status\" aria-live=\"polite\"></p>");
	markup_element(
		html, "p class=\"faint\"",
		_("1-5 tabs · arrows move · Enter zooms or opens · Esc goes back · / search · "
		  "i invert · c compare · s by share · e next event · d dark"));
	text_append(html, "</footer>\n");
	page_append_data(html, &model);
	text_printf(html, "<script>\n\"use strict\";\n%s</script></body></html>\n", page_script);
}
