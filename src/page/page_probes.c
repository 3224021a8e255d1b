/* Writes what the profile's probes found, as plain tables. */
#include <inttypes.h>

#include "base/memory.h"
#include "page/markup.h"
#include "page/page_parts.h"
#include "profile/units.h"

PRINTF_LIKE(3)
static void append_element(struct text *html, const char *tag, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	markup_element(html, tag, text);
}

static void append_bar_row(struct text *html, const char *label, uint64_t count, uint64_t most,
			   bool is_bound)
{
	text_append(html, "<tr>");
	markup_element(html, "td", label);
	text_printf(html, "<td>%" PRIu64 "%s<td class=\"bar\"><div style=\"width:%.1f%%\"></div>\n",
		    count, is_bound ? "+" : "",
		    100 * (double)MIN(count, most) / (double)MAX(most, 1));
}

static void append_coverage(struct text *html, const struct probe_report *report)
{
	const struct coverage_report *coverage = &report->coverage;
	if (coverage->rested_ns)
		append_element(
			html, "p class=\"warning\"",
			_("It fired too often, and was on for %.0f%% of the time: these figures are of a sample."),
			coverage_armed_percent(coverage));
	if (coverage->lost_hits)
		append_element(html, "p class=\"warning\"", _("Hits lost while it was on: %ju"),
			       (uintmax_t)coverage->lost_hits);
	vector_for_each (problem, &report->problems)
		markup_element(html, "p class=\"warning\"", *problem);
}

static void append_timing(struct text *html, const struct timing_report *timing)
{
	append_element(html, "p", _("Total %s, median %s, p90 %s, p99 %s, longest %s"),
		       time_format(timing->total_ns).text, time_format(timing->p50_ns).text,
		       time_format(timing->p90_ns).text, time_format(timing->p99_ns).text,
		       time_format(timing->max_ns).text);
	unsigned first, last;
	uint64_t most = timing_report_range(timing, &first, &last);
	text_append(html, "<table>");
	for (unsigned octave = first; most && octave <= last; octave++) {
		AUTO_FREE char *label = xasprintf("≥ %s", time_format(UINT64_C(1) << octave).text);
		append_bar_row(html, label, timing->octaves[octave], most, false);
	}
	text_append(html, "</table>\n");
}

static void append_value(struct text *html, const struct value_report *value, uint64_t hits)
{
	if (value->least && value->greatest)
		append_element(html, "h3", "%s: %s … %s", value->name, value->least,
			       value->greatest);
	else
		markup_element(html, "h3", value->name);
	text_append(html, "<table>");
	for (size_t i = 0; i < value->common_count; i++)
		append_bar_row(html, value->common[i].text, value->common[i].count, hits,
			       value->counts_are_lower_bounds);
	text_append(html, "</table>\n");
}

static void append_hits(struct text *html, const char *heading, const hit_report_list *hits,
			bool is_timed)
{
	if (hits->count)
		markup_element(html, "h3", heading);
	vector_for_each (hit, hits) {
		text_append(html, hit->stack.count ? "<details>" : "");
		append_element(html, hit->stack.count ? "summary" : "p class=\"hit\"",
			       "%s  %s %d  %s",
			       time_format(is_timed ? hit->duration_ns : hit->time_ns).text,
			       hit->thread_name ?: "", hit->tid, hit->values ?: "");
		vector_for_each (frame, &hit->stack)
			markup_element(html, "p", *frame);
		text_append(html, hit->stack.count ? "</details>\n" : "\n");
	}
}

static void append_path(struct text *html, const struct path_report *path)
{
	enum { MOST_LEVELS = 32 };
	append_element(
		html, "h3",
		PLURAL("%ju call went this way: %s", "%ju calls went this way: %s", path->count),
		(uintmax_t)path->count, path->values ?: "");
	text_append(html, "<table class=\"source\">");
	size_t margin = path_report_margin(path);
	vector_for_each (step, &path->steps) {
		AUTO_FREE char *label = taken_step_label(step);
		const char *text = step->text ?: "";
		bool is_origin = (size_t)(step - path->steps.items) == path->origin;
		text_append(html, is_origin ? "<tr class=\"hot\" style=\"--heat:0.5\">" : "<tr>");
		markup_element(html, "td", is_origin ? _("origin") : "");
		append_element(html, "td", "%*s%s%s%s", 2 * (int)MIN(step->level, MOST_LEVELS), "",
			       label, step->kind == PATH_CALL && *text ? " = " : "  ",
			       text + (step->kind == PATH_LINE ? MIN(margin, strlen(text)) : 0));
	}
	text_append(html, "</table>\n");
}

void page_append_probes(struct text *html, const probe_report_list *reports)
{
	vector_for_each (report, reports) {
		const struct tally_report *tally = &report->tally;
		text_append(html, "<article>");
		append_element(html, "h2", "%s%s%s", report->label, report->condition ? " if " : "",
			       report->condition ?: "");
		append_element(html, "p class=\"faint\"",
			       PLURAL("%ju hit in %s", "%ju hits in %s", tally->hits),
			       (uintmax_t)tally->hits, report->object_name ?: "?");
		append_coverage(html, report);
		if (tally->timing.calls)
			append_timing(html, &tally->timing);
		vector_for_each (value, &tally->values)
			append_value(html, value, tally->hits);
		vector_for_each (path, &tally->paths)
			append_path(html, path);
		append_hits(html, _("Slowest calls"), &tally->slowest, true);
		append_hits(html, _("Latest hits"), &tally->latest, false);
		text_append(html, "</article>\n");
	}
}
