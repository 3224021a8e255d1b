/* The inside of a snapshot of waiting time: what each of its stacks was found to say. */
#pragma once

#include "snapshot/snapshot_internal.h"
#include "snapshot/wait_names.h"

struct wait_stack {
	enum thread_state state;
	enum wait_purpose purpose;
	struct wait_place place;
	uint32_t site_frame;
	const struct frame_line *site_line;
	struct row_waker waker; /* its mark is NULL if there is none */
};

struct thread_times {
	uint64_t by_state[THREAD_STATE_COUNT];
	bool is_idle;
};

struct snapshot_waiting {
	VECTOR(struct wait_stack) stacks;
	uint32_t *stack_of_entry; /* NO_INDEX for an entry that only lists its thread */
	struct thread_times *threads;
};

/* After snapshot_collect: reads the stacks, and takes out the entries that are not to show. */
void snapshot_read_waits(struct snapshot *snapshot);
void snapshot_waiting_destroy(struct snapshot_waiting *waiting);
/* Sums each thread's time, and marks those that only wait for work. */
void snapshot_find_idle_threads(struct snapshot *snapshot);

/* For a table with WAIT_KEY. */
void snapshot_table_group_waits(struct snapshot_table *table);
/* Gives the rows their waits, and a row of code the Self of those whose site it is. */
void snapshot_table_sum_waits(struct snapshot_table *table);
