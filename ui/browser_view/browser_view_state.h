/* What the files of the line browser share. */
#pragma once

#include "app/probe_panel.h"
#include "browser/browser_code.h"
#include "browser/browser_probe.h"
#include "browser_view/browser_view.h"
#include "widgets/list.h"

/* browser_view_service.c: the reader, and what outlives a view. */

struct browser_view_listener {
	void (*tasks_done)(void *context);
	void *context;
};

struct browser_view_service {
	struct app *app;
	struct browser *browser;
	unsigned folder_count; /* how many the user has named */
	VECTOR(struct browser_view_listener) listeners;
	VECTOR(struct plan_task *) plans; /* of probes to set, oldest first */
	struct path_report chosen_path;	  /* the last whose source was asked for */
	struct probe_key chosen_path_key; /* only to be compared */
};

struct browser_view_service *browser_view_service(struct app *app);
struct browser *browser_view_browser(struct app *app);
void browser_view_listen(struct app *app, void (*tasks_done)(void *context), void *context);
void browser_view_stop_listening(struct app *app, void *context);

/* browser_view.c: one page on the screen. */

/* The page as lines, or as instructions. */
struct sheet {
	struct list list;
	VECTOR(struct heat) heat; /* for each row; empty without a profile, and until needed */
};

struct browser_view {
	struct view view;
	struct browser_page *page;
	struct browser_page *next_page; /* being read, to take its place */
	bool is_page_shown, has_seen_build_run;
	uint32_t wanted_line; /* for the cursor once the page is read; 0 for the hottest */
	bool is_wanted_line_relative;
	unsigned folder_count;	/* the service's, when the page was asked for */
	struct error **failure; /* if set, a first page that fails ends the app and goes here */

	struct assembly *assembly;
	bool shows_assembly, is_assembly_shown;
	struct sheet lines, instructions;
	struct amount total, off_lines; /* of the page, and of its code that is on no line */
	bool has_local_shares;
	int scrolled_columns;
	char *search;	      /* or NULL */
	size_t search_origin; /* the cursor's row when the typing began */

	struct spot_variables *variables, *next_variables;
	string_list expanded;
	struct u64_map arguments; /* a string_list for each spot: ticked or typed */
	struct list pane;
	bool is_in_pane;
	VECTOR(enum action) typed_ahead; /* meant for rows of the pane that are still being read */

	struct call_list *calls;
	struct probe_command *command;
	bool is_command_copied;

	/* As last drawn, from the view's corner. */
	struct canvas rows_area, pane_area;
	int pane_list_y; /* from the pane's corner */
};

struct browser_view *browser_view_create(struct app *app, const struct browser_place *place);
void browser_view_reload(struct browser_view *view, size_t choice);
struct sheet *browser_view_sheet(struct browser_view *view);
size_t browser_view_row_count(const struct browser_view *view);
/* The index of the line under the cursor, in either sheet, or HEAT_NO_BUCKET. */
size_t browser_view_selected_line(const struct browser_view *view);
/* What a probe would go on at that row, and under the cursor. */
struct probe_spot browser_view_spot_at(const struct browser_view *view, size_t row);
struct probe_spot browser_view_spot(const struct browser_view *view);
/* Is it the page of a tracepoint or a marker, which has only the pane? */
bool browser_view_shows_event(const struct browser_view *view);

/* browser_view_move.c */

void browser_view_go_to_hottest(struct browser_view *view);
/* Returns false if the action is not one that moves the cursor. */
bool browser_view_move(struct browser_view *view, enum action action);
void browser_view_ask_search(struct browser_view *view);

/* browser_view_draw.c and browser_view_rows.c */

