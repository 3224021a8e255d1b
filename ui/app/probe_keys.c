/* Asks for a probe's text, or for new values and a new condition, and hands them to the panel. */
#include "app/probe_keys.h"

#include "app/pages.h"
#include "base/memory.h"
#include "browser/probe_command.h"

pid_t app_attached_pid(struct app *app)
{
	struct engine *engine = app_engine(app);
	const pid_list *pids = engine ? &engine_options(engine)->target.pids : NULL;
	return pids && pids->count == 1 ? pids->items[0] : 0;
}

static void take_probe(void *context, const char *text)
{
	struct app *app = context;
	if (!text || !text[strspn(text, " ")])
		return;
	const struct target *target = engine_target(app_engine(app));
	struct probe_request request = {
		.kind = REQUEST_POINT,
		.name = text,
		.tail = "",
		.store = app_store(app),
		.pid = target->pids.count   ? target->pids.items[0]
		       : target->tids.count ? target->tids.items[0]
					    : target->launched_pid,
	};
	probe_panel_request(probe_panel_of(app), request, NULL);
}

static void ask_probe(struct app *app)
{
	if (probe_panel_check_target(probe_panel_of(app)))
		app_ask(app, &(struct question){.label = _("POINT [ARG]... [if CONDITION]: "),
						.answered = take_probe,
						.context = app});
}

struct edited_probe {
	struct app *app;
	struct probe_key key;
};

static void take_tail(void *context, const char *text)
{
	AUTO_FREE struct edited_probe *edited = context;
	struct probe_panel *panel = text ? probe_panel_of(edited->app) : NULL;
	const struct probe_report *report = panel ? probe_panel_find(panel, edited->key) : NULL;
	if (!report)
		return;
	struct probe_request request = probe_request_like(report);
	request.tail = text;
	probe_panel_request(panel, request, NULL);
}

static void ask_tail(struct app *app, const struct probe_report *report)
{
	if (!probe_panel_check(probe_panel_of(app), report->key.object))
		return;
	AUTO_FREE char *tail = probe_tail_format(&report->arguments, report->condition);
	struct edited_probe edited = {app, report->key};
	app_ask(app, &(struct question){.label = _("[ARG]... [if CONDITION]: "),
					.initial = tail,
					.answered = take_tail,
					.context = xmemdup(&edited, sizeof(edited))});
}

static void show_command(struct app *app, const struct probe_report *report)
{
	AUTO_FREE char *command = probe_command_of_report(report, app_attached_pid(app));
	terminal_copy(app_terminal(app), command);
	struct page *page =
		page_create(sizeof(*page), _("copied, if the terminal allows it"), ACTION_BACK);
	document_add(&page->document, STYLE_PLAIN, "%s", command);
	app_push_view(app, &page->view);
}

bool probe_keys_act(struct app *app, const struct probe_report *report, enum action action)
{
	if (action == ACTION_ADD_PROBE)
		ask_probe(app);
	else if (report && action == ACTION_EDIT_PROBE && report->key.counts_lines)
		app_say(app, _("Line counts take no values and no condition."));
	else if (report && action == ACTION_EDIT_PROBE)
		ask_tail(app, report);
	else if (report && action == ACTION_PROBE_COMMAND)
		show_command(app, report);
	else if (report && action == ACTION_REMOVE_PROBE)
		probe_panel_remove(probe_panel_of(app), report->key);
	else
		return false;
	return true;
}

void probe_keys_hint(const struct probe_report *report, struct hints *hints)
{
	if (!report || report->state == PROBE_SAVED)
		return;
	if (!report->key.counts_lines)
		hints_add(hints, ACTION_EDIT_PROBE, NULL);
	hints_add(hints, ACTION_REMOVE_PROBE, NULL);
	hints_add(hints, ACTION_PROBE_COMMAND, NULL);
}
