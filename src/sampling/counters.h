/*
 * The open perf events of a sampler: a ring for each CPU, and a counter for each event on each
 * CPU, and for each attached thread unless whole CPUs are sampled. It has no lock.
 */
#pragma once

#include "base/hash.h"
#include "sampling/event_plan.h"
#include "sampling/rings.h"

enum { ANY_CPU = MAX_CPUS, ANY_EVENT = INT32_MAX, SIDE_EVENT = INT32_MAX - 1 };

struct counter {
	int fd;
	uint64_t id;
	uint32_t cpu, event;
	bool follows_task; /* the one on its CPU that reports a thread's forks and exit */
	bool is_retired;   /* to be closed once the rings are drained */
};

struct counters {
	struct event_plan *plan;
	const struct resolved_target *resolved;
	bool awaits_exec; /* the launched command has not started yet */
	core_pmu_types pmu_types;
	int highest_fd; /* that a counter may take, leaving the rest of the program some */

	ring_list rings;
	VECTOR(struct counter) open;
	struct u64_map event_of_id;
	uint64_t lost_by_closed;
};

/* Which of the counters: a number, or ANY_CPU and ANY_EVENT. */
struct counter_choice {
	uint32_t cpu, event;
};

void counters_init(struct counters *counters, struct event_plan *plan,
		   const struct resolved_target *resolved);
void counters_deinit(struct counters *counters);

/* Opens the first rings, as large as the limit on locked memory allows up to the plan's size. */
MUST_USE struct error *counters_open_rings(struct counters *counters, const cpu_list *cpus,
					   struct notes *notes);
/* For a CPU that came online. Returns 0 or an errno value. */
int counters_add_ring(struct counters *counters, uint32_t cpu);
/* Has the ring's CPU been offline since the last call? That ends events on whole CPUs for good. */
bool counters_ring_died(struct ring *ring);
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
/* Marks those whose thread has exited, with all that it started. */
void counters_retire_exited(struct counters *counters);
void counters_close_retired(struct counters *counters);
/* A descriptor that hangs up when some attached thread's family is gone; -1 if all are. */
int counters_exit_fd(const struct counters *counters);
/* All records that found no room in a ring. 0 if the kernel is too old to say. */
uint64_t counters_read_lost(const struct counters *counters);
