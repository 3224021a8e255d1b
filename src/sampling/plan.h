/* Decides what to ask of the kernel: the attributes of each event, and the size of the rings. */
#pragma once

#include "records/decode.h"
#include "sampling/scope.h"

struct planned_event {
	char *name;
	struct perf_event_attr attr;
	struct record_layout layout;
	struct sampled_event shown;
	bool has_default_rate, removed;
};

struct plan {
	struct perf_access access;
	VECTOR(struct planned_event *) events;
	uint32_t first_added_event;	  /* those before it come from the options, and stay */
	struct perf_event_attr side_attr; /* a dummy event that reports tasks and mappings */
	struct record_layout side_layout;
	size_t ring_bytes;

	enum call_graph_mode call_graph;
	uint32_t stack_bytes;
	bool is_cpu_wide;
	uint64_t max_rate_hz;
	uint16_t max_stack;
};

/* Fills a zeroed plan whose access is set. NULL options give no events and no stacks. */
MUST_USE struct error *plan_init(struct plan *plan, const struct sampling_options *options,
				 const struct scope *scope, uint32_t cpu_count,
				 struct notes *notes);
void plan_deinit(struct plan *plan);

/* Adapts the events to rings that are smaller than planned, and says so. */
void plan_shrink_rings(struct plan *plan, size_t ring_bytes, uint32_t cpu_count,
		       struct notes *notes);
/* Appends an event. */
void plan_add_tracepoint(struct plan *plan, const struct tracepoint_request *request);
/* Makes an event report tasks and mappings as well, in place of the dummy. */
void plan_carry_side_records(const struct plan *plan, struct perf_event_attr *attr);
