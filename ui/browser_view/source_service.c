/* Keeps the line browser's reader for as long as the app runs, and tells views of its results. */
#include "base/memory.h"
#include "browser_view/source_app.h"
#include "browser_view/source_view.h"

static void *service_create(struct app *app)
{
	struct source_service *service = xcalloc(1, sizeof(*service));
	service->app = app;
	return service;
}

static void service_destroy(void *state)
{
	struct source_service *service = state;
	vector_for_each (request, &service->plans)
		browser_release(*request);
	if (service->browser)
		app_unwatch_fd(service->app, browser_fd(service->browser));
	browser_destroy(service->browser);
	vector_deinit(&service->plans);
	vector_deinit(&service->listeners);
	free(service->source_dir);
	free(service);
}

struct source_service *source_service(struct app *app)
{
	static const struct app_service service = {service_create, service_destroy};
	return app_service(app, &service);
}

static void collect(void *state)
{
	struct source_service *service = state;
	if (!browser_collect(service->browser))
		return;
	source_probes_apply(service);
	/* By index: a listener may open a view, which listens too. */
	for (size_t i = 0; i < service->listeners.count; i++)
		service->listeners.items[i].tasks_done(service->listeners.items[i].context);
}

static void start_browser(struct app *app, const struct probe_scope_options *target)
{
	struct source_service *service = source_service(app);
	service->browser = browser_create(app_store(app), app_notes(app), target);
	struct engine *engine = app_engine(app);
	if (engine && !engine_options(engine)->input_path) {
		const struct target *sampled = engine_target(engine);
		vector_for_each (pid, &sampled->pids)
			browser_add_process(service->browser, *pid);
		vector_for_each (tid, &sampled->tids)
			browser_add_process(service->browser, *tid);
		if (sampled->launched_pid)
			browser_add_process(service->browser, sampled->launched_pid);
	}
	app_watch_fd(app, browser_fd(service->browser), collect, service);
}

struct browser *source_browser(struct app *app)
{
	if (!source_service(app)->browser)
		start_browser(app, NULL);
	return source_service(app)->browser;
}

void source_listen(struct app *app, void (*tasks_done)(void *context), void *context)
{
	vector_push(&source_service(app)->listeners, (struct source_listener){tasks_done, context});
}

void source_stop_listening(struct app *app, void *context)
{
	struct source_service *service = source_service(app);
	for (size_t i = service->listeners.count; i-- > 0;)
		if (service->listeners.items[i].context == context)
			vector_remove(&service->listeners, i);
}

struct launch {
	const struct probe_scope_options *target;
	const struct probe_range *range;
	struct error *failure;
};

static struct view *create_first_view(struct app *app, void *context)
{
	struct launch *launch = context;
	start_browser(app, launch->target);
	const struct browser_place place = {
		.kind = PLACE_NAME,
		.name = launch->range->name,
		.file = launch->range->file,
	};
	struct source_view *view = source_view_create(app, &place);
	view->wanted_line = launch->range->first;
	view->is_wanted_line_relative = true;
	view->failure = &launch->failure;
	return &view->view;
}

struct error *source_app_run(const struct app_routes *routes, struct object_store *store,
			     const struct probe_scope_options *target,
			     const struct probe_range *range, struct notes *notes, int quit_fd)
{
	struct launch launch = {.target = target, .range = range};
	struct error *err = app_run_view(routes, create_first_view, &launch, store, notes, quit_fd);
	if (!launch.failure)
		return err;
	error_destroy(err);
	return error_wrap(launch.failure, _("cannot list the lines of %s"), range->name);
}
