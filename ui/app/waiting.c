/* Switches between the kinds of time, and follows wakers from thread to thread. */
#include "app/waiting.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "profile/spans.h"
#include "snapshot/waits.h"
#include "widgets/figures.h"

#define MOSTLY_WAITING_CPUS 0.5

static bool is_sampling(const struct app *app)
{
	return app->feed.status.is_live && !feed_has_ended(&app->feed);
}

/* With no span, CPU time comes before other events. */
static bool find_event(const struct snapshot_totals *totals, enum event_span span, event_id *found)
{
	bool is_found = false;
	for (event_id id = 0; id < totals->event_count; id++) {
		const struct profile_event *event = &totals->events[id];
		if (event->span == span &&
		    (!is_found ||
		     event->measures_cpu_time > totals->events[*found].measures_cpu_time)) {
			*found = id;
			is_found = true;
		}
	}
	return is_found;
}

static void start_watching(struct app *app, bool with_wakers)
{
	app->waiting.is_watching = true;
	app->waiting.has_wakers |= with_wakers;
	struct error *err = engine_watch_waits(app_engine(app), with_wakers);
	if (err)
		notes_add(app->notes, err);
}

void waiting_start(struct app *app)
{
	const struct engine_options *options = engine_options(app_engine(app));
	bool has_span = options->sampling.adds_off_cpu || options->sampling.wakers;
	vector_for_each (name, &options->sampling.events)
		has_span |= event_name_span(*name) != SPAN_NONE;
	app->feed.query.sets_idle_aside = true;
	/* A thread's split needs its time on the CPU too. */
	if (has_span && !options->input_path)
		start_watching(app, options->sampling.wakers);
}

static void show_event(struct app *app, event_id event)
{
	app->feed.query.event = event;
	feed_request(&app->feed);
}

void waiting_follow(struct app *app)
{
	if (!app->waiting.wanted || app->feed.is_waiting)
		return;
	event_id event = 0;
	if (find_event(snapshot_totals(app->feed.snapshot), app->waiting.wanted, &event))
		show_event(app, event);
	else
		app->waiting.is_watching = false;
	app->waiting.wanted = SPAN_NONE;
}

static void show_next_kind(struct app *app)
{
	const struct snapshot_totals *totals = snapshot_totals(app->feed.snapshot);
	event_id event = app->feed.query.event < totals->event_count ? app->feed.query.event : 0;
	enum event_span shown = app->waiting.wanted ?: totals->events[event].span;
	if (is_sampling(app) && (!app->waiting.is_watching || app->waiting.wanted)) {
		start_watching(app, false);
		app->waiting.wanted = (shown + 1) % (SPAN_WALL + 1);
		feed_set_paused(&app->feed, false);
		return;
	}
	for (enum event_span span = shown; (span = (span + 1) % (SPAN_WALL + 1)) != shown;) {
		if (find_event(totals, span, &event)) {
			show_event(app, event);
			return;
		}
	}
	app_say(app, "%s",
		shown ? _("The profile has only one event.")
		      : _("The profile has no waiting time. Record it with --off-cpu or -e wall."));
}

static void toggle_idle(struct app *app)
{
	struct snapshot_query *query = &app->feed.query;
	if (!snapshot_span(app->feed.snapshot)) {
		app_say(app, _("Idle threads use no CPU. Press %s to see what threads wait for."),
			action_key_name(ACTION_WAITING).text);
		return;
	}
	query->sets_idle_aside = !query->sets_idle_aside;
	app_say(app, "%s",
		query->sets_idle_aside ? _("Threads that only wait for work are set aside.")
				       : _("Threads that only wait for work show too."));
	feed_request(&app->feed);
}

static void go_to_waker(struct app *app, const struct row_waker *waker)
{
	AUTO_FREE char *name = row_waker_name(waker);
	if (!waker->tid && string_equal(name, INTERRUPT_WAKER_NAME)) {
		app_say(app, _("An interrupt ended the wait, so the chain of waits ends here."));
		return;
	}
	struct snapshot_query *query = &app->feed.query;
	query->only_thread = query->only_process = 0;
	query->only_tid = waker->tid;
	query->only_name_hash = waker->tid ? 0 : hash_string(name);
	narrowing_begin(app, BY_THREAD,
			waker->tid ? xasprintf(_("only thread %d (%s)"), waker->tid, name)
				   : xasprintf(_("only %s"), name));
}

