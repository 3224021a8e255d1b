/*
 * Keeps events open on a target as its threads and the CPUs come and go, and moves their records
 * to a queue. This is the sampler without its thread: calls must not overlap.
 */
#pragma once

#include "records/record_queue.h"
#include "sampling/cpu_meter.h"

struct collector {
	struct notes *notes;
	struct resolved_target resolved;
	struct event_plan plan;
	struct counters counters;
	struct followed followed;
	struct cpu_meter meter;
	struct error *no_filter;  /* why short tasks are missed, or NULL */
	struct wait_watch *waits; /* NULL while waits are not watched */
	struct program_post *programs;
	struct record_queue *queue;
	bool has_news;	     /* records were queued; the owner clears it */
	size_t untold_bytes; /* of queued samples that are no news yet */
	bool target_exited, has_seen_fork;

	int64_t clock_offset_ns;
	uint64_t drained_until_ns;
	uint64_t lost_reported;
	pid_list unannounced; /* processes that were running before whole CPUs were sampled */
	uint64_t next_check_ns, next_scan_ns;
};

/* The collector needs collector_deinit even after a failure. */
MUST_USE struct error *collector_init(struct collector *collector, const struct target *target,
				      const struct sampling_options *options, struct notes *notes);
void collector_deinit(struct collector *collector);

/* For a record that did not come from a ring. */
void collector_queue(struct collector *collector, const struct record *record);
void collector_drain(struct collector *collector);
/* Drains, and reports the CPU time that the kernel has counted if that is due. */
void collector_flush(struct collector *collector);
/* Looks for changed CPUs and new processes if it is time to. Returns when to call it again. */
uint64_t collector_maintain(struct collector *collector);
/* Closes the events of threads that have exited, and sets target_exited after the last. */
void collector_reap(struct collector *collector);
/* Stops all events, and queues what is left. */
void collector_stop(struct collector *collector);

uint32_t collector_cpu_count(const struct collector *collector);
MUST_USE struct error *collector_add_event(struct collector *collector,
					   const struct tracepoint_request *request,
					   uint32_t *event);
/* Opens an event that was appended to the plan. If that fails, it is removed. */
MUST_USE struct error *collector_open_event(struct collector *collector, uint32_t event);
void collector_remove_event(struct collector *collector, uint32_t event);
MUST_USE struct error *collector_restore_event(struct collector *collector, uint32_t event,
					       uint64_t period);
MUST_USE struct error *collector_run_at_samples(struct collector *collector,
						struct sample_programs programs);
