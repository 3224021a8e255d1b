/* Lists a probe's groups of paths, each followed by its steps. */
#include "browser_view/path_view.h"

#include "app/probe_keys.h"
#include "base/memory.h"
#include "browser/probe_command.h"
#include "browser_view/browser_view_state.h"
#include "paths/path_plan.h"
#include "widgets/document.h"
#include "widgets/figures.h"

enum { HEADING_ROWS = 2 };

struct path_view {
	struct view view;
	struct probe_key key;
	struct list list;
	bool has_found_origin;
	uint32_t shown_depth; /* the old paths stay until the probe has been set anew */
};

/* A group's heading has no step. */
struct path_row {
	const struct path_report *path;
	const struct taken_step *step;
};

/* Once its code is gone, the view goes on to the same probe in a later build. */
static const struct probe_report *shown_report(struct path_view *paths)
{
	struct probe_panel *panel = probe_panel_of(paths->view.app);
	const struct probe_report *shown = probe_panel_find(panel, paths->key);
	vector_for_each (report, probe_panel_reports(panel))
		if (shown && shown->state == PROBE_GONE && report > shown && report->key.is_path &&
		    string_equal(report->label, shown->label) &&
		    string_equal(report->object_name, shown->object_name))
			shown = report;
	if (shown)
		paths->key = shown->key;
	return shown;
}

static size_t row_count(const struct probe_report *report)
{
	size_t count = 0;
	vector_for_each (path, &report->tally.paths)
		count += 1 + path->steps.count;
	return count;
}

static struct path_row row_at(const struct probe_report *report, size_t row)
{
	vector_for_each (path, &report->tally.paths) {
		if (row <= path->steps.count)
			return (struct path_row){path, row ? &path->steps.items[row - 1] : NULL};
		row -= 1 + path->steps.count;
	}
	return (struct path_row){0};
}

static const struct taken_step *origin_of(const struct path_report *path)
{
	return path->origin < path->steps.count ? &path->steps.items[path->origin] : NULL;
}

static void draw_group(struct pen *pen, const struct path_report *path)
{
	pen_printf(pen, STYLE_HEADING, PLURAL("%s call", "%s calls", path->count),
		   figure_count(path->count).text);
	pen_printf(pen, STYLE_BOLD, " %s", path->values);
	AUTO_FREE char *origin = origin_of(path) ? taken_step_label(origin_of(path)) : NULL;
	pen->x += 2;
	if (origin)
		pen_printf(pen, STYLE_HOT, _("origin: %s"), origin);
	if (path->lost_hits)
		pen_write(pen, STYLE_WARNING, _("incomplete: hits were lost"));
}

/* The widest label of the step's function, so that its lines stand under each other. */
static int label_width(struct path_row row)
{
	struct taken_step widest = *row.step;
	vector_for_each (step, &row.path->steps)
		if (step->level == widest.level && string_equal(step->function, widest.function))
			widest.relative_line = MAX(widest.relative_line, step->relative_line);
	AUTO_FREE char *label = taken_step_label(&widest);
	return text_width(label);
}

static void draw_step(struct pen *pen, struct path_row row)
{
	const struct taken_step *step = row.step;
	bool is_origin = step == origin_of(row.path);
	if (is_origin)
		pen_glyph(pen, STYLE_HOT, GLYPH_POINTER);
	pen->x += !is_origin + 1 + 2 * (int)step->level;
	AUTO_FREE char *label = taken_step_label(step);
	pen_write(pen,
		  is_origin		    ? STYLE_HOT
		  : step->kind == PATH_CALL ? STYLE_ACCENT
					    : STYLE_FAINT,
		  label);
	if (step->text && step->kind == PATH_CALL) {
		pen_printf(pen, STYLE_BOLD, " = %s", step->varies ? _("(various)") : step->text);
	} else if (step->text) {
		pen->x += label_width(row) - text_width(label) + 2;
		pen_write(pen, is_origin ? STYLE_HOT : STYLE_PLAIN,
			  step->text + MIN(path_report_margin(row.path), strspn(step->text, " ")));
	}
}

static void draw_heading(struct canvas canvas, const struct probe_report *report)
{
	struct pen pen = pen_at(canvas, 1, 0);
	pen_write(&pen, STYLE_BOLD, report->label);
	if (report->condition)
		pen_printf(&pen, STYLE_ACCENT, " if %s", report->condition);
	pen.x += 2;
	pen_printf(&pen, STYLE_PLAIN, PLURAL("%s call", "%s calls", report->tally.hits),
		   figure_count(report->tally.hits).text);
	pen.x += 2;
	pen_printf(&pen, STYLE_FAINT, _("depth %u"), report->depth);
	pen.x += 2;
	pen_probe_rate(&pen, report);
	pen = pen_at(canvas, 1, 1);
	if (report->tally.ungrouped_paths)
		pen_printf(&pen, STYLE_WARNING,
			   PLURAL("%s call went yet another way. ",
				  "%s calls went yet other ways. ", report->tally.ungrouped_paths),
			   figure_count(report->tally.ungrouped_paths).text);
	if (report->problems.count)
		pen_write(&pen, STYLE_WARNING, report->problems.items[0]);
}

