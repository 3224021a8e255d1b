/* The actions that choose which samples every view shows. */
#include "app/names.h"
#include "app/waiting.h"
#include "base/clock.h"
#include "base/memory.h"
#include "snapshot/beside.h"
#include "widgets/figures.h"

void narrowing_begin(struct app *app, enum narrowing narrowing, char *label)
{
	free(app->narrowings[narrowing].label);
	app->narrowings[narrowing].label = label;
	app->narrowings[narrowing].step = ++app->last_step;
	feed_request(&app->feed);
}

void narrowing_end(struct app *app, enum narrowing narrowing)
{
	struct snapshot_query *query = &app->feed.query;
	if (narrowing == BY_OBJECT)
		query->only_object = 0;
	else if (narrowing == BY_THREAD)
		query->only_thread = query->only_process = query->only_name_hash = query->only_tid =
			0;
	else if (narrowing == BY_NO_KERNEL)
		query->hide_kernel = false;
	else if (narrowing == BY_NO_USER)
		query->hide_user = false;
	else if (narrowing == BY_TIME)
		query->from_ns = query->to_ns = 0;
	free(TAKE(app->narrowings[narrowing].label));
	app->narrowings[narrowing].step = 0;
	feed_request(&app->feed);
}

enum narrowing narrowing_latest(const struct app *app, step_number after)
{
	enum narrowing latest = NARROWING_COUNT;
	for (enum narrowing narrowing = 0; narrowing < NARROWING_COUNT; narrowing++) {
		if (app->narrowings[narrowing].step > after) {
			after = app->narrowings[narrowing].step;
			latest = narrowing;
		}
	}
	return latest;
}

static void toggle_object(struct app *app, const struct snapshot_object *object)
{
	if (app->feed.query.only_object) {
		narrowing_end(app, BY_OBJECT);
	} else if (!object || !object->id) {
		app_say(app, _("This row belongs to no known object."));
	} else {
		app->feed.query.only_object = object->id;
		narrowing_begin(app, BY_OBJECT, xasprintf(_("only %s"), object_label(object)));
	}
}

static char *describe_thread(const struct snapshot_thread *thread, bool is_process)
{
	if (thread->tid < 0)
		return xasprintf(_("only %s"), thread->name);
	if (is_process)
		return xasprintf(_("only process %d (%s)"), thread->pid, thread->name);
	return xasprintf(_("only thread %d (%s)"), thread->tid, thread->name);
}

static void toggle_thread(struct app *app, const struct selection *selection)
{
	const struct snapshot_thread *thread = selection->thread;
	if (app->narrowings[BY_THREAD].step) {
		narrowing_end(app, BY_THREAD);
	} else if (!thread) {
		app_show_tab(app, TAB_THREADS);
		app_say(app, _("Choose a thread, and press %s again."),
			action_key_name(ACTION_ONLY_THREAD).text);
	} else {
		app->feed.query.only_process = selection->is_process ? thread->process_id : 0;
		app->feed.query.only_thread = selection->is_process ? 0 : thread->id;
		narrowing_begin(app, BY_THREAD, describe_thread(thread, selection->is_process));
		/* One row would be left here, so go where the effect shows. */
		if (app->tab == TAB_THREADS)
			app_show_tab(app,
				     app->previous_tab < TAB_OBJECTS ? app->previous_tab : TAB_TOP);
	}
}

/* Hiding both would leave nothing, so each ends the other. */
static void toggle_hiding(struct app *app, bool kernel)
{
	struct snapshot_query *query = &app->feed.query;
	bool *hidden = kernel ? &query->hide_kernel : &query->hide_user;
	bool was_hidden = *hidden;
	if (query->hide_kernel)
		narrowing_end(app, BY_NO_KERNEL);
	if (query->hide_user)
		narrowing_end(app, BY_NO_USER);
	if (was_hidden)
		return;
	*hidden = true;
	narrowing_begin(app, kernel ? BY_NO_KERNEL : BY_NO_USER,
			xstrdup(kernel ? _("no kernel") : _("no user code")));
}

static void next_event(struct app *app, const struct snapshot_totals *totals)
{
	if (totals->event_count < 2) {
		app_say(app, _("The profile has only one event."));
		return;
	}
	event_id event = (app->feed.query.event + 1) % totals->event_count;
	if (app->feed.query.beside == event + 1)
		app->feed.query.beside = app->feed.query.event + 1;
	app->feed.query.event = event;
	app_say(app, _("Event %u of %zu: %s"), event + 1, totals->event_count,
		totals->events[event].name);
	feed_request(&app->feed);
}

