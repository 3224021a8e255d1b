/* Sets and removes probes from the line browser, and says how they are doing. */
#include "app/probe_keys.h"
#include "base/memory.h"
#include "browser/probe_command.h"
#include "browser_view/browser_view_state.h"
#include "browser_view/path_view.h"
#include "paths/path_plan.h"
#include "widgets/figures.h"

const struct probe_report *browser_view_spot_probe(struct app *app, struct probe_spot spot)
{
	return spot.kind ? probe_panel_find(probe_panel_of(app), probe_key_of_sites(&spot.sites))
			 : NULL;
}

static const struct probe_report *selected_probe(const struct browser_view *view)
{
	return browser_view_spot_probe(view->view.app, browser_view_spot(view));
}

bool browser_view_probe_describe(const struct browser_view *view, struct text *text)
{
	const struct probe_report *report = selected_probe(view);
	if (!report)
		return false;
	text_printf(text, PLURAL("%s hit", "%s hits", report->tally.hits),
		    figure_count(report->tally.hits).text);
	if (report->condition)
		text_printf(text, " if %s", report->condition);
	vector_for_each (value, &report->tally.values) {
		if (!value->common_count)
			continue;
		text_printf(text, "\n %s=", value->name);
		append_common_values(text, value);
	}
	vector_for_each (problem, &report->problems)
		text_printf(text, "\n %s", *problem);
	return true;
}

char *browser_view_explain_no_mark(const struct browser_view *view)
{
	size_t index = browser_view_selected_line(view);
	const struct assembly_row *row =
		view->shows_assembly && browser_view_row_count(view)
			? &view->assembly->rows.items[view->instructions.list.cursor]
			: NULL;
	if (row && row->refusal)
		return xasprintf(_("This instruction can take no probe: %s"), row->refusal);
	if (view->page->lines_problem && view->page->object)
		return xstrdup(row ? _("Move to an instruction to probe it.")
				   : _("Without debug data only the assembly can take a probe."));
	if (view->page->lines_problem)
		return xstrdup(_("Without debug data no line can take a probe."));
	if (index == HEAT_NO_BUCKET)
		return xstrdup(_("This code belongs to no line of the function."));
	const struct source_line *line = &view->page->lines.items[index];
	if (line->listed && line->listed->refusal)
		return xasprintf(_("Line %u can take no probe: %s"), line->number,
				 line->listed->refusal);
	return xasprintf(_("Line %u has no code of its own."), line->number);
}

bool browser_view_require_mark(struct browser_view *view)
{
	if (browser_view_spot(view).kind)
		return true;
	AUTO_FREE char *reason = browser_view_explain_no_mark(view);
	app_say(view->view.app, "%s", reason);
	return false;
}

string_list *browser_view_arguments(struct browser_view *view)
{
	/* Namesakes share a view and may share line numbers, but never a site. */
	const struct probe_site *first = browser_view_spot(view).sites.items;
	uint64_t key = hash_combine(first->address, first->line);
	struct u64_map_entry *entry = u64_map_insert(&view->arguments, key);
	if (entry->pointer)
		return entry->pointer;
	string_list *arguments = entry->pointer = xcalloc(1, sizeof(string_list));
	const struct probe_report *set_earlier = selected_probe(view);
	if (set_earlier)
		vector_for_each (argument, &set_earlier->arguments)
			vector_push(arguments, xstrdup(*argument));
	return arguments;
}

/* The ticked values, and the condition of the probe that is set there. Free the result. */
static char *spot_tail(struct browser_view *view)
{
	const struct probe_report *report = selected_probe(view);
	return probe_tail_format(browser_view_arguments(view), report ? report->condition : NULL);
}

static void set_probe_with(struct browser_view *view, const char *tail)
{
	struct app *app = view->view.app;
	if (!probe_panel_check(probe_panel_of(app), view->page->object))
		return;
	struct plan_task *request;
	struct probe_spot spot = browser_view_spot(view);
	struct error *err = spot_plan_request(&spot, tail, &request);
	if (err)
		app_show_error(app, err);
	else
		vector_push(&browser_view_service(app)->plans, request);
}

