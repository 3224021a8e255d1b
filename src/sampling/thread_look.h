/* Reads the state and the stacks of a thread that is asleep, without stopping it. */
#pragma once

#include "base/text.h"
#include "records/record.h"
#include "sampling/sampler.h"

/* Room for one look. Zero it. */
struct thread_look {
	struct record record; /* a SAMPLE_LOOKED that points into the rest; it has no time yet */
	bool was_refused;     /* its user stack may not be read */
	struct text kernel_stack;
	uint64_t registers[64]; /* by perf's numbers, and then closed up */
	uint8_t *stack;
};

/* The result holds only if the thread did not run meanwhile, which the caller must check. */
void thread_look_take(struct thread_look *look, struct task_id task, bool with_stacks);
void thread_look_deinit(struct thread_look *look);