/* Goes through the other events, and then to none. */
static void next_beside(struct app *app, const struct snapshot_totals *totals)
{
	const struct profile_event *events = totals->events;
	event_id next;
	bool has_next = beside_find_next(app->feed.snapshot, &next);
	app->feed.query.beside = has_next ? next + 1 : NOTHING_BESIDE;
	if (has_next)
		app_say(app, _("%s stands beside %s."), events[next].name,
			events[totals->event].name);
	else if (snapshot_beside(app->feed.snapshot))
		app_say(app, _("%s stands alone."), events[totals->event].name);
	else
		app_say(app, _("No other event can stand beside this one."));
	feed_request(&app->feed);
}

static void next_window(struct app *app)
{
	static const uint64_t seconds[] = {1, 5, 10, 30, 60, 300};
	uint64_t *window_ns = &app->feed.query.window_ns, next_ns = 0;
	for (size_t i = ARRAY_COUNT(seconds); i-- > 0 && seconds[i] * NS_PER_SECOND > *window_ns;)
		next_ns = seconds[i] * NS_PER_SECOND;
	*window_ns = next_ns;

	uint64_t end_ns = app->feed.paused_to_ns;
	app->feed.paused_from_ns = next_ns ? end_ns - MIN(next_ns, end_ns) : 0;
	if (next_ns)
		app_say(app, _("The window is the last %s."), figure_duration(next_ns).text);
	else
		app_say(app, _("The window is all of the time."));
	feed_request(&app->feed);
}

static void act_on_time(struct app *app, enum action action, const struct snapshot_totals *totals)
{
	if (totals->now_ns == 0)
		app_say(app, _("This profile does not say when its samples were taken."));
	else if (action != ACTION_WINDOW)
		timeline_step(app, action == ACTION_LATER);
	else if (app->feed.query.to_ns)
		timeline_change_length(app);
	else
		next_window(app);
}

static void act_on_sampling(struct app *app, enum action action)
{
	struct feed *feed = &app->feed;
	if (action == ACTION_PAUSE && (feed->is_paused || feed->status.phase == ENGINE_SAMPLING)) {
		feed_set_paused(feed, !feed->is_paused);
	} else if (feed->status.phase != ENGINE_SAMPLING) {
		app_say(app, _("Nothing is being sampled, so the profile stays as it is."));
	} else {
		if (feed->query.to_ns)
			narrowing_end(app, BY_TIME);
		feed_zero(feed);
		app_say(app, _("The samples so far are forgotten."));
	}
}

static void toggle_inlined(struct app *app)
{
	struct snapshot_query *query = &app->feed.query;
	query->tucks_inlined = !query->tucks_inlined && !query->no_inline;
	query->no_inline = false;
	feed_request(&app->feed);
}

void controls_act(struct app *app, enum action action, const struct selection *selection)
{
	const struct snapshot_totals *totals = snapshot_totals(app->feed.snapshot);
	switch (action) {
	case ACTION_ONLY_OBJECT:
		toggle_object(app, selection->object);
		break;
	case ACTION_ONLY_THREAD:
		toggle_thread(app, selection);
		break;
	case ACTION_HIDE_KERNEL:
	case ACTION_HIDE_USER:
		toggle_hiding(app, action == ACTION_HIDE_KERNEL);
		break;
	case ACTION_NEXT_EVENT:
		next_event(app, totals);
		break;
	case ACTION_BESIDE:
		next_beside(app, totals);
		break;
	case ACTION_INLINED:
		toggle_inlined(app);
		break;
	case ACTION_FRAMES:
		app->feed.query.frames =
			(app->feed.query.frames + FRAME_CHOICE_COUNT - 1) % FRAME_CHOICE_COUNT;
		feed_request(&app->feed);
		break;
	case ACTION_RECURSION:
		app->feed.query.collapse_recursion = !app->feed.query.collapse_recursion;
		feed_request(&app->feed);
		break;
	case ACTION_WINDOW:
	case ACTION_EARLIER:
	case ACTION_LATER:
		act_on_time(app, action, totals);
		break;
	case ACTION_PAUSE:
	case ACTION_ZERO:
		act_on_sampling(app, action);
		break;
	case ACTION_BASELINE:
		baseline_toggle(app);
		break;
	case ACTION_COMPARE:
		baseline_switch_measure(app);
		break;
	case ACTION_HIDE_FUNCTION:
	case ACTION_HIDE_OBJECT:
		hiding_add(app, selection, action == ACTION_HIDE_OBJECT);
		break;
	case ACTION_WHOLE_NAME:
		app->shows_whole_name = !app->shows_whole_name;
		break;
	case ACTION_COUNTS:
		app->options.show_counts = !app->options.show_counts;
		break;
	case ACTION_COMMAND_LINE:
		command_line_show(app);
		break;
	default:
		waiting_act(app, action, selection);
	}
}
