/* Counts how often each line of the page runs, and draws that as a column. */
#include "base/memory.h"
#include "browser_view/browser_view_state.h"
#include "probe/count_plan.h"
#include "widgets/figures.h"

const struct probe_report *browser_view_counts(const struct browser_view *view)
{
	const struct browser_page *page = view->page;
	struct probe_key key;
	if (!page->listing || !page->function || !count_plan_key(page->listing, &key))
		return NULL;
	AUTO_FREE char *label =
		probe_point_format(&(struct probe_point){.name = (char *)page->name});
	vector_for_each (report, probe_panel_reports(probe_panel_of(view->view.app))) {
		bool is_saved_alike =
			report->state == PROBE_SAVED && report->key.counts_lines &&
			report->key.line == key.line && string_equal(report->label, label) &&
			string_equal(report->object_name, object_identity(page->object)->name);
		if (is_saved_alike || probe_key_equal(report->key, key))
			return report;
	}
	return NULL;
}

void browser_view_toggle_counts(struct browser_view *view)
{
	struct app *app = view->view.app;
	struct probe_panel *panel = probe_panel_of(app);
	const struct probe_report *report = browser_view_counts(view);
	if (!view->page->listing || !view->page->function)
		app_say(app, _("Only a function with debug data has lines to count."));
	else if (report && report->state != PROBE_SAVED)
		probe_panel_remove(panel, report->key);
	else if (probe_panel_check(panel, view->page->object))
		vector_push(&browser_view_service(app)->plans, count_plan_request(view->page));
}

static char *spell_count(const struct line_count *line)
{
	return xasprintf("%s%s", count_quality_sign(line->quality), figure_count(line->count).text);
}

int browser_view_counts_width(const struct probe_report *counts)
{
	enum { LEAST_WIDTH = 7 };
	int width = MAX(LEAST_WIDTH, text_width(_("Runs")));
	vector_for_each (line, &counts->tally.lines) {
		AUTO_FREE char *text = spell_count(line);
		width = MAX(width, text_width(text));
	}
	return width;
}

bool browser_view_draw_count(struct pen *pen, const struct probe_report *counts, int width,
			     uint32_t number)
{
	vector_for_each (line, &counts->tally.lines) {
		if (line->number != number)
			continue;
		AUTO_FREE char *text = spell_count(line);
		style look = line->quality != COUNT_EXACT ? STYLE_WARM
			     : line->count		  ? STYLE_ACCENT
							  : STYLE_FAINT;
		pen_column(pen, width, ALIGN_RIGHT, look, text);
		return !line->count && line->quality != COUNT_AT_LEAST && counts->tally.hits;
	}
	pen->x += width;
	return false;
}

void browser_view_draw_counts_state(struct pen *pen, const struct probe_report *counts)
{
	uint64_t lost = counts->coverage.lost_hits;
	pen_probe_rate(pen, counts);
	pen->x += 2;
	if (lost)
		pen_printf(pen, STYLE_WARNING, PLURAL("%s hit lost  ", "%s hits lost  ", lost),
			   figure_count(lost).text);
}
