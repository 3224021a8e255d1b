/*
 * The probes of a live screen. A thread of the session's own talks to the kernel and counts hits;
 * the front end's thread calls everything here, and only destroying and suspending wait.
 * A probe's callers are an event of the engine's profile, which also keeps its report.
 */
#pragma once

#include "engine/engine.h"
#include "probe/plan.h"

struct probe_session;

/* The engine must be live, and outlive the session. Nothing is done until the first probe. */
struct probe_session *probe_session_create(struct engine *engine);
/* Removes every probe, once the profile has its last report. */
void probe_session_destroy(struct probe_session *session);

/* Takes the plan, in place of any with the same key. */
void probe_session_set(struct probe_session *session, struct probe_plan *plan);
void probe_session_remove(struct probe_session *session, struct probe_key key);
/* Takes every probe out of the target while the program is stopped, or puts them back. */
void probe_session_suspend(struct probe_session *session, bool is_suspended);

/* Polls readable when a new report would differ. probe_session_report silences it. */
int probe_session_fd(const struct probe_session *session);
/* Appends a report for each probe, oldest first. */
void probe_session_report(struct probe_session *session, probe_report_list *reports);

struct probe_message {
	struct error *text;
	bool is_problem; /* the probe does less than was asked; else it is just news */
};

/* The next thing that the user must be told, which the caller then owns. False if there is none. */
bool probe_session_take_message(struct probe_session *session, struct probe_message *message);
