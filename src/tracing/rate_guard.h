/*
 * Bounds what a probe costs its target. Each second has a budget of firings; once that is spent,
 * the probe rests until the next. It only keeps the books, and has no lock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	/* At what a hit costs at worst, these take 5% of a CPU. */
	GUARD_USER_RATE = 10000,
	GUARD_KERNEL_RATE = 100000,
};

/* Set `limit` in a zeroed one. */
struct rate_guard {
	uint64_t limit;
	uint64_t budget;    /* of this second, if it is less than the limit; else 0 */
	uint64_t window_ns; /* how long the latest budget lasted; 0 if it was not spent */
	uint64_t second_start_ns, spent;
	uint64_t spent_at_ns; /* 0 while some is left */
	uint64_t run_start_ns, run_firings, least_gap_ns;
};

/* Takes firings in time order. False for those past the budget. */
bool rate_guard_admit(struct rate_guard *guard, uint64_t time_ns, uint64_t firings);
/* When a probe that has spent its budget, and was disarmed at `now_ns`, may be armed again. */
uint64_t rate_guard_rest_end(const struct rate_guard *guard, uint64_t now_ns);
/* The probe is armed from now on. */
void rate_guard_restart(struct rate_guard *guard, uint64_t now_ns);
/* How long hits may wait to be looked at, for the probe to be disarmed in time. */
uint64_t rate_guard_patience_ns(const struct rate_guard *guard, uint64_t now_ns);
