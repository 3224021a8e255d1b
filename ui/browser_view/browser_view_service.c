/* Keeps the line browser's reader for as long as the app runs, and tells views of its results. */
#include "base/memory.h"
#include "browser_view/browser_view_app.h"
#include "browser_view/browser_view_state.h"

static void *service_create(struct app *app)
{
	struct browser_view_service *service = xcalloc(1, sizeof(*service));
	service->app = app;
	return service;
}

static void service_destroy(void *state)
{
	struct browser_view_service *service = state;
	vector_for_each (request, &service->plans)
		browser_release(*request);
	if (service->browser)
		app_unwatch_fd(service->app, browser_fd(service->browser));
	browser_destroy(service->browser);
	vector_deinit(&service->plans);
	vector_deinit(&service->listeners);
	path_report_deinit(&service->chosen_path);
	free(service);
}

struct browser_view_service *browser_view_service(struct app *app)
{
	static const struct app_service service = {service_create, service_destroy};
	return app_service(app, &service);
}

static void collect(void *state)
{
	struct browser_view_service *service = state;
	if (!browser_collect(service->browser))
		return;
	browser_view_probes_apply(service);
	/* By index: a listener may open a view, which listens too. */
	for (size_t i = 0; i < service->listeners.count; i++)
		service->listeners.items[i].tasks_done(service->listeners.items[i].context);
}

static void start_browser(struct app *app, const struct probe_scope_options *target)
{
	struct browser_view_service *service = browser_view_service(app);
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

struct browser *browser_view_browser(struct app *app)
{
	if (!browser_view_service(app)->browser)
		start_browser(app, NULL);
	return browser_view_service(app)->browser;
}

void browser_view_listen(struct app *app, void (*tasks_done)(void *context), void *context)
{
	vector_push(&browser_view_service(app)->listeners,
		    (struct browser_view_listener){tasks_done, context});
}

void browser_view_stop_listening(struct app *app, void *context)
{
	struct browser_view_service *service = browser_view_service(app);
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
	const struct probe_range *range = launch->range;
	struct probe_point point = probe_range_point(range);
	bool has_offset = range->offset || range->size ||
			  !name_read_address(range->name, &(struct typed_address){0});
	point.kind = has_offset ? POINT_OFFSET : POINT_ENTRY;
	AUTO_FREE char *instruction = probe_point_format(&point);
	const struct browser_place place = {
		.kind = range->is_instruction ? PLACE_POINT : PLACE_NAME,
		.name = range->is_instruction ? instruction : range->name,
		.file = range->file,
	};
	struct browser_view *view = browser_view_create(app, &place);
	view->wanted_line = launch->range->first;
	view->is_wanted_line_relative = true;
	view->failure = &launch->failure;
	return &view->view;
}

struct error *browser_view_app_run(const struct app_routes *routes, struct object_store *store,
				   const struct probe_scope_options *target,
				   const struct probe_range *range, struct notes *notes,
				   int quit_fd)
{
	struct launch launch = {.target = target, .range = range};
	struct error *err = app_run_view(routes, create_first_view, &launch, store, notes, quit_fd);
	if (!launch.failure)
		return err;
	error_destroy(err);
	return error_wrap(launch.failure, _("cannot list the lines of %s"), range->name);
}
