/*
 * What a view provides, and what the app around it offers. All of it runs on the main thread and
 * none of it may wait: slow work goes to a worker. The screen is redrawn after every callback.
 */
#pragma once

#include "app/app.h"
#include "base/worker.h"
#include "screen/action.h"
#include "screen/terminal.h"
#include "widgets/hints.h"

struct app;

/* Whatever Esc can undo has a step number, so that the latest goes first. 0 stands for none. */
typedef uint64_t step_number;

/* What the cursor is on. Any field may be NULL; all are valid until the snapshot changes. */
struct selection {
	const struct snapshot_function *function; /* its id is 0 if it has no samples */
	const struct snapshot_object *object;
	const struct snapshot_thread *thread;
	const struct row_waker *waker; /* itself, or what ended most of a wait */
	bool is_process;	       /* `thread` stands for its whole process */
	struct amount self, total;
};

/* The first member of each view's own structure. */
struct view {
	const struct view_ops *ops;
	struct app *app;
};

/* Only destroy and draw are required. */
struct view_ops {
	unsigned keys; /* its groups of actions: KEYS_SAMPLES | ... */
	void (*destroy)(struct view *view);
	/* Draws between the tabs and the status bar, at any size down to nothing. */
	void (*draw)(struct view *view, struct canvas canvas);
	/* Sees each key before the action table does, as for typing. Returns whether it took it. */
	bool (*press)(struct view *view, uint32_t key);
	/* False leaves the action to the app, which closes a pushed view on ACTION_BACK. */
	bool (*act)(struct view *view, enum action action);
	/* A click on its canvas. The wheel arrives as ACTION_UP and ACTION_DOWN. */
	void (*click)(struct view *view, int x, int y);
	void (*hints)(struct view *view, struct hints *hints);
	/* The previous snapshot is gone. Hidden views are told too. */
	void (*snapshot_changed)(struct view *view);
	/* For the actions of KEYS_FUNCTION. */
	struct selection (*selection)(struct view *view);
};

enum tab { TAB_TOP, TAB_TREE, TAB_FLAME, TAB_OBJECTS, TAB_THREADS, TAB_PROBES, TAB_COUNT };

/* The views that the app can lead to, which it knows nothing else of. */
struct app_routes {
	struct {
		enum action action;
		struct view *(*create)(struct app *app);
	} tabs[TAB_COUNT];
	/* Takes an action that opens a view. The selection is NULL while there is no profile. */
	bool (*open)(struct app *app, enum action action, const struct selection *selection);
};

/* Like app_run, with no sampling and no profile: shows the view that `create` returns. */
MUST_USE struct error *app_run_view(const struct app_routes *routes,
				    struct view *(*create)(struct app *app, void *context),
				    void *context, struct object_store *store, struct notes *notes,
				    int quit_fd);

/* NULL under app_run_view. */
struct engine *app_engine(const struct app *app);
/* NULL until the first arrives, and under app_run_view. */
const struct snapshot *app_snapshot(const struct app *app);
/*
 * NULL unless there is one of the same event, with stacks of the same shape. Paths can be compared
 * in fewer cases than rows. Other threads and other times are what one would want to compare.
 */
const struct snapshot *app_baseline(const struct app *app);
const struct snapshot *app_tree_baseline(const struct app *app);
/* Needs a baseline. */
struct comparison app_comparison(const struct app *app);
const struct display_options *app_options(const struct app *app);
const struct engine_status *app_status(const struct app *app);
/* What the next snapshot is asked for. Call app_request_snapshot to have a change shown. */
struct snapshot_query *app_query(struct app *app);
void app_request_snapshot(struct app *app);
/* Of the canvas that views were last drawn on. */
int app_body_width(const struct app *app);
/* Says why there are no samples to show. Returns false, drawing nothing, if there are some. */
bool status_explain_no_samples(const struct app *app, struct canvas canvas);
struct object_store *app_store(const struct app *app);
struct notes *app_notes(const struct app *app);
/* For terminal_suspend, terminal_resume and terminal_copy. */
struct terminal *app_terminal(const struct app *app);

/* Shows a view over the present one, and owns it. */
void app_push_view(struct app *app, struct view *view);
/* Closes the view on top. It is destroyed after the present callback has returned. */
void app_pop_view(struct app *app);

/* Is the view on top one that was pushed over a tab's own? */
bool app_has_pushed_view(const struct app *app);
step_number app_next_step(struct app *app);
/* Would Esc end a narrowing of the profile sooner than it would undo the step? */
bool app_is_narrowed_since(const struct app *app, step_number step);

/* One line in the status bar, until the next key. */
PRINTF_LIKE(2) void app_say(struct app *app, const char *format, ...);
/* Takes ownership. One with a remedy, or too long for the status bar, gets a page of its own. */
void app_show_error(struct app *app, struct error *err);

/* A line to type in the footer. */
struct question {
	const char *label, *initial;			  /* copied; `initial` may be NULL */
	void (*changed)(void *context, const char *text); /* optional: after each edit */
	const char *(*switched)(void *context); /* optional: at Tab; gives the new label */
	/* Exactly once. The text is NULL after Esc, or if the app ends or asks something else. */
	void (*answered)(void *context, const char *text);
	void *context;
};
void app_ask(struct app *app, const struct question *question);
/* Asks for y or n. `answered` is called exactly once, as for app_ask. */
void app_confirm(struct app *app, const char *question, void (*answered)(void *context, bool yes),
		 void *context);

/* Calls `ready` whenever fd polls readable, until it is unwatched. */
void app_watch_fd(struct app *app, int fd, void (*ready)(void *context), void *context);
void app_unwatch_fd(struct app *app, int fd);
/* Asks for one more redraw within so much time. A view that animates calls it as it draws. */
void app_redraw_within(struct app *app, uint64_t delay_ns);
/* Runs a job on the app's worker. It may finish after its view is gone. */
void app_submit(struct app *app, struct job *job);

/* State that outlives views, such as the probes that are set. */
struct app_service {
	void *(*create)(struct app *app);
	/* After all views, and before the services that were created earlier. */
	void (*destroy)(void *state);
};
/* The service's state, created on first use. */
void *app_service(struct app *app, const struct app_service *service);
