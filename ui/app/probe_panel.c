/* Stands between the views and the probe session: asks, plans in the background, and tells. */
#include "app/probe_panel.h"

#include "app/app_state.h"
#include "base/memory.h"
#include "base/thread.h"
#include "paths/path_plan.h"
#include "probe/kernel_syntax.h"
#include "widgets/figures.h"

struct probe_panel {
	struct app *app;
	struct probe_session *session; /* from the first probe on */
	probe_report_list reports;

	bool has_saved_reports;

	/* For requests. */
	int bell;
	struct worker *worker;
};

static void refresh(void *context)
{
	struct probe_panel *panel = context;
	probe_report_list_deinit(&panel->reports);
	probe_session_report(panel->session, &panel->reports);
	for (struct probe_message message; probe_session_take_message(panel->session, &message);) {
		if (message.is_problem)
			app_show_error(panel->app, TAKE(message.text));
		else
			app_say(panel->app, "%s", message.text->message);
		error_destroy(message.text);
	}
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
	close(panel->bell);
	free(panel);
}

static void copy_saved_reports(struct profile *profile, void *context)
{
	struct probe_panel *panel = context;
	vector_for_each (report, profile_probe_reports(profile)) {
		vector_push(&panel->reports, probe_report_copy(report));
		/* With no object, nothing else would tell their keys apart. */
		vector_last(&panel->reports).key.address = panel->reports.count;
	}
}

