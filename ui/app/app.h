/* The interactive screen. */
#pragma once

#include "engine/engine.h"
#include "snapshot/comparison.h"

struct app_routes;

/* The Display flags, which the screen and --stdio share. */
struct display_options {
	struct snapshot_query query; /* filters, window and inlining to start with */
	const char *sort_keys;	     /* --sort as typed, or NULL */
	uint64_t refresh_ns;
	uint32_t max_rows;    /* 0 for all */
	double percent_limit; /* rows below it are left out */
	bool show_counts;     /* -n */
	bool show_call_graph; /* -g */
	bool children;	      /* sort by Total, not Self */
	bool children_given;  /* the user chose, so the front end's own default does not apply */
	bool zero_each_refresh;
	bool no_source;		  /* in a saved page */
	uint64_t opened_function; /* a snapshot's id: the screen starts in its source. Or 0 */
	const char *field_separator;
	const struct snapshot *baseline;		       /* --baseline, or NULL */
	const struct snapshot *other_baselines[SPAN_WALL + 1]; /* its other kinds of time */
	const char *baseline_path;
	enum compare_by compare;
};

/*
 * Runs until the user quits, `quit_fd` polls readable or the terminal hangs up, and restores the
 * terminal. The caller handles SIGINT, SIGTERM and SIGHUP, by making quit_fd readable.
 */
MUST_USE struct error *app_run(const struct app_routes *routes, struct engine *engine,
			       const struct display_options *options, int quit_fd);
