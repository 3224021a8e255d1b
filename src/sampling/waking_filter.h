/* Spares the rest of the box the cost of sampling wakings that are not of the target's threads. */
#pragma once

#include "sampling/sleepers.h"

/* The thread numbers that the kernel lets through. A zeroed one has not been set. */
struct waking_filter {
	VECTOR(struct tid_range { pid_t first, last; }) ranges;
};

/* A new filter for sched_waking, which the caller frees; NULL if the last covers all threads. */
char *waking_filter_update(struct waking_filter *filter, const struct sleepers *sleepers);
void waking_filter_deinit(struct waking_filter *filter);
