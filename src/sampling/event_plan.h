/* Decides what to ask of the kernel: the attributes of each event, and the size of the rings. */
#pragma once

#include "events/event_variants.h"
#include "records/decode.h"
#include "sampling/resolved_target.h"

struct planned_event {
	char *name, *filter;
	struct perf_event_attr attr;
	struct record_layout layout;
	struct sampled_event shown;
	bool has_default_rate, removed, is_paused;
	bool is_box_wide;      /* opened on whole CPUs, whatever the target is */
	bool is_filtered;      /* likewise, but the kernel keeps only the target's samples */
	variant_list variants; /* none if `attr` holds for every CPU */
	bool is_on_pmu;	       /* so it can be multiplexed */
	bool has_long_periods; /* a short task can begin and end inside one */
	bool joins_group;      /* that of the event before it */
};

static inline bool planned_event_runs_on(const struct planned_event *event, uint32_t cpu)
{
	return !event->variants.count || event_variants_for_cpu(&event->variants, cpu);
}

struct event_plan {
	struct perf_access access;
	VECTOR(struct planned_event *) events;
	uint32_t first_added_event;	  /* those before it come from the options, and stay */
	struct perf_event_attr side_attr; /* a dummy event that reports tasks and mappings */
	struct record_layout side_layout;
	size_t ring_bytes;

	enum call_graph_mode call_graph;
	uint32_t stack_bytes;
	bool is_cpu_wide, reports_mappings;
	uint64_t max_rate_hz, clock_rate_hz;
	uint16_t max_stack;
};

/* Fills a zeroed plan whose access is set. */
MUST_USE struct error *event_plan_init(struct event_plan *plan,
				       const struct sampling_options *options,
				       const struct resolved_target *resolved, uint32_t cpu_count,
				       struct notes *notes);
void event_plan_deinit(struct event_plan *plan);

/* Adapts the events to rings that are smaller than planned, and says so. */
void event_plan_shrink_rings(struct event_plan *plan, size_t ring_bytes, uint32_t cpu_count,
			     struct notes *notes);
/* Would a task filter serve any event? */
bool event_plan_wants_filter(const struct event_plan *plan);
/* Moves those events, with their groups, from threads to whole CPUs. */
void event_plan_use_filter(struct event_plan *plan);
/*
 * The kernel lowers its limit on the rate when samples take too long, and then refuses new counters
 * above it. True if it has.
 */
bool event_plan_reread_max_rate(struct event_plan *plan);
bool event_plan_has_span(const struct event_plan *plan);
/* Appends those that it lacks of an event for CPU time, off-cpu and wall. */
MUST_USE struct error *event_plan_add_spans(struct event_plan *plan, struct notes *notes);
/* Appends an event. */
void event_plan_add_tracepoint(struct event_plan *plan, const struct tracepoint_request *request);
/* Takes back an event's removal, and gives it a period. */
void event_plan_restore(struct event_plan *plan, uint32_t event, uint64_t period);
/* Makes an event report tasks and mappings as well, in place of the dummy. */
void event_plan_carry_side_records(const struct event_plan *plan, struct perf_event_attr *attr);
