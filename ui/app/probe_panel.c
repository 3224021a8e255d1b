/* Stands between the views and the probe session: asks, plans in the background, and tells. */
#include "app/probe_panel.h"

#include "base/memory.h"
#include "base/thread.h"
#include "probe/kernel_syntax.h"
#include "widgets/figures.h"

struct probe_panel {
	struct app *app;
	struct probe_session *session; /* from the first probe on */
	probe_report_list reports;

	/* For probes on a function's row. The scope belongs to the worker. */
	int bell;
	struct worker *worker;
	struct probe_scope *scope;
};

static void refresh(void *context)
{
	struct probe_panel *panel = context;
	probe_report_list_deinit(&panel->reports);
	probe_session_report(panel->session, &panel->reports);
	for (struct error *message; (message = probe_session_take_message(panel->session));)
		app_show_error(panel->app, message);
}

static void collect_plans(void *context)
{
	struct probe_panel *panel = context;
	bell_silence(panel->bell);
	worker_collect(panel->worker);
}

static void *create_panel(struct app *app)
{
	struct probe_panel *panel = xcalloc(1, sizeof(*panel));
	panel->app = app;
	panel->bell = bell_create();
	panel->worker = worker_create("probe plans", panel->bell);
	app_watch_fd(app, panel->bell, collect_plans, panel);
	return panel;
}

static void destroy_panel(void *state)
{
	struct probe_panel *panel = state;
	if (panel->session)
		app_unwatch_fd(panel->app, probe_session_fd(panel->session));
	probe_session_destroy(panel->session);
	probe_report_list_deinit(&panel->reports);
	app_unwatch_fd(panel->app, panel->bell);
	if (!worker_destroy_or_leave(panel->worker)) {
		object_store_abandon(app_store(panel->app));
		return;
	}
	probe_scope_destroy_at_exit(&panel->scope);
	close(panel->bell);
	free(panel);
}

struct probe_panel *probe_panel_of(struct app *app)
{
	static const struct app_service service = {create_panel, destroy_panel};
	return app_service(app, &service);
}

static struct error *check_target(struct engine *engine)
{
	if (!engine || engine_options(engine)->input_path)
		return error_advise(
			error_create(_("nothing is being sampled")),
			_("Probes are set on the live screen, or with tui-top probe --trace."));
	if (engine_status(engine).phase != ENGINE_SAMPLING)
		return error_create(_("sampling has ended"));
	return NULL;
}

bool probe_panel_check(struct probe_panel *panel, struct object *object)
{
	struct error *err = check_target(app_engine(panel->app));
	if (!err && !object)
		err = error_create(_("the file that holds this code is not known"));
	err = err ?: probe_events_check(probe_kind_of_object(object));
	err = err ?: probe_check_object(object, false);
	if (err)
		app_show_error(panel->app, error_wrap(err, _("cannot set a probe")));
	return !err;
}

static void start_probe(struct probe_panel *panel, struct probe_plan *plan)
{
	if (!panel->session) {
		panel->session = probe_session_create(app_engine(panel->app));
		app_watch_fd(panel->app, probe_session_fd(panel->session), refresh, panel);
	}
	struct key_name key = action_key_name(ACTION_VIEW_PROBES);
	if (plan->warnings.count && !plan->key.is_timed)
		app_say(panel->app, "%s: %s", plan->label, plan->warnings.items[0]);
	else if (plan->key.is_timed)
		app_say(panel->app, _("Timing %s. Press %s for the histogram."), plan->label,
			key.text);
	else
		app_say(panel->app, _("Probing %s. Press %s for its hits."), plan->label, key.text);
	probe_session_set(panel->session, plan);
	refresh(panel);
}

struct pending_plan {
	struct probe_panel *panel;
	struct probe_plan *plan;
};

static void start_if_confirmed(void *context, bool yes)
{
	AUTO_FREE struct pending_plan *pending = context;
	if (yes)
		start_probe(pending->panel, pending->plan);
	else
		probe_plan_destroy(pending->plan);
}

void probe_panel_set(struct probe_panel *panel, struct probe_plan *plan)
{
	if (!probe_panel_check(panel, plan->key.object)) {
		probe_plan_destroy(plan);
	} else if (plan->sites.count <= PROBE_SITES_WITHOUT_ASKING) {
		start_probe(panel, plan);
	} else {
		AUTO_FREE char *question = xasprintf(
			PLURAL("Set %zu site for %s?", "Set %zu sites for %s?", plan->sites.count),
			plan->sites.count, plan->label);
		struct pending_plan pending = {panel, plan};
		app_confirm(panel->app, question, start_if_confirmed,
			    xmemdup(&pending, sizeof(pending)));
	}
}

