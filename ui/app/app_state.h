/* The app's state, and what its parts offer one another. Views use view.h. */
#pragma once

#include "app/feed.h"
#include "app/view.h"
#include "widgets/document.h"
#include "widgets/prompt.h"

/* The ways to narrow the profile that all views share. */
enum narrowing {
	BY_OBJECT,
	BY_THREAD,
	BY_NO_KERNEL,
	BY_NO_USER,
	BY_HIDING,
	BY_TIME,
	NARROWING_COUNT
};

struct layer {
	struct view *view;
	step_number step;
};

struct watch {
	int fd;
	void (*ready)(void *context);
	void *context;
};

struct running_service {
	const struct app_service *service;
	void *state;
};

/* What the footer asks. */
struct dialog {
	char *label; /* NULL if nothing is asked */
	struct question question;
	void (*confirmed)(void *context, bool yes); /* for a yes or no, in place of `question` */
	struct prompt prompt;
};

/* The strip of activity as last drawn. */
struct strip {
	struct canvas canvas;
	uint64_t from_ns, step_ns;
};

struct app {
	const struct app_routes *routes;
	struct terminal *terminal;
	struct object_store *store;
	struct notes *notes;
	struct display_options options;
	struct feed feed;
	bool is_quitting;

	VECTOR(struct layer) tabs[TAB_COUNT]; /* each has its own view, and those pushed over it */
	enum tab tab, previous_tab;
	VECTOR(struct view *) closed_views;
	step_number last_step;
	struct {
		step_number step;
		char *label;
	} narrowings[NARROWING_COUNT];

	char *hidden_names[QUERY_MOST_HIDDEN];

	struct snapshot *marked_baseline;
	event_id baseline_event;

	struct {
		bool is_watching, has_wakers; /* as asked of the engine */
		enum event_span wanted;	      /* to show, once a snapshot has its event */
	} waiting;

	struct dialog dialog;
	char *message;
	style message_style;
	bool message_is_note;
	uint64_t message_end_ns; /* 0 if it stays until the next key */
	size_t note_count, aside_count;
	bool shows_whole_name;

	VECTOR(struct watch) watches;
	VECTOR(struct running_service) services;
	struct worker *worker;
	int bell;
	uint64_t redraw_ns;

	/* Where things were last drawn, for the mouse. */
	struct canvas tab_areas[TAB_COUNT], body, status_bar, footer;
	struct strip strip;
	struct hints hints;
};

/* view.c */
struct view *app_top_view(struct app *app);
void app_show_tab(struct app *app, enum tab tab);
/* That the snapshot or the baseline has changed. */
void app_tell_views(struct app *app);
void app_destroy_closed_views(struct app *app);
void app_destroy_views(struct app *app);

/* dialog.c */
void dialog_press(struct app *app, uint32_t key);
void dialog_cancel(struct app *app);
void dialog_draw(const struct dialog *dialog, struct pen *pen);
void app_set_message(struct app *app, style look, const char *text);

/* actions.c: all that a view leaves to the app. */
void app_act(struct app *app, enum action action);

/* controls.c: the actions that change which samples show. */
void controls_act(struct app *app, enum action action, const struct selection *selection);
/* Takes the label, and asks for a new snapshot. */
void narrowing_begin(struct app *app, enum narrowing narrowing, char *label);
void narrowing_end(struct app *app, enum narrowing narrowing);
/* NARROWING_COUNT if there is none later than the step. */
enum narrowing narrowing_latest(const struct app *app, step_number after);

/* hiding.c */
void hiding_add(struct app *app, const struct selection *selection, bool whole_object);
/* Shows again what was hidden last. */
void hiding_undo(struct app *app);

/* baseline_bar.c */
void baseline_toggle(struct app *app);
void baseline_switch_measure(struct app *app);
/* The two totals. The caller frees it. NULL if nothing is compared. */
char *baseline_describe(const struct app *app);

/* timeline.c */
void timeline_draw_small(struct app *app, struct canvas canvas);
void timeline_draw_wide(struct app *app, struct canvas canvas);
void timeline_step(struct app *app, bool forward);
void timeline_click(struct app *app, int x);
void timeline_change_length(struct app *app);

/* layout.c, header.c, status.c */
void layout_draw(struct app *app, struct canvas canvas);
void layout_click(struct app *app, int x, int y);
void header_draw(const struct app *app, struct pen *pen);
void status_draw(struct app *app, struct canvas canvas);
/* Turns news from the engine, and new notes, into the message. */
void status_announce(struct app *app, enum engine_phase earlier_phase);

/* command_line.c: needs a snapshot. */
void command_line_show(struct app *app);
/* Appends " --pid 12 --time 10%/2" and the like, if it was started with any. */
void command_line_add_sample_filters(struct text *command, const struct app *app);

/* save.c */
void save_ask(struct app *app);
