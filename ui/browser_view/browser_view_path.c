/* Marks, in a function's source, the lines of a path, what their calls returned, and its origin. */
#include "base/memory.h"
#include "browser_view/browser_view_state.h"

void browser_view_open_step(struct app *app, const struct probe_report *report,
			    const struct path_report *path, const struct taken_step *step)
{
	struct browser_view_service *service = browser_view_service(app);
	path_report_deinit(&service->chosen_path);
	service->chosen_path = path_report_copy(path);
	service->chosen_path_key = report->key;
	struct browser_place place = {.kind = PLACE_ADDRESS,
				      .name = step->function,
				      .object = report->key.object,
				      .address = step->address,
				      .is_inlined = step->is_inlined,
				      .starts_instruction = true};
	struct browser_view *view = browser_view_create(app, &place);
	view->wanted_line = step->line;
	app_push_view(app, &view->view);
}

static bool is_line_of(const struct browser_page *page, const struct taken_step *step)
{
	return step->kind == PATH_LINE && string_equal(step->function, page->name) &&
	       step->line - step->relative_line == page->declared_line;
}

/* Of a recursion, the outermost call. UINT32_MAX if the path has no line of the function. */
static uint32_t level_in_path(const struct browser_page *page, const struct path_report *path)
{
	uint32_t level = UINT32_MAX;
	vector_for_each (step, &path->steps)
		if (is_line_of(page, step))
			level = MIN(level, step->level);
	return level;
}

const struct path_report *browser_view_marked_path(const struct browser_view *view)
{
	const struct browser_view_service *service = browser_view_service(view->view.app);
	const struct path_report *found = NULL;
	vector_for_each (report, probe_panel_reports(probe_panel_of(view->view.app))) {
		if (!report->tally.paths.count || report->key.object != view->page->object)
			continue;
		bool is_chosen = probe_key_equal(report->key, service->chosen_path_key);
		const struct path_report *path =
			is_chosen ? &service->chosen_path : report->tally.paths.items;
		if ((is_chosen || !found) && level_in_path(view->page, path) != UINT32_MAX)
			found = path;
	}
	return found;
}

bool browser_view_describe_step(const struct browser_view *view, const struct path_report *path,
				uint32_t line, struct text *text)
{
	uint32_t level = level_in_path(view->page, path);
	size_t runs = 0;
	bool is_on_line = false, holds_origin = false, is_origin = false;
	const struct taken_step *call = NULL;
	for (size_t i = 0; i < path->steps.count; i++) {
		const struct taken_step *step = &path->steps.items[i];
		if (step->level < level || (step->level == level && step->kind == PATH_LINE)) {
			is_on_line = step->level == level && is_line_of(view->page, step) &&
				     step->line == line;
			runs += is_on_line;
		} else if (is_on_line && step->level == level && step->kind == PATH_CALL &&
			   step->text) {
			call = step;
		}
		holds_origin |= is_on_line && i == path->origin;
		is_origin |= is_on_line && i == path->origin && step->level == level;
	}
	if (call)
		text_printf(text, "= %s ", call->varies ? _("(various)") : call->text);
	if (holds_origin)
		text_append(text, is_origin ? _("origin") : _("origin below"));
	else if (runs && !call)
		text_append(text, _("ran"));
	if (runs > 1)
		text_printf(text, " %s%zu", theme_glyph(GLYPH_TIMES), runs);
	return holds_origin;
}
