/* BPF programs that run at each sample that has a user stack, and drop none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One job in the three types that the kernel takes, by the kind of event. Descriptors, borrowed, or
 * -1. */
struct sample_programs {
	int perf_event, tracepoint, kprobe;
};

/*
 * Programs that are loaded only when needed reach a target's other samplers through this: their
 * tracepoints get them by the next drain. Any thread may call.
 */
struct program_post;
struct program_post *program_post_create(void);
/* Both ignore NULL. */
struct program_post *program_post_retain(struct program_post *post);
void program_post_release(struct program_post *post);
/* Once. It keeps descriptors of its own. */
void program_post_fill(struct program_post *post, struct sample_programs programs);

struct counters;

void counters_take_posted_programs(struct counters *counters, const struct program_post *post);

/* Gives the counters' programs, if any, to each counter that should have one and does not. */
void counters_give_programs(struct counters *counters);
void counters_gate_event(const struct counters *counters, uint32_t event, int program_fd);
/* Is there a counter on a thread that should have one? Copies that were inherited never get it. */
bool counters_programs_need_inheriting(const struct counters *counters);