static void set_probe(struct browser_view *view)
{
	AUTO_FREE char *tail = spot_tail(view);
	set_probe_with(view, tail);
}

void browser_view_probe_renew(struct browser_view *view)
{
	if (selected_probe(view))
		set_probe(view);
}

void browser_view_probes_apply(struct browser_view_service *service)
{
	while (service->plans.count && service->plans.items[0]->task.is_done) {
		struct plan_task *request = service->plans.items[0];
		vector_remove(&service->plans, 0);
		if (request->failure)
			app_show_error(service->app,
				       error_wrap(TAKE(request->failure), _("cannot set a probe")));
		else
			probe_panel_set(probe_panel_of(service->app), TAKE(request->plan));
		browser_release(request);
	}
}

static void take_typed_arguments(void *context, const char *text)
{
	struct browser_view *view = context;
	if (!text || !browser_view_require_mark(view))
		return;
	CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
	struct error *err = probe_spec_parse_tail(text, &spec);
	if (err) {
		app_show_error(view->view.app, err);
		return;
	}
	string_list *arguments = browser_view_arguments(view);
	string_list_deinit(arguments);
	vector_for_each (argument, &spec.arguments)
		vector_push(arguments, xstrdup(argument->text));
	set_probe_with(view, text);
}

static void ask_arguments(struct browser_view *view, bool wants_condition)
{
	const struct probe_report *report = selected_probe(view);
	bool has_condition = report && report->condition;
	AUTO_FREE char *tail = spot_tail(view);
	AUTO_FREE char *initial = xasprintf("%s%s%s", tail, *tail && !has_condition ? " " : "",
					    wants_condition && !has_condition ? "if " : "");
	app_ask(view->view.app, &(struct question){.label = _("Record: "),
						   .initial = initial,
						   .answered = take_typed_arguments,
						   .context = view});
}

static void request_command(struct browser_view *view)
{
	AUTO_FREE char *tail = spot_tail(view);
	view->is_command_copied = false;
	struct probe_spot spot = browser_view_spot(view);
	view->command = probe_command_request(&spot, tail, app_attached_pid(view->view.app));
}

static void request_function(struct browser_view *view, enum probe_request_kind kind,
			     probe_follower *follower)
{
	struct app *app = view->view.app;
	const struct browser_page *page = view->page;
	if (page->function && page->symbols.count)
		probe_panel_request(probe_panel_of(app),
				    (struct probe_request){.kind = kind,
							   .object = page->object,
							   .address = page->symbols.items[0].start,
							   .depth = PATH_DEFAULT_DEPTH},
				    follower);
	else if (kind != REQUEST_ENTRY)
		app_say(app,
			_("Only a function with out-of-line code at hand has calls to follow."));
	else
		browser_view_require_mark(view);
}

static void toggle_probe(struct browser_view *view)
{
	struct app *app = view->view.app;
	const struct probe_report *report = selected_probe(view);
	if (report)
		probe_panel_remove(probe_panel_of(app), report->key);
	else if (view->page->lines_problem && !view->shows_assembly)
		request_function(view, REQUEST_ENTRY, NULL);
	else if (browser_view_require_mark(view))
		set_probe(view);
}

bool browser_view_probe_act(struct browser_view *view, enum action action)
{
	if (action == ACTION_PROBE_LINE) {
		toggle_probe(view);
	} else if (action == ACTION_TIME_SHOWN) {
		request_function(view, REQUEST_CALL, NULL);
	} else if (action == ACTION_PATH_SHOWN) {
		request_function(view, REQUEST_PATH, path_view_open);
	} else if (action == ACTION_PROBE_TYPED || action == ACTION_PROBE_IF) {
		if (browser_view_require_mark(view))
			ask_arguments(view, action == ACTION_PROBE_IF);
	} else if (action == ACTION_COMMAND) {
		if (browser_view_require_mark(view))
			request_command(view);
	} else {
		return false;
	}
	return true;
}
