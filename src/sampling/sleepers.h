/*
 * Knows which of a target's threads are off the CPU with no stack to show for it, so that they can
 * be looked at while the wait lasts. A zeroed set is empty; it has no lock.
 */
#pragma once

#include "base/hash.h"
#include "records/record.h"
#include "sampling/sampler.h"

struct sleeper {
	struct task_id task;
	uint64_t switched_ns; /* when it last left or got a CPU, or was met */
	bool wants_look;
	bool has_stack, has_state; /* from a sample, for the wait that begins or lasts */
	bool is_listed;
};

struct sleepers {
	struct u64_map by_tid;
	bool has_grown; /* the owner clears it */
};

typedef VECTOR(struct sleeper) sleeper_list;

void sleepers_deinit(struct sleepers *sleepers);
/* NULL if it is none of the target's. Valid until the set changes. */
struct sleeper *sleepers_find(const struct sleepers *sleepers, pid_t tid);
void sleepers_forget(struct sleepers *sleepers, pid_t tid);

/* Takes any record of the target's, in time order. */
void sleepers_apply(struct sleepers *sleepers, const struct record *record);
/*
 * Takes the target's threads as they were listed at that time. Appends those that were unknown,
 * and those that have left without a word.
 */
void sleepers_compare(struct sleepers *sleepers, const task_list *listed, uint64_t listed_ns,
		      task_list *met, task_list *gone);
/* Appends copies of those that want a look and have been asleep since then, the longest first. */
void sleepers_list_wanting(const struct sleepers *sleepers, uint64_t since_ns,
			   sleeper_list *wanting);
