/* Keeps the views, and gives them what they ask of the app. */
#include "app/app_state.h"
#include "base/clock.h"
#include "snapshot/waits.h"

struct engine *app_engine(const struct app *app)
{
	return app->feed.engine;
}

const struct snapshot *app_snapshot(const struct app *app)
{
	return app->feed.snapshot;
}

static bool hide_the_same(const struct snapshot_query *a, const struct snapshot_query *b)
{
	for (size_t i = 0; i < a->hidden_count; i++)
		if (a->hidden[i].id != b->hidden[i].id)
			return false;
	return a->hidden_count == b->hidden_count;
}

const struct snapshot *app_baseline(const struct app *app)
{
	const struct snapshot *now = app->feed.snapshot;
	const struct snapshot *baseline = app->marked_baseline ?: app->options.baseline;
	if (now && !baseline)
		return snapshot_before(now);
	if (!now)
		return NULL;
	if (snapshot_span(now) != snapshot_span(baseline))
		baseline = app->marked_baseline ? NULL
						: app->options.other_baselines[snapshot_span(now)];
	else if (!snapshot_span(now) && snapshot_totals(now)->event != app->baseline_event)
		baseline = NULL;
	if (!baseline)
		return NULL;
	const struct snapshot_query *a = snapshot_query(now), *b = snapshot_query(baseline);
	bool is_alike = a->frames == b->frames && a->no_inline == b->no_inline &&
			a->hide_kernel == b->hide_kernel && a->hide_user == b->hide_user &&
			a->tucks_inlined == b->tucks_inlined && hide_the_same(a, b) &&
			(!snapshot_span(now) || a->sets_idle_aside == b->sets_idle_aside);
	return is_alike ? baseline : NULL;
}

const struct snapshot *app_tree_baseline(const struct app *app)
{
	const struct snapshot *baseline = app_baseline(app);
	if (!baseline)
		return NULL;
	const struct snapshot_query *a = snapshot_query(app->feed.snapshot),
				    *b = snapshot_query(baseline);
	bool is_alike =
		a->collapse_recursion == b->collapse_recursion && a->only_object == b->only_object;
	return is_alike ? baseline : NULL;
}

const struct display_options *app_options(const struct app *app)
{
	return &app->options;
}

const struct engine_status *app_status(const struct app *app)
{
	return &app->feed.status;
}

struct snapshot_query *app_query(struct app *app)
{
	return &app->feed.query;
}

void app_request_snapshot(struct app *app)
{
	feed_request(&app->feed);
}

int app_body_width(const struct app *app)
{
	return app->body.width;
}

bool app_has_pushed_view(const struct app *app)
{
	return app->tabs[app->tab].count > 1;
}

step_number app_next_step(struct app *app)
{
	return ++app->last_step;
}

bool app_is_narrowed_since(const struct app *app, step_number step)
{
	return narrowing_latest(app, step) != NARROWING_COUNT;
}

struct object_store *app_store(const struct app *app)
{
	return app->store;
}

struct notes *app_notes(const struct app *app)
{
	return app->notes;
}

struct terminal *app_terminal(const struct app *app)
{
	return app->terminal;
}

struct view *app_top_view(struct app *app)
{
	return vector_last(&app->tabs[app->tab]).view;
}

void app_push_view(struct app *app, struct view *view)
{
	view->app = app;
	vector_push(&app->tabs[app->tab], (struct layer){view, ++app->last_step});
}

void app_pop_view(struct app *app)
{
	if (app->tabs[app->tab].count > 1) {
		vector_push(&app->closed_views, app_top_view(app));
		app->tabs[app->tab].count--;
	} else if (app->tab == TAB_PROBES) {
		app->tab = app->previous_tab;
	} else if (!app->feed.engine) {
		app->is_quitting = true;
	}
}

/* NULL if the tab has nothing to show in this run. */
static struct view *tab_create_view(struct app *app, enum tab tab)
{
	bool is_available = app_engine(app) || tab == TAB_PROBES;
	return is_available ? app->routes->tabs[tab].create(app) : NULL;
}

void app_show_tab(struct app *app, enum tab tab)
{
	struct view *view = app->tabs[tab].count ? NULL : tab_create_view(app, tab);
	if (!view && !app->tabs[tab].count)
		return;
	if (tab != app->tab) {
		app->previous_tab = app->tab;
		app->feed.query.tree_keys = 0;
	}
	app->tab = tab;
	if (view)
		app_push_view(app, view);
	while (app->tabs[tab].count > 1)
		app_pop_view(app);
}

void app_tell_views(struct app *app)
{
	for (enum tab tab = 0; tab < TAB_COUNT; tab++)
		vector_for_each (layer, &app->tabs[tab])
			if (layer->view->ops->snapshot_changed)
				layer->view->ops->snapshot_changed(layer->view);
}

void app_destroy_closed_views(struct app *app)
{
	for (size_t i = 0; i < app->closed_views.count; i++)
		app->closed_views.items[i]->ops->destroy(app->closed_views.items[i]);
	vector_deinit(&app->closed_views);
}

void app_destroy_views(struct app *app)
{
	for (enum tab tab = 0; tab < TAB_COUNT; tab++) {
		for (size_t i = app->tabs[tab].count; i-- > 0;)
			vector_push(&app->closed_views, app->tabs[tab].items[i].view);
		vector_deinit(&app->tabs[tab]);
	}
	app_destroy_closed_views(app);
}

void app_watch_fd(struct app *app, int fd, void (*ready)(void *context), void *context)
{
	vector_push(&app->watches, (struct watch){fd, ready, context});
}

void app_unwatch_fd(struct app *app, int fd)
{
	for (size_t i = app->watches.count; i-- > 0;)
		if (app->watches.items[i].fd == fd)
			vector_remove(&app->watches, i);
}

void app_redraw_within(struct app *app, uint64_t delay_ns)
{
	uint64_t wanted_ns = clock_now_ns() + delay_ns;
	app->redraw_ns = MIN(app->redraw_ns, wanted_ns);
}

void app_submit(struct app *app, struct job *job)
{
	worker_submit(app->worker, job);
}

void *app_service(struct app *app, const struct app_service *service)
{
	vector_for_each (running, &app->services)
		if (running->service == service)
			return running->state;
	void *state = service->create(app);
	vector_push(&app->services, (struct running_service){service, state});
	return state;
}
