/*
 * The threads that a sampler's events reach, whether attached to or by inheritance.
 * A zeroed set is empty; it has no lock.
 */
#pragma once

#include "base/hash.h"
#include "sampling/resolved_target.h"

struct followed {
	struct u64_map by_tid;
	size_t count_after_pruning;
};

void followed_deinit(struct followed *followed);

void followed_add(struct followed *followed, struct task_id task);
bool followed_has(const struct followed *followed, struct task_id task);
void followed_list(const struct followed *followed, task_list *tasks);
/* Takes note of forks and exits. */
void followed_apply(struct followed *followed, const struct record *record);
/* Forgets threads whose exit was missed, once there can be many. */
void followed_prune(struct followed *followed);

/*
 * A thread that starts while its parent is being attached to may inherit any part of the counters,
 * so it gets its own as well. Of those that sample one event of a thread on one CPU, the first to
 * be heard from counts. Is this sample from another?
 */
bool followed_is_duplicate(struct followed *followed, const struct record *sample,
			   uint64_t counter_id);
/* The event's counters are closed, so the next to report will speak for each thread. */
void followed_forget_event(struct followed *followed, uint32_t event);
