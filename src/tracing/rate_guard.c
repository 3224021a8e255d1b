/* Keeps a probe's budget of firings. */
#include "tracing/rate_guard.h"

#include "base/clock.h"
#include "base/macros.h"

enum {
	RUN_FIRINGS = 32,
	SPARE_SHARE = 20, /* the target loses at most one part in so many */
	LEAST_BUDGET_SHARE = 4,
	LOOKS_PER_WINDOW = 8,
};

/* A little under the target's share of a second: arming and disarming take time too. */
#define COST_PER_SECOND_NS (35 * NS_PER_MS)
#define MAX_REST_NS (2 * NS_PER_SECOND)

/* What a firing costs cannot be seen from here, but it is no more than the time between two. */
static void measure_gap(struct rate_guard *guard, uint64_t time_ns, uint64_t firings)
{
	guard->run_firings += firings;
	if (guard->run_firings < RUN_FIRINGS)
		return;
	uint64_t gap_ns = MAX((time_ns - guard->run_start_ns) / guard->run_firings, 1);
	if (!guard->least_gap_ns || gap_ns < guard->least_gap_ns)
		guard->least_gap_ns = gap_ns;
	guard->run_start_ns = time_ns;
	guard->run_firings = 0;
}

static void start_second(struct rate_guard *guard, uint64_t time_ns)
{
	guard->second_start_ns = guard->run_start_ns = time_ns;
	guard->spent = guard->spent_at_ns = guard->run_firings = guard->least_gap_ns = 0;
}

bool rate_guard_admit(struct rate_guard *guard, uint64_t time_ns, uint64_t firings)
{
	if (guard->spent_at_ns)
		return false;
	time_ns = MAX(time_ns, guard->run_start_ns);
	if (time_ns - guard->second_start_ns >= NS_PER_SECOND) {
		guard->budget = guard->window_ns = 0;
		start_second(guard, time_ns);
	}
	measure_gap(guard, time_ns, firings);
	guard->spent += firings;
	if (guard->spent <= (guard->budget ?: guard->limit))
		return true;
	guard->spent_at_ns = time_ns;
	guard->window_ns = MAX(time_ns - guard->second_start_ns, 1);
	return false;
}

uint64_t rate_guard_rest_end(const struct rate_guard *guard, uint64_t now_ns)
{
	/* The target went on paying until the probe was disarmed, and gets that back. */
	uint64_t overrun_ns = now_ns - MIN(guard->spent_at_ns, now_ns);
	uint64_t busy_ns = MIN(guard->spent * guard->least_gap_ns, guard->window_ns) + overrun_ns;
	uint64_t owed_ns =
		MIN(MIN(busy_ns, COST_PER_SECOND_NS + overrun_ns) * SPARE_SHARE, MAX_REST_NS);
	return guard->second_start_ns + MAX(owed_ns, NS_PER_SECOND);
}

void rate_guard_restart(struct rate_guard *guard, uint64_t now_ns)
{
	if (guard->spent_at_ns && guard->least_gap_ns)
		guard->budget = CLAMP(COST_PER_SECOND_NS / guard->least_gap_ns,
				      guard->limit / LEAST_BUDGET_SHARE + 1, guard->limit);
	start_second(guard, now_ns);
}

uint64_t rate_guard_patience_ns(const struct rate_guard *guard, uint64_t now_ns)
{
	if (!guard->window_ns || now_ns - guard->second_start_ns >= NS_PER_SECOND)
		return UINT64_MAX;
	return MAX(guard->window_ns / LOOKS_PER_WINDOW, NS_PER_MS);
}
