/* Which samples of a profile to look at, and how to shape their stacks. */
#pragma once

#include "profile/frame_choice.h"

enum { QUERY_MOST_HIDDEN = 16 };

/* Left out of every stack, so that its time is its caller's. */
struct hidden_code {
	uint64_t id; /* of a snapshot_function or a snapshot_object */
	bool is_object;
};

/* An empty one lets every number pass. */
struct number_set {
	const int32_t *items;
	size_t count;
};

#define NOTHING_BESIDE UINT32_MAX

/*
 * A plain value: copy it by assignment. A zeroed one selects every sample of the first event, with
 * inlined frames. Its strings and sets are borrowed and must outlive every snapshot made with it.
 *
 * Time, thread, kernel and user filters choose the samples that shares are measured against.
 * Object and symbol filters choose rows, and the stacks that pass through them; shares stay put.
 */
struct snapshot_query {
	event_id event; /* one that the profile lacks means the first */
	/* A second event to hold the rows against, plus one. With 0, the screen pairs cycles and
	 * instructions. */
	event_id beside;
	uint64_t window_ns;	 /* the last so much time; 0 for all */
	uint64_t from_ns, to_ns; /* if to_ns is not 0, this range in place of the window */
	enum frame_choice frames;
	bool no_inline;
	bool tucks_inlined; /* rows and trees are of real functions: see snapshot/inlined.h */
	bool hide_kernel;   /* leaves out samples taken in the kernel */
	bool hide_user;	    /* leaves out samples taken in user code, and the rest's user frames */
	bool collapse_recursion;
	bool sets_idle_aside; /* of off-cpu and wall: leaves out threads that only wait for work */
	bool interactive;     /* do costly tree expansions at once, so that no key waits for them */
	bool is_unattended;   /* but no key is expected before the next snapshot, so leave those out
			       */
	unsigned row_keys;    /* SORT_BITs whose rows to work out with the snapshot, or 0 */
	unsigned tree_keys;   /* likewise, with their call trees: see call_tree_unprepared_keys */
	/* The `id` of a snapshot_object, or the `id` or `process_id` of a snapshot_thread; or 0. */
	uint64_t only_object, only_thread, only_process;
	/* A waker's mark knows its thread by number or, from folded stacks, by name alone. */
	int32_t only_tid;
	uint64_t only_name_hash;
	struct hidden_code hidden[QUERY_MOST_HIDDEN];
	size_t hidden_count;
	struct number_set pids, tids, cpus;
	const char *comms, *dsos, *symbols; /* names separated by commas, or NULL */
};
