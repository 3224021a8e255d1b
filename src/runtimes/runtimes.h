/*
 * Finds the Python, Java and JavaScript runtimes among the sampled processes, and gives their
 * stacks the program's own frames. Nothing is read or loaded for a process that has none. On the
 * profile's thread.
 */
#pragma once

#include "sampling/sampler.h"
#include "unwind/unwinder.h"

struct runtimes_setup {
	struct machine *machine;
	struct unwinder *unwinder;
	struct object_store *store;
	struct notes *notes;
	/* As in struct unwinder_options. */
	uint32_t (*label_frame)(void *context, struct code_location location);
	/* Told of the program or library that is a runtime whose frames will be shown. */
	void (*found_machinery)(void *context, struct object *object);
	void *context;
};

struct runtimes;

struct runtimes *runtimes_create(const struct runtimes_setup *setup);
void runtimes_destroy(struct runtimes *runtimes);
/*
 * The processes are running; until this is called, none is read. The result is for the target of
 * every sampler whose stacks come here, and lives as long as `runtimes`.
 */
struct program_post *runtimes_go_live(struct runtimes *runtimes);
/* Where the records come from, if the caller has that. */
void runtimes_set_sampler(struct runtimes *runtimes, struct sampler *sampler, bool is_launched);
/* Call before stacks are taken at a tracepoint or a probe. */
void runtimes_expect_tracepoints(struct runtimes *runtimes);

/* Takes any record, after the machine has. */
void runtimes_apply(struct runtimes *runtimes, const struct record *record);
/* Forgets the processes that are gone by a time on the records' clock, or with 0 the latest. */
void runtimes_advance(struct runtimes *runtimes, uint64_t time_ns);

/* Call before the sample's user stack is unwound, and pass that stack to runtimes_finish_sample. */
void runtimes_begin_sample(struct runtimes *runtimes, struct process *process,
			   const struct record *sample);
/* The stack with the runtime's frames. Valid until the next sample. */
struct user_stack runtimes_finish_sample(struct runtimes *runtimes, const struct record *sample,
					 struct user_stack native, bool with_callers);