struct probe_panel *probe_panel_of(struct app *app)
{
	static const struct app_service service = {create_panel, destroy_panel};
	struct probe_panel *panel = app_service(app, &service);
	struct engine *engine = app_engine(app);
	/* Once a file is read and its first snapshot is made, the engine is idle. */
	if (!panel->has_saved_reports && engine && engine_options(engine)->input_path &&
	    app->feed.status.phase == ENGINE_ENDED && app_snapshot(app)) {
		panel->has_saved_reports = true;
		engine_with_profile(engine, copy_saved_reports, panel);
	}
	return panel;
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

bool probe_panel_check_target(struct probe_panel *panel)
{
	struct error *err = check_target(app_engine(panel->app));
	if (err)
		app_show_error(panel->app, error_wrap(err, _("cannot set a probe")));
	return !err;
}

bool probe_panel_check(struct probe_panel *panel, struct object *object)
{
	if (!probe_panel_check_target(panel))
		return false;
	struct error *err = !object ? error_create(_("the file that holds this code is not known"))
			    : object_identity(object)->kind == OBJECT_KERNEL
				    ? probe_events_check_any()
				    : probe_events_check(probe_kind_of_object(object));
	err = err ?: probe_check_object(object, false);
	if (err)
		app_show_error(panel->app, error_wrap(err, _("cannot set a probe")));
	return !err;
}

static void follow_terminal(void *session, bool is_lent)
{
	probe_session_suspend(session, is_lent);
}

static void start_probe(struct probe_panel *panel, struct probe_plan *plan)
{
	if (!panel->session) {
		panel->session = probe_session_create(app_engine(panel->app));
		app_watch_fd(panel->app, probe_session_fd(panel->session), refresh, panel);
		terminal_on_suspension(app_terminal(panel->app), follow_terminal, panel->session);
	}
	struct key_name key = action_key_name(ACTION_VIEW_PROBES);
	if (plan->warnings.count && (!plan->key.is_timed || plan->key.is_path))
		app_say(panel->app, "%s: %s", plan->label, plan->warnings.items[0]);
	else if (plan->key.counts_lines)
		app_say(panel->app, _("Counting the lines of %s."), plan->label);
	else if (plan->key.is_path)
		app_say(panel->app, _("Following the calls of %s."), plan->label);
	else if (plan->key.is_timed)
		app_say(panel->app, _("Timing %s. Press %s for the histogram."), plan->label,
			key.text);
	else
		app_say(panel->app, _("Probing %s. Press %s for its hits."), plan->label, key.text);
	probe_session_set(panel->session, plan);
	refresh(panel);
}

struct pending_plans {
	struct probe_panel *panel;
	probe_plan_list plans;
};

static void start_if_confirmed(void *context, bool yes)
{
	AUTO_FREE struct pending_plans *pending = context;
	vector_for_each (plan, &pending->plans)
		if (yes)
			start_probe(pending->panel, TAKE(*plan));
	probe_plan_list_deinit(&pending->plans);
}

/* Takes them. The many sites of a path are what was asked for. */
static void set_plans(struct probe_panel *panel, probe_plan_list plans)
{
	struct pending_plans *pending =
		xmemdup(&(struct pending_plans){panel, plans}, sizeof(*pending));
	const struct probe_plan *first = plans.items[0];
	size_t sites = 0;
	vector_for_each (plan, &plans)
		sites += (*plan)->sites.count;
	bool is_possible = probe_panel_check(panel, first->key.object);
	size_t most =
		first->key.counts_lines ? COUNTED_SITES_WITHOUT_ASKING : PROBE_SITES_WITHOUT_ASKING;
	if (!is_possible || sites <= most || first->key.is_path) {
		start_if_confirmed(pending, is_possible);
		return;
	}
	AUTO_FREE char *what =
		plans.count == 1
			? xstrdup(first->label)
			: xasprintf(PLURAL("%zu probe", "%zu probes", plans.count), plans.count);
	AUTO_FREE char *question = xasprintf(
		PLURAL("Set %zu site for %s?", "Set %zu sites for %s?", sites), sites, what);
	app_confirm(panel->app, question, start_if_confirmed, pending);
}

void probe_panel_set(struct probe_panel *panel, struct probe_plan *plan)
{
	probe_plan_list plans = {0};
	vector_push(&plans, plan);
	set_plans(panel, plans);
}

void probe_panel_remove(struct probe_panel *panel, struct probe_key key)
{
	const struct probe_report *report = probe_panel_find(panel, key);
	if (!report || !panel->session)
		return;
	app_say(panel->app, _("Removed the probe on %s."), report->label);
	probe_session_remove(panel->session, key);
	refresh(panel);
}

struct request_job {
	struct job job;
	struct probe_panel *panel;
	struct probe_request request; /* it holds the object, and owns the strings */
	probe_follower *follower;
	probe_plan_list plans;
	struct error *failure;
};

static void run_request(struct job *job)
{
	struct request_job *planning = (struct request_job *)job;
	planning->failure = probe_request_plan(&planning->request, &planning->plans);
}

static void take_plan(struct request_job *planning)
{
	struct probe_panel *panel = planning->panel;
	struct probe_key key = planning->plans.items[0]->key, replaced = planning->request.replaced;
	bool is_set = probe_panel_find(panel, key) && !planning->request.tail;
	if (replaced.object && !probe_key_equal(replaced, key))
		probe_panel_remove(panel, replaced);
	if (!is_set) {
		set_plans(panel, planning->plans);
		planning->plans = (probe_plan_list){0};
	} else if (!planning->follower) {
		probe_panel_remove(panel, key);
	}
	if (planning->follower && probe_panel_find(panel, key))
		planning->follower(panel->app, key);
}

static void finish_request(struct job *job, bool abandoned)
{
	AUTO_FREE struct request_job *planning = (struct request_job *)job;
	if (!abandoned && planning->failure)
		app_show_error(planning->panel->app, TAKE(planning->failure));
	else if (!abandoned)
		take_plan(planning);
	error_destroy(planning->failure);
	probe_plan_list_deinit(&planning->plans);
	object_release(planning->request.object, HOLD_TABLES);
	free((char *)planning->request.name);
	free((char *)planning->request.tail);
}

void probe_panel_request(struct probe_panel *panel, struct probe_request request,
			 probe_follower *follower)
{
	if (request.store ? !probe_panel_check_target(panel)
			  : !probe_panel_check(panel, request.object))
		return;
	object_hold(request.object, HOLD_TABLES);
	request.name = xstrdup_or_null(request.name);
	request.tail = xstrdup_or_null(request.tail);
	struct request_job planning = {.job = {.run = run_request, .finish = finish_request},
				       .panel = panel,
				       .request = request,
				       .follower = follower};
	app_say(panel->app, _("Looking for the function's sites."));
	worker_submit(panel->worker, xmemdup(&planning, sizeof(planning)));
}

void probe_panel_request_row(struct probe_panel *panel, const struct snapshot_function *function,
			     enum probe_request_kind kind, probe_follower *follower)
{
	if (!function || function->is_marker) {
		app_say(panel->app, _("Select a function first."));
		return;
	}
	struct probe_request request = {
		.kind = kind,
		.object = function->object->handle,
		.address = function->address ?: function->start,
		.name = function->is_inlined ? function->linkage_name ?: function->name : NULL,
		.depth = PATH_DEFAULT_DEPTH,
	};
	probe_panel_request(panel, request, follower);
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
	if (report->coverage.rested_ns &&
	    (report->state == PROBE_ON || report->state == PROBE_SAVED))
		pen_printf(pen, STYLE_WARNING, _("sampled %s"),
			   figure_percent(coverage_armed_percent(&report->coverage)).text);
	else if (report->state == PROBE_ON)
		pen_printf(pen, STYLE_GOOD, PLURAL("%s hit/s", "%s hits/s", rate),
			   figure_count(rate).text);
	else if (report->state == PROBE_SETTING || report->state == PROBE_SAVED)
		pen_write(pen, STYLE_FAINT,
			  report->state == PROBE_SAVED ? _("saved") : _("setting"));
	else
		pen_write(pen, STYLE_ERROR,
			  report->state == PROBE_GONE ? _("code is gone") : _("failed"));
}

void append_common_values(struct text *text, const struct value_report *value)
{
	for (size_t i = 0; i < value->common_count; i++)
		text_printf(text, "%s%s %s%s%s", i ? ", " : "", value->common[i].text,
			    theme_glyph(GLYPH_TIMES), figure_count(value->common[i].count).text,
			    value->counts_are_lower_bounds ? "+" : "");
}
