/*
 * The events that give waits their stacks and their wakers. A stack costs the thread that is
 * switching several microseconds, so at high rates the full events pause, and cheaper ones go on.
 */
#pragma once

#include "records/sched_fields.h"
#include "sampling/collector.h"

enum { NO_PLANNED_EVENT = UINT32_MAX };

struct throttle {
	uint32_t full, cheap; /* events, or NO_PLANNED_EVENT; `cheap` runs while `full` pauses */
	bool is_slowed;
	uint64_t paid_until_ns;	  /* each full sample is paid for with a share of a second */
	uint64_t rests_until_ns;  /* after a loss, it is slow to give up the cheap event */
	uint64_t since_ns, count; /* of the second that is being counted while slowed */
};

struct wait_events {
	bool has_switch_samples, has_states, has_wakers;
	struct sched_fields switch_fields, waking_fields;
	struct throttle leaving, waking;
};

/* Opens the switch records, and with them all that is allowed. What is not becomes a note. */
MUST_USE struct error *wait_events_open(struct wait_events *events, struct collector *collector);
MUST_USE struct error *wait_events_add_wakers(struct wait_events *events,
					      struct collector *collector);
/* Has the kernel report only the waking of these threads, and of all that start later. */
void wait_events_aim_wakers(struct wait_events *events, struct collector *collector,
			    const char *filter);

/* Counts any record towards the rates. It may be called while the rings are drained. */
void wait_events_count(struct wait_events *events, struct collector *collector,
		       const struct record *record);
/* Takes up the full events again once the rates have fallen. */
void wait_events_relax(struct wait_events *events, struct collector *collector, uint64_t now_ns);
