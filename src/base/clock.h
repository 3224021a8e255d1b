/* The one clock of a live run: samples are stamped with it too. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return timespec_ns(now);
}

static inline uint64_t clock_thread_cpu_ns(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return timespec_ns(used);
}

/* Since the epoch. It may jump. */
static inline uint64_t clock_date_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return timespec_ns(now);
}

/* A timeout for poll() that ends no sooner than the deadline, and within an hour. */
static inline int clock_ms_until(uint64_t deadline_ns)
{
	const uint64_t hour_ms = 3600000;
	uint64_t now_ns = clock_now_ns();
	if (deadline_ns <= now_ns)
		return 0;
	uint64_t ms = (deadline_ns - now_ns - 1) / NS_PER_MS + 1;
	return (int)(ms < hour_ms ? ms : hour_ms);
}
