/*
 * The probes of a live screen. A thread of the session's own talks to the kernel and counts hits;
 * the front end's thread calls everything here, and only destroying waits.
 * Each probe is also an event of the engine's profile, sampled with stacks.
 */
#pragma once

#include "engine/engine.h"
#include "probe/tally.h"

enum {
	/* A probe that fires more often than this within a second is switched off. */
	PROBE_MAX_USER_RATE = 10000,
	PROBE_MAX_KERNEL_RATE = 100000,
	PROBE_CALLERS_HZ = 200, /* how often a busy probe's stack is sampled */
};

enum probe_state {
	PROBE_SETTING,
	PROBE_ON,
	PROBE_TOO_FAST, /* switched off; its figures stay */
	PROBE_FAILED,
};

struct probe_report {
	struct probe_key key;
	char *label;
	string_list arguments; /* as typed */
	enum probe_state state;
	size_t site_count, wanted_site_count;
	uint64_t start_ns;
	uint64_t lost_hits;   /* while it was on; which probe they belonged to is not known */
	string_list problems; /* translated: why it is off, and what some sites cannot do */
	struct tally_report tally;
};

typedef VECTOR(struct probe_report) probe_report_list;

struct probe_session;

/* The engine must be live, and outlive the session. Nothing is done until the first probe. */
struct probe_session *probe_session_create(struct engine *engine);
/* Removes every probe. */
void probe_session_destroy(struct probe_session *session);

/* Takes the plan, in place of any with the same key. */
void probe_session_set(struct probe_session *session, struct probe_plan *plan);
void probe_session_remove(struct probe_session *session, struct probe_key key);

/* Polls readable when a new report would differ. probe_session_report silences it. */
int probe_session_fd(const struct probe_session *session);
/* Appends a report for each probe, oldest first. */
void probe_session_report(struct probe_session *session, probe_report_list *reports);
void probe_report_list_deinit(probe_report_list *reports);
/* The next thing that the user must be told, which the caller then owns; or NULL. */
struct error *probe_session_take_message(struct probe_session *session);