static void draw_paths(struct view *view, struct canvas canvas)
{
	struct path_view *paths = (struct path_view *)view;
	const struct probe_report *report = shown_report(paths);
	if (!report) {
		draw_notice(canvas, STYLE_PLAIN, _("The probe has been removed."));
		return;
	}
	draw_heading(canvas, report);
	canvas = canvas_below(canvas, HEADING_ROWS);
	size_t count = row_count(report);
	if (!count && report->state <= PROBE_ON)
		draw_notice(canvas, STYLE_FAINT, _("No call has matched yet."));
	list_fit(&paths->list, count, canvas.height);
	paths->has_found_origin &= report->depth == paths->shown_depth;
	paths->shown_depth = report->depth;
	if (count && !paths->has_found_origin && origin_of(report->tally.paths.items))
		list_jump(&paths->list, 1 + report->tally.paths.items[0].origin);
	paths->has_found_origin |= count > 0;
	for (int y = 0; y < canvas.height && paths->list.top + (size_t)y < count; y++) {
		struct path_row row = row_at(report, paths->list.top + (size_t)y);
		struct pen pen = pen_at(canvas, 1, y);
		if (row.step)
			draw_step(&pen, row);
		else
			draw_group(&pen, row.path);
		if (paths->list.top + (size_t)y == paths->list.cursor)
			canvas_select_row(canvas, y);
	}
}

static void change_depth(struct path_view *paths, const struct probe_report *report, int change)
{
	struct probe_request request = probe_request_like(report);
	AUTO_FREE char *tail = probe_tail_format(&report->arguments, report->condition);
	request.tail = tail;
	request.depth = (uint32_t)CLAMP((int)report->depth + change, 0, PATH_MAX_DEPTH);
	probe_panel_request(probe_panel_of(paths->view.app), request, NULL);
}

/* The callee's own last line, if its steps were followed; else the step itself. */
static const struct taken_step *go_down(const struct path_report *path,
					const struct taken_step *call)
{
	const struct taken_step *found = call;
	for (const struct taken_step *step = call;
	     call->kind == PATH_CALL && step-- > path->steps.items && step->level > call->level;)
		if (step->kind == PATH_LINE && step->level == call->level + 1 &&
		    (found == call || step == origin_of(path)))
			found = step;
	return found;
}

static void open_row(struct path_view *paths, const struct probe_report *report)
{
	struct app *app = paths->view.app;
	struct path_row row = row_at(report, paths->list.cursor);
	const struct taken_step *step = row.step ?: row.path ? origin_of(row.path) : NULL;
	if (!step)
		return;
	step = go_down(row.path, step);
	if (!report->key.object)
		app_say(app, _("A saved path has only the text of its lines."));
	else if (!step->has_address)
		app_say(app,
			_("Only callees in the same object are followed. Find this one with %s."),
			action_key_name(ACTION_FIND_FUNCTION).text);
	else if (step->kind == PATH_CALL && step->level == report->depth &&
		 report->state == PROBE_ON && report->depth < PATH_MAX_DEPTH)
		change_depth(paths, report, 1);
	else
		browser_view_open_step(app, report, row.path, step);
}

static bool act_on_paths(struct view *view, enum action action)
{
	struct path_view *paths = (struct path_view *)view;
	const struct probe_report *report = shown_report(paths);
	if (!report)
		return false;
	if (action == ACTION_ENTER)
		open_row(paths, report);
	else if (action == ACTION_DEEPER || action == ACTION_SHALLOWER)
		change_depth(paths, report, action == ACTION_DEEPER ? 1 : -1);
	else if (!probe_keys_act(view->app, report, action))
		return list_move(&paths->list, row_count(report), action);
	else if (action == ACTION_REMOVE_PROBE && !shown_report(paths))
		app_pop_view(view->app);
	return true;
}

static void click_paths(struct view *view, UNUSED int x, int y)
{
	struct path_view *paths = (struct path_view *)view;
	const struct probe_report *report = shown_report(paths);
	if (report && y >= HEADING_ROWS &&
	    list_click(&paths->list, row_count(report), y - HEADING_ROWS))
		open_row(paths, report);
}

static void hint_paths(struct view *view, struct hints *hints)
{
	const struct probe_report *report = shown_report((struct path_view *)view);
	if (report && report->key.object) {
		hints_add(hints, ACTION_ENTER, _("source, into call"));
		hints_add(hints, ACTION_DEEPER, NULL);
	}
	probe_keys_hint(report, hints);
	hints_add(hints, ACTION_BACK, NULL);
}

static void destroy_paths(struct view *view)
{
	free(view);
}

void path_view_open(struct app *app, struct probe_key key)
{
	static const struct view_ops ops = {
		.keys = KEYS_PROBES | KEYS_PATHS,
		.destroy = destroy_paths,
		.draw = draw_paths,
		.act = act_on_paths,
		.click = click_paths,
		.hints = hint_paths,
	};
	struct path_view paths = {.view = {&ops, app}, .key = key};
	app_push_view(app, xmemdup(&paths, sizeof(paths)));
}
