/* The screen's life, and its event loop. */
#include <errno.h>
#include <poll.h>

#include "app/advice.h"
#include "app/waiting.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/memory_pressure.h"
#include "base/thread.h"

enum { WHEEL_ROWS = 3, MAX_INPUTS_PER_FRAME = 16 };
enum { POLL_QUIT, POLL_INPUT, POLL_SIGNALS, POLL_ENGINE, POLL_WORKER, POLL_FIRST_WATCH };

static void press_key(struct app *app, uint32_t key)
{
	struct view *view = app_top_view(app);
	if (app->dialog.label)
		dialog_press(app, key);
	else if (!view->ops->press || !view->ops->press(view, key))
		app_act(app, action_for_key(key, view->ops->keys));
}

static void handle_input(struct app *app, const struct input *input)
{
	app_set_message(app, STYLE_PLAIN, NULL);
	/* The first screen shows no inlined code and no lines, but any key may lead to them. */
	if (app->feed.status.is_behind_on_dwarf)
		engine_resume_dwarf(app->feed.engine);
	if (input->kind == INPUT_KEY)
		press_key(app, input->key);
	else if (app->dialog.label)
		return;
	else if (input->kind == INPUT_CLICK)
		layout_click(app, input->x, input->y);
	else
		for (int i = 0; i < WHEEL_ROWS; i++)
			app_act(app, input->kind == INPUT_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
}

static void read_input(struct app *app)
{
	struct input input;
	for (int i = 0; i < MAX_INPUTS_PER_FRAME; i++) {
		if (app->is_quitting || !terminal_read(app->terminal, &input))
			return;
		/* Drawing lays the views out, and keys must do the same however fast they come. */
		if (i > 0)
			layout_draw(app, terminal_begin_frame(app->terminal));
		handle_input(app, &input);
	}
	/* Curses may hold more, which poll() would not tell of. */
	app_redraw_within(app, 0);
}

static void open_first_function(struct app *app)
{
	const struct snapshot *snapshot = app_snapshot(app);
	const struct snapshot_row *row =
		snapshot && app->options.opened_function
			? snapshot_find_function(snapshot, app->options.opened_function)
			: NULL;
	if (!row)
		return;
	app->options.opened_function = 0;
	app->routes->open(app, ACTION_SOURCE, &(struct selection){.function = row->function});
}

static void take_news(struct app *app)
{
	enum engine_phase earlier_phase = app->feed.status.phase;
	if (app->feed.engine && feed_update(&app->feed)) {
		app_tell_views(app);
		open_first_function(app);
		waiting_follow(app);
		advice_review(app);
	}
	status_announce(app, earlier_phase);
}

/* An earlier callback may have taken the watch away. */
static void call_watch(struct app *app, int fd)
{
	vector_for_each (watch, &app->watches) {
		if (watch->fd == fd) {
			watch->ready(watch->context);
			return;
		}
	}
}

static struct error *wait_and_dispatch(struct app *app, int quit_fd)
{
	const int fixed[POLL_FIRST_WATCH] = {
		[POLL_QUIT] = quit_fd,
		[POLL_INPUT] = terminal_input_fd(app->terminal),
		[POLL_SIGNALS] = terminal_signal_fd(app->terminal),
		[POLL_ENGINE] = app->feed.engine ? engine_fd(app->feed.engine) : -1,
		[POLL_WORKER] = app->bell,
	};
	AUTO_VECTOR VECTOR(struct pollfd) polled = {0};
	for (size_t i = 0; i < ARRAY_COUNT(fixed); i++)
		vector_push(&polled, (struct pollfd){.fd = fixed[i], .events = POLLIN});
	vector_for_each (watch, &app->watches)
		vector_push(&polled, (struct pollfd){.fd = watch->fd, .events = POLLIN});

	uint64_t deadline_ns = MIN(app->redraw_ns, feed_deadline_ns(&app->feed));
	if (poll(polled.items, polled.count, clock_ms_until(deadline_ns)) < 0 && errno != EINTR)
		return error_from_errno(errno, _("cannot wait for keys"));
	app->redraw_ns = FEED_NEVER;

	if (polled.items[POLL_QUIT].revents || polled.items[POLL_INPUT].revents & ~POLLIN) {
		app->is_quitting = true;
		return NULL;
	}
	if (polled.items[POLL_SIGNALS].revents)
		terminal_handle_signals(app->terminal);
	if (polled.items[POLL_WORKER].revents && bell_silence(app->bell))
		worker_collect(app->worker);
	for (size_t i = POLL_FIRST_WATCH; i < polled.count; i++)
		if (polled.items[i].revents)
			call_watch(app, polled.items[i].fd);
	if (polled.items[POLL_INPUT].revents)
		app->feed.last_key_ns = clock_now_ns();
	read_input(app);
	return NULL;
}

static struct error *run_loop(struct app *app, int quit_fd)
{
	while (!app->is_quitting && memory_pressure() != MEMORY_EXHAUSTED) {
		take_news(app);
		if (app->feed.status.phase == ENGINE_FAILED)
			return engine_take_failure(app->feed.engine);
		layout_draw(app, terminal_begin_frame(app->terminal));
		terminal_end_frame(app->terminal);
		TRY(wait_and_dispatch(app, quit_fd));
		app_destroy_closed_views(app);
	}
	return NULL;
}

static struct error *app_open(struct app *app)
{
	TRY(terminal_open(&app->terminal));
	app->bell = bell_create();
	app->worker = worker_create("screen", app->bell);
	app->redraw_ns = FEED_NEVER;
	return NULL;
}

static void app_close(struct app *app)
{
	/* First, as what follows may wait for a worker. */
	terminal_close(TAKE(app->terminal));
	dialog_cancel(app);
	app_destroy_views(app);
	if (!worker_destroy_or_leave(app->worker))
		object_store_abandon(app->store);
	while (app->services.count) {
		struct running_service last = app->services.items[--app->services.count];
		last.service->destroy(last.state);
	}
	dialog_cancel(app);
	app_destroy_views(app);
	vector_deinit(&app->services);
	vector_deinit(&app->watches);
	for (enum narrowing narrowing = 0; narrowing < NARROWING_COUNT; narrowing++)
		free(app->narrowings[narrowing].label);
	for (size_t i = 0; i < QUERY_MOST_HIDDEN; i++)
		free(app->hidden_names[i]);
	if (app->marked_baseline)
		snapshot_destroy(app->marked_baseline);
	feed_deinit(&app->feed);
	free(app->message);
	close(app->bell);
}

struct error *app_run(const struct app_routes *routes, struct engine *engine,
		      const struct display_options *options, int quit_fd)
{
	struct app app = {
		.routes = routes,
		.store = engine_object_store(engine),
		.notes = engine_notes(engine),
		.options = *options,
		.baseline_event = options->query.event,
	};
	TRY(app_open(&app));
	feed_init(&app.feed, engine, &options->query, options->refresh_ns);
	app.options.compare = options->compare ?: COMPARE_BY_TIME;
	waiting_start(&app);
	/* This shows the same as zeroing would, and keeps the past for the timeline. */
	if (options->zero_each_refresh && !engine_options(engine)->input_path)
		app.feed.query.window_ns = options->refresh_ns;
	if (options->query.hide_kernel)
		narrowing_begin(&app, BY_NO_KERNEL, xstrdup(_("no kernel")));
	if (options->query.hide_user)
		narrowing_begin(&app, BY_NO_USER, xstrdup(_("no user code")));
	app_show_tab(&app, TAB_TOP);

	struct error *err = run_loop(&app, quit_fd);
	app_close(&app);
	return err;
}

struct error *app_run_view(const struct app_routes *routes,
			   struct view *(*create)(struct app *app, void *context), void *context,
			   struct object_store *store, struct notes *notes, int quit_fd)
{
	struct app app = {.routes = routes, .store = store, .notes = notes};
	TRY(app_open(&app));
	app_push_view(&app, create(&app, context));

	struct error *err = run_loop(&app, quit_fd);
	app_close(&app);
	return err;
}
