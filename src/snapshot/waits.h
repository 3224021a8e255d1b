/* What the snapshot of off-cpu or wall time says beyond shares. */
#pragma once

#include "snapshot/snapshot.h"

/* Every wait ends in the scheduler, so it is known by the functions that say something of it. */
struct wait_place {
	const struct snapshot_function *site;	/* the program's, and the row whose Self it is */
	const struct snapshot_function *call;	/* what that called to wait, or NULL */
	const struct snapshot_function *kernel; /* where in the kernel, if that adds to it */
};

struct row_waker {
	uint64_t id;
	const struct snapshot_function *mark; /* "[woken by NAME]" */
	struct wait_place place;	      /* its site is NULL if it has no stack */
	struct amount amount;
	/* Of the thread and the stack that ended most of that time. */
	int32_t tid;				 /* 0 for an interrupt, or if unknown */
	const struct snapshot_function **frames; /* from its place outward */
	size_t frame_count;
};

/* Of a row's Self. */
struct row_waits {
	uint64_t by_state[THREAD_STATE_COUNT]; /* on the screen: all the time of its threads, in ns
						*/
	uint64_t count, longest_ns;	       /* both 0 if a file does not say */
	bool is_idle;			       /* all of its threads are set aside */

	/* Only in the rows of snapshot_waits. */
	struct wait_place place;
	enum thread_state state;
	const struct row_waker *wakers; /* longest first */
	size_t waker_count;
};

static inline enum event_span snapshot_span(const struct snapshot *snapshot)
{
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	return totals->events[totals->event].span;
}

/* Beside the SORT_BITs, for a query's row_keys. */
#define WAIT_KEY SORT_BIT(SORT_KEY_COUNT)
#define WAIT_ROW_KEYS (WAIT_KEY | SORT_BIT(SORT_DSO) | SORT_BIT(SORT_SYMBOL))

/* The part of its time range since waits were first watched; 0 if a file has no times. */
uint64_t snapshot_watched_ns(const struct snapshot *snapshot);
/* A row for each place and state. Its function is the site. */
struct snapshot_rows snapshot_waits(const struct snapshot *snapshot);
/* What is between the brackets and words of a waker's mark. The caller frees it. */
char *row_waker_name(const struct row_waker *waker);
