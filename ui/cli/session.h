/* One run of the engine for top, record or report: waiting for it, showing it and saving it. */
#pragma once

#include "fleet/pusher.h"
#include "options/options.h"

struct session {
	const struct options *options;
	struct engine_options engine_options;
	struct display_options display;
	enum profile_format output_format;
	struct notes *notes;
	size_t notes_printed;
	struct snapshot *baseline, *other_baselines[SPAN_WALL + 1];
	struct pusher *pusher; /* NULL without --push */
	struct engine *engine;
	struct engine_status status; /* as last seen */
	uint64_t started_ns;
	bool interrupted, skips_downloads, skips_dwarf;
};

enum session_use { SESSION_SAVES, SESSION_PRINTS, SESSION_ANNOTATES, SESSION_SHOWS_SCREEN };

/* Checks the output, loads the baseline, and starts. Call session_end even if it fails. */
MUST_USE struct error *session_start(struct session *session, const struct options *options,
				     enum session_use use);
/* Prints the notes that are left. */
void session_end(struct session *session);

/* Waits for news or the deadline, printing notes and progress. An interrupt stops the engine. */
void session_wait(struct session *session, uint64_t deadline_ns);
/* Waits until sampling or loading has ended, and every name is in or was skipped. */
MUST_USE struct error *session_finish(struct session *session);
/* The caller destroys it. */
struct snapshot *session_snapshot(struct session *session, const struct snapshot_query *query);
/* Prints a table of the profile as it is now. */
MUST_USE struct error *session_print(struct session *session);
/* Runs the screen until the user quits, and stops the engine. */
MUST_USE struct error *session_show_screen(struct session *session);
