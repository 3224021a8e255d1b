/* BPF programs that run at each sample that has a user stack, and drop none. */
#pragma once

#include <stdbool.h>

/* One job in the three types that the kernel takes, by the kind of event. Descriptors, borrowed. */
struct sample_programs {
	int perf_event, tracepoint, kprobe;
};

struct counters;

/* Gives the counters' programs, if any, to each counter that should have one and does not. */
void counters_give_programs(struct counters *counters);
/* Is there a counter on a thread that should have one? Copies that were inherited never get it. */
bool counters_programs_need_inheriting(const struct counters *counters);