void browser_view_draw(struct browser_view *view, struct canvas whole);
void browser_view_draw_rows(struct browser_view *view, struct canvas canvas);
/* A line across the rest of the row, with a title in it. */
void browser_view_draw_rule(struct pen *pen, const char *title);
/* What a row says, without its figures. */
void browser_view_row_text(const struct browser_view *view, size_t index, struct text *text);
/* Where there are lines, an instruction is marked only if its line's probe goes on it. */
bool browser_view_row_is_marked(const struct browser_view *view, size_t row);
void browser_view_show_details(struct browser_view *view);

/* browser_view_arrows.c */

int browser_view_arrows_width(const struct browser_view *view);
void browser_view_draw_arrows(struct pen *pen, const struct browser_view *view, size_t index);

/* browser_view_counts.c */

/* The probe that counts the page's lines, or NULL. */
const struct probe_report *browser_view_counts(const struct browser_view *view);
void browser_view_toggle_counts(struct browser_view *view);
int browser_view_counts_width(const struct probe_report *counts);
/* Returns whether the line is known not to have run while others did. */
bool browser_view_draw_count(struct pen *pen, const struct probe_report *counts, int width,
			     uint32_t number);
/* Whether they are sampled, and whether hits were lost. */
void browser_view_draw_counts_state(struct pen *pen, const struct probe_report *counts);

/* browser_view_pane.c: the selected spot's variables and sites. */

/* Asks for the selected line's variables, and takes in those that have come. */
void browser_view_pane_update(struct browser_view *view);
void browser_view_pane_draw(struct browser_view *view, struct canvas canvas);
/* Two rows, for a narrow screen. */
void browser_view_pane_draw_brief(struct browser_view *view, struct canvas canvas);
/* Keeps an action that depends on the pane's rows, if they are about to change. */
bool browser_view_pane_hold(struct browser_view *view, enum action action);
bool browser_view_pane_act(struct browser_view *view, enum action action);
size_t browser_view_pane_row_count(const struct browser_view *view);
/* "vfs_read+0xcc" */
void browser_view_append_site(struct text *text, const struct probe_site *site);

/* browser_view_probe.c */

/* Whether the selected row can take a probe. If not, the status bar says why. */
bool browser_view_require_mark(struct browser_view *view);
/* A sentence on why it cannot. Free the result. */
char *browser_view_explain_no_mark(const struct browser_view *view);
/* The probe on a spot, or NULL. */
const struct probe_report *browser_view_spot_probe(struct app *app, struct probe_spot spot);
/* What a probe on the selected spot, which there must be, is to record. */
string_list *browser_view_arguments(struct browser_view *view);
/* Returns false if the action is not about probes. */
bool browser_view_probe_act(struct browser_view *view, enum action action);
/* Brings a probe that is set on the selected line up to date with its arguments. */
void browser_view_probe_renew(struct browser_view *view);
/* Sets the probes whose plans have come. */
void browser_view_probes_apply(struct browser_view_service *service);
/* Appends the hits and values of the selected spot's probe, a line each. False if it has none. */
bool browser_view_probe_describe(const struct browser_view *view, struct text *text);

/* browser_view_path.c */

/* Pushes the source of one of the path's steps, with that path marked in it. */
void browser_view_open_step(struct app *app, const struct probe_report *report,
			    const struct path_report *path, const struct taken_step *step);
/* The path that was chosen, or else the commonest, if it runs through the page; or NULL. */
const struct path_report *browser_view_marked_path(const struct browser_view *view);
/* Appends what the path did on the line, if anything. Returns whether the origin is there. */
bool browser_view_describe_step(const struct browser_view *view, const struct path_report *path,
				uint32_t line, struct text *text);

/* browser_view_build.c: asks for the page anew once its code has been built and loaded again. */
void browser_view_follow_build(struct browser_view *view);

/* browser_view_choice.c: lets the user pick one of several callees. It takes the list. */
void browser_view_open_callee(struct app *app, struct call_list *calls);

/* browser_view_editor.c: waits until the editor ends. */
MUST_USE struct error *browser_view_run_editor(struct terminal *terminal, const char *path,
					       uint32_t line);