/* In a tree, a waker's mark stands for all threads of its name. */
static bool find_waker(const struct selection *selection, struct row_waker *waker)
{
	const struct snapshot_function *function = selection->function;
	*waker = selection->waker ? *selection->waker : (struct row_waker){.mark = function};
	return selection->waker || (function && function->is_marker &&
				    string_starts_with(function->name, WOKEN_BY_PREFIX));
}

static void act_on_wakers(struct app *app, const struct selection *selection)
{
	struct row_waker waker;
	if (find_waker(selection, &waker)) {
		go_to_waker(app, &waker);
	} else if (is_sampling(app) && !app->waiting.has_wakers) {
		start_watching(app, true);
		if (!snapshot_span(app->feed.snapshot))
			app->waiting.wanted = SPAN_OFF_CPU;
		app_say(app, _("From now on, who ends each wait shows under it."));
		feed_request(&app->feed);
	} else if (app->feed.status.is_live && app->waiting.has_wakers) {
		app_say(app, _("No waker has been seen for this row."));
	} else {
		app_say(app, _("This row has no waker. Record them with --wakers."));
	}
}

void waiting_act(struct app *app, enum action action, const struct selection *selection)
{
	if (action == ACTION_WAITING)
		show_next_kind(app);
	else if (action == ACTION_IDLE)
		toggle_idle(app);
	else if (action == ACTION_WAKER)
		act_on_wakers(app, selection);
}

bool waiting_is_suggested(const struct app *app)
{
	const struct snapshot *snapshot = app->feed.snapshot;
	if (!snapshot || snapshot_span(snapshot))
		return false;
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	event_id event;
	return (is_sampling(app) || find_event(totals, SPAN_OFF_CPU, &event)) &&
	       totals->busy_cpus >= 0 && totals->busy_cpus < MOSTLY_WAITING_CPUS &&
	       totals->to_ns - totals->from_ns >= NS_PER_SECOND / 2;
}

void waiting_add_hints(struct app *app, struct view *view)
{
	const struct snapshot *snapshot = app->feed.snapshot;
	if (waiting_is_suggested(app))
		hints_add(&app->hints, ACTION_WAITING, _("mostly waiting"));
	if (!snapshot || !snapshot_span(snapshot))
		return;
	hints_add(&app->hints, ACTION_WAITING,
		  snapshot_span(snapshot) == SPAN_OFF_CPU ? _("wall") : _("CPU"));
	struct selection selection =
		view->ops->selection ? view->ops->selection(view) : (struct selection){0};
	struct row_waker waker;
	if (find_waker(&selection, &waker))
		hints_add(&app->hints, ACTION_WAKER, _("go to waker"));
	else if (is_sampling(app) && !app->waiting.has_wakers)
		hints_add(&app->hints, ACTION_WAKER, NULL);
	if (!app->feed.query.sets_idle_aside)
		hints_add(&app->hints, ACTION_IDLE, _("hide idle"));
	else if (snapshot_totals(snapshot)->idle_thread_count)
		hints_add(&app->hints, ACTION_IDLE, NULL);
}

char *waiting_describe_threads(const struct snapshot *snapshot, bool briefly)
{
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	uint64_t watched_ns = snapshot_watched_ns(snapshot);
	if (!watched_ns)
		return NULL;
	double waiting = (double)totals->waiting_ns / (double)watched_ns;
	size_t count = totals->thread_count;
	if (briefly)
		return xasprintf(_("%.1f/%zu waiting"), waiting, count);
	return xasprintf(PLURAL("%.1f of %zu thread waiting", "%.1f of %zu threads waiting", count),
			 waiting, count);
}

char *waiting_describe_idle(const struct snapshot *snapshot)
{
	size_t count = snapshot_totals(snapshot)->idle_thread_count;
	return count ? xasprintf(PLURAL("%zu idle thread hidden", "%zu idle threads hidden", count),
				 count)
		     : NULL;
}
