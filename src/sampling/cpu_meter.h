/*
 * Reads how much CPU time the kernel has counted for a target, whatever was sampled of it, and for
 * how much of that time each event was on the PMU. It has no lock.
 */
#pragma once

#include "sampling/counters.h"
#include "sampling/followed.h"

struct cpu_meter {
	uint64_t started_ns, read_at_ns, next_ns;
	uint64_t busy_ns;     /* as reported so far */
	uint64_t timed_count; /* likewise, of the first event that measures CPU time */
	bool has_multiplexed;

	/* For processes. */
	uint64_t family_at_start_ns, beyond_events_ns;
	/* For whole CPUs. */
	VECTOR(uint64_t) idle_ns; /* by CPU, as last read */
	int64_t not_idle_ns;
};

typedef VECTOR(struct record) record_list;

/* Once the counters are open. The meter starts out zeroed. */
void cpu_meter_start(struct cpu_meter *meter, const struct counters *counters,
		     const struct followed *followed);
void cpu_meter_deinit(struct cpu_meter *meter);

/* Reading costs more with more threads, and is then due less often. */
bool cpu_meter_is_due(const struct cpu_meter *meter, uint64_t now_ns);
/* Appends a RECORD_CPU_TIME for the time since the last reading, and any RECORD_MULTIPLEXED. */
void cpu_meter_read(struct cpu_meter *meter, const struct counters *counters,
		    const struct followed *followed, uint64_t now_ns, record_list *records);
