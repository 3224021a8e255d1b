/* Lists the probes above the details of the selected one. */
#include "views/probes.h"

#include "app/probe_keys.h"
#include "base/memory.h"
#include "browser_view/path_view.h"
#include "views/probe_details.h"
#include "widgets/figures.h"
#include "widgets/list.h"

enum { HITS_WIDTH = 13, RATE_WIDTH = 18, SITES_WIDTH = 9, OBJECT_MAX_WIDTH = 18 };

struct probes_view {
	struct view view;
	struct probe_panel *panel;
	struct list list;
	struct document details;
	size_t seen_count;
};

static const struct probe_report *selected_report(const struct probes_view *probes)
{
	const probe_report_list *reports = probe_panel_reports(probes->panel);
	return probes->list.cursor < reports->count ? &reports->items[probes->list.cursor] : NULL;
}

static int object_width(const struct pen *pen)
{
	return MIN(OBJECT_MAX_WIDTH, pen->canvas.width / 6);
}

static void draw_heading(struct pen pen)
{
	pen_column(&pen, HITS_WIDTH, ALIGN_RIGHT, STYLE_HEADING, _("Hits"));
	pen_write(&pen, STYLE_HEADING, "  ");
	pen_column(&pen, RATE_WIDTH, ALIGN_LEFT, STYLE_HEADING, _("Rate"));
	pen_column(&pen, SITES_WIDTH, ALIGN_LEFT, STYLE_HEADING, _("Sites"));
	pen_column(&pen, object_width(&pen), ALIGN_LEFT, STYLE_HEADING, _("Object"));
	pen_write(&pen, STYLE_HEADING, " ");
	pen_column(&pen, pen_room(&pen), ALIGN_LEFT, STYLE_HEADING, _("Probe"));
}

static void draw_row(struct pen pen, const struct probe_report *report)
{
	pen_column(&pen, HITS_WIDTH, ALIGN_RIGHT, STYLE_PLAIN,
		   figure_count(report->tally.hits).text);
	struct pen rate =
		pen_at(canvas_part(pen.canvas, pen.x + 2, pen.y, RATE_WIDTH - 1, 1), 0, 0);
	pen_probe_rate(&rate, report);
	pen.x += 2 + RATE_WIDTH;

	bool is_short =
		report->state != PROBE_SETTING && report->site_count < report->wanted_site_count;
	AUTO_FREE char *sites =
		is_short ? xasprintf("%zu/%zu", report->site_count, report->wanted_site_count)
			 : xasprintf("%zu", report->wanted_site_count);
	pen_column(&pen, SITES_WIDTH, ALIGN_LEFT, is_short ? STYLE_WARNING : STYLE_PLAIN, sites);
	pen_column(&pen, object_width(&pen), ALIGN_LEFT, STYLE_FAINT, report->object_name);
	pen_printf(&pen, STYLE_PLAIN, " %s", report->label);
	if (report->key.is_timed)
		pen_printf(&pen, STYLE_FAINT, " %s",
			   report->key.is_path ? _("(path)") : _("(timed)"));
	if (report->key.counts_lines)
		pen_printf(&pen, STYLE_FAINT, " %s", _("(lines)"));
	if (report->condition)
		pen_printf(&pen, STYLE_ACCENT, " if %s", report->condition);
}

static void draw_empty(struct canvas canvas)
{
	AUTO_FREE char *text = xasprintf(
		_("No probe is set. On a function's row, %s probes its entry, %s times it and %s shows why it fails. "
		  "In its source (%s), %s probes a line. Here, %s takes any probe that you type."),
		action_key_name(ACTION_PROBE).text, action_key_name(ACTION_TIME).text,
		action_key_name(ACTION_PATH).text, action_key_name(ACTION_SOURCE).text,
		action_key_name(ACTION_PROBE).text, action_key_name(ACTION_ADD_PROBE).text);
	draw_notice(canvas, STYLE_PLAIN, text);
}

static void draw_probes(struct view *view, struct canvas canvas)
{
	struct probes_view *probes = (struct probes_view *)view;
	const probe_report_list *reports = probe_panel_reports(probe_panel_of(view->app));
	if (reports->count > probes->seen_count)
		probes->list.cursor = reports->count - 1;
	probes->seen_count = reports->count;
	if (!reports->count) {
		draw_empty(canvas);
		return;
	}

	int height = MIN((int)reports->count, MAX(1, canvas.height / 3));
	list_fit(&probes->list, reports->count, height);
	draw_heading(pen_at(canvas, 0, 0));
	for (int y = 0; y < height && probes->list.top + y < reports->count; y++) {
		draw_row(pen_at(canvas, 0, 1 + y), &reports->items[probes->list.top + y]);
		if (probes->list.top + y == probes->list.cursor)
			canvas_select_row(canvas, 1 + y);
	}
	struct pen rule = pen_at(canvas, 0, 1 + height);
	pen_repeat(&rule, STYLE_FAINT, theme_glyph(GLYPH_HORIZONTAL), canvas.width);

	document_clear(&probes->details);
	probe_details_write(&probes->details, selected_report(probes), canvas.width);
	document_draw(&probes->details, canvas_below(canvas, 2 + height));
}

static bool act_on_probes(struct view *view, enum action action)
{
	struct probes_view *probes = (struct probes_view *)view;
	const struct probe_report *report = selected_report(probes);
	if (probe_keys_act(view->app, report, action)) {
		probes->seen_count = probe_panel_reports(probes->panel)->count;
		return true;
	}
	if (!report)
		return false;
	if (action == ACTION_ENTER && report->key.is_path) {
		path_view_open(view->app, report->key);
		return true;
	}
	size_t count = probe_panel_reports(probes->panel)->count;
	if (count == 1 || action == ACTION_PAGE_UP || action == ACTION_PAGE_DOWN)
		return document_scroll(&probes->details, action);
	if (!list_move(&probes->list, count, action))
		return false;
	probes->details.top = 0;
	return true;
}

static void click_probes(struct view *view, UNUSED int x, int y)
{
	struct probes_view *probes = (struct probes_view *)view;
	if (y >= 1 && y <= probes->list.height)
		list_click(&probes->list, probe_panel_reports(probes->panel)->count, y - 1);
}

static void hint_probes(struct view *view, struct hints *hints)
{
	struct probes_view *probes = (struct probes_view *)view;
	const struct probe_report *report = selected_report(probes);
	if (report && report->key.is_path)
		hints_add(hints, ACTION_ENTER, _("paths"));
	if (report && !document_is_at_end(&probes->details))
		hints_add(hints, ACTION_PAGE_DOWN, _("more"));
	probe_keys_hint(report, hints);
	if (!report || report->state != PROBE_SAVED)
		hints_add(hints, ACTION_ADD_PROBE, NULL);
}

static void destroy_probes(struct view *view)
{
	document_deinit(&((struct probes_view *)view)->details);
	free(view);
}

struct view *probes_view_create(struct app *app)
{
	static const struct view_ops ops = {
		.keys = KEYS_PROBES,
		.destroy = destroy_probes,
		.draw = draw_probes,
		.act = act_on_probes,
		.click = click_probes,
		.hints = hint_probes,
	};
	struct probes_view *probes = xcalloc(1, sizeof(*probes));
	probes->view = (struct view){&ops, app};
	probes->panel = probe_panel_of(app);
	return &probes->view;
}