void probe_panel_remove(struct probe_panel *panel, struct probe_key key)
{
	const struct probe_report *report = probe_panel_find(panel, key);
	if (!report)
		return;
	app_say(panel->app, _("Removed the probe on %s."), report->label);
	probe_session_remove(panel->session, key);
	refresh(panel);
}

struct function_job {
	struct job job;
	struct probe_panel *panel;
	struct object *object;
	uint64_t address;
	char *inlined_name;
	bool is_timed;
	struct probe_plan *plan;
	struct error *failure;
};

static struct error *plan_function(struct function_job *request, struct probe_scope *scope)
{
	const struct probe_function *function;
	TRY(probe_scope_function_at(scope, request->object, request->address, request->inlined_name,
				    &function));
	if (request->is_timed)
		return probe_plan_create_timed(scope, function, &request->plan);
	struct probe_spec spec = {.point = {.name = (char *)function->name, .kind = POINT_ENTRY}};
	AUTO_VECTOR probe_site_list sites = {0};
	TRY(probe_function_resolve(scope, function, &spec.point, &sites));
	return probe_plan_create(scope, &spec, &sites, &request->plan);
}

static void run_function_job(struct job *job)
{
	struct function_job *request = (struct function_job *)job;
	struct probe_panel *panel = request->panel;
	if (!panel->scope)
		panel->scope = probe_scope_of_objects(NULL, 0, NULL);
	request->failure = plan_function(request, panel->scope);
}

static void finish_function_job(struct job *job, bool abandoned)
{
	AUTO_FREE struct function_job *request = (struct function_job *)job;
	AUTO_ERROR struct error *failure = request->failure;
	CLEANUP(probe_plan_destroy_at_exit) struct probe_plan *plan = request->plan;
	free(request->inlined_name);
	if (abandoned)
		return;
	if (failure)
		app_show_error(request->panel->app, TAKE(failure));
	else if (probe_panel_find(request->panel, plan->key))
		probe_panel_remove(request->panel, plan->key);
	else
		probe_panel_set(request->panel, TAKE(plan));
}

void probe_panel_toggle_function(struct probe_panel *panel, struct object *object, uint64_t address,
				 const char *inlined_name, bool is_timed)
{
	if (!probe_panel_check(panel, object))
		return;
	struct function_job request = {
		.job = {.run = run_function_job, .finish = finish_function_job},
		.panel = panel,
		.object = object,
		.address = address,
		.inlined_name = xstrdup_or_null(inlined_name),
		.is_timed = is_timed,
	};
	app_say(panel->app, _("Looking for the function's sites."));
	worker_submit(panel->worker, xmemdup(&request, sizeof(request)));
}

void probe_panel_toggle_row(struct probe_panel *panel, const struct snapshot_function *function,
			    bool is_timed)
{
	if (!function || function->is_marker)
		app_say(panel->app, _("Select a function first."));
	else
		probe_panel_toggle_function(
			panel, function->object->handle, function->address ?: function->start,
			function->is_inlined ? function->linkage_name ?: function->name : NULL,
			is_timed);
}

const probe_report_list *probe_panel_reports(const struct probe_panel *panel)
{
	return &panel->reports;
}

const struct probe_report *probe_panel_find(const struct probe_panel *panel, struct probe_key key)
{
	vector_for_each (report, &panel->reports)
		if (probe_key_equal(report->key, key))
			return report;
	return NULL;
}

void pen_probe_rate(struct pen *pen, const struct probe_report *report)
{
	uint64_t rate = report->tally.hits_per_second;
	if (report->state == PROBE_ON)
		pen_printf(pen, STYLE_GOOD, PLURAL("%s hit/s", "%s hits/s", rate),
			   figure_count(rate).text);
	else if (report->state == PROBE_SETTING)
		pen_write(pen, STYLE_FAINT, _("setting"));
	else
		pen_write(pen, STYLE_ERROR,
			  report->state == PROBE_TOO_FAST ? _("off: too fast") : _("failed"));
}

void append_common_values(struct text *text, const struct value_report *value)
{
	for (size_t i = 0; i < value->common_count; i++)
		text_printf(text, "%s%s %s%s%s", i ? ", " : "", value->common[i].text,
			    theme_glyph(GLYPH_TIMES), figure_count(value->common[i].count).text,
			    value->counts_are_lower_bounds ? "+" : "");
}
