/* What the two sides of a probe session share. */
#pragma once

#include "base/thread.h"
#include "engine/engine_probes.h"
#include "engine/probe_session.h"
#include "tracing/tally.h"

/* Only the session's thread frees one, so it may use one without the lock. */
struct session_probe {
	struct probe_plan *plan;

	/* The thread's own. */
	struct traced_probe *traced;
	struct tally *tally;
	probed_instruction_list instructions; /* of a uprobe, from just before it is set */
	event_id callers_event;
	struct session_probe *successor; /* for a later build; only to be compared */

	/* Under the lock. */
	bool is_unwanted;
	struct probe_report report;
};

struct probe_session {
	struct engine *engine;
	int request_bell, report_bell;
	pthread_t thread;

	/* The thread's own. */
	struct target target;
	struct tracer *tracer; /* only while a probe is on */
	size_t traced_count;
	posted_stack_list stacks;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t has_suspended;
	bool is_ending, wants_suspension, is_suspended;
	VECTOR(struct session_probe *) probes;
	VECTOR(struct probe_message) messages;
};

/* Takes the plan. With the lock held. */
struct session_probe *probe_session_append(struct probe_session *session, struct probe_plan *plan);
void *probe_session_run(void *argument);
