/*
 * The open perf events of a sampler: a ring for each CPU, and a counter for each event on each
 * CPU, and for each attached thread unless whole CPUs are sampled. It has no lock.
 */
#pragma once

#include "base/hash.h"
#include "events/task_filter.h"
#include "sampling/event_plan.h"
#include "sampling/rings.h"
#include "sampling/sample_programs.h"

enum { ANY_CPU = MAX_CPUS, ANY_EVENT = INT32_MAX, SIDE_EVENT = INT32_MAX - 1 };

struct counter {
	int fd;
	uint64_t id;
	uint32_t cpu, event;
	bool follows_task; /* the one on its CPU that reports a thread's forks and exit */
	bool is_on_thread, has_program;
	bool is_retired;     /* to be closed once the rings are drained */
	bool is_second;	     /* its thread may have inherited one like it, which then counts too */
	uint64_t enabled_ns; /* of one on a whole CPU, when last asked */
};

struct event_totals {
	uint64_t count, enabled_ns, running_ns;
};

/* What counters have counted so far, those that are closed included. */
struct counter_totals {
	VECTOR(uint64_t) task_ns;	    /* by CPU: how long the attached threads ran there */
	VECTOR(struct event_totals) events; /* by event; not read for per-thread software events */
};

struct counters {
	struct event_plan *plan;
	const struct resolved_target *resolved;
	bool awaits_exec; /* the launched command has not started yet */
	struct notes *notes;
	struct task_filter *filter; /* for the events that are filtered, or NULL */
	int highest_fd; /* that a counter may take, leaving the rest of the program some */

	struct sample_programs programs;
	bool has_programs;

	ring_list rings;
	VECTOR(struct counter) open;
	struct u64_map event_of_id;
	uint64_t lost_by_closed;
	struct counter_totals closed;
};

/* Which of the counters: a number, or ANY_CPU and ANY_EVENT. */
struct counter_choice {
	uint32_t cpu, event;
	bool is_second; /* when attaching: see struct counter */
};

void counters_init(struct counters *counters, struct event_plan *plan,
		   const struct resolved_target *resolved, struct notes *notes);
void counters_deinit(struct counters *counters);

/* Opens the first rings, as large as the limit on locked memory allows up to the plan's size. */
MUST_USE struct error *counters_open_rings(struct counters *counters, const cpu_list *cpus,
					   struct notes *notes);
/* For a CPU that came online. Returns 0 or an errno value. */
int counters_add_ring(struct counters *counters, uint32_t cpu);
/* Has the ring's CPU been offline since the last call? That ends events on whole CPUs for good. */
bool counters_ring_died(struct ring *ring);
/* Retires the counters on whole CPUs that have been offline since the last call. True if any. */
bool counters_retire_dead(struct counters *counters);
/* Sets, of MAX_CPUS flags, those of the CPUs that have a counter on the whole of them. */
void counters_find_covered_cpus(const struct counters *counters, bool *is_covered);
/* Closes a drained ring and its counters. */
void counters_close_ring(struct counters *counters, size_t index);

/*
 * Opens the chosen counters on a thread, or with tid -1 on whole CPUs: all of them or none.
 * The error's errnum is ESRCH if the thread has exited.
 */
MUST_USE struct error *counters_attach(struct counters *counters, pid_t tid,
				       struct counter_choice choice);
/* Stops or restarts an event's counters, those that threads inherited and later ones too. */
void counters_set_paused(struct counters *counters, uint32_t event, bool is_paused);
/* Stops the chosen counters, and marks them for closing. */
void counters_retire(struct counters *counters, struct counter_choice choice);
void counter_retire(struct counter *counter);
/* Marks those whose thread has exited, with all that it started. */
void counters_retire_exited(struct counters *counters);
void counters_close_retired(struct counters *counters);
/* A descriptor that hangs up when some attached thread's family is gone; -1 if all are. */
int counters_exit_fd(const struct counters *counters);
/* All records that found no room in a ring. 0 if the kernel is too old to say. */
uint64_t counters_read_lost(const struct counters *counters);
/* Fills zeroed totals. */
void counters_read_totals(const struct counters *counters, struct counter_totals *totals);
void counter_totals_deinit(struct counter_totals *totals);
