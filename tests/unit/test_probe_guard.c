/* The budget of a probe that fires too often, and the pace at which its callers are sampled. */
#include "base/clock.h"
#include "tracing/tracer_internal.h"
#include "unit.h"

#define START_NS (5 * NS_PER_SECOND)

/* For a target that does nothing but fire: the share of ten seconds in which the probe is armed. */
static double armed_share(uint64_t firing_ns, uint64_t disarming_ns)
{
	struct rate_guard guard = {.limit = GUARD_USER_RATE};
	uint64_t now_ns = START_NS, armed_ns = 0, counted_from_ns = 0;
	for (int round = 0; round <= 10; round++) {
		uint64_t armed_at_ns = now_ns;
		rate_guard_restart(&guard, now_ns);
		while (rate_guard_admit(&guard, now_ns += firing_ns, 1))
			continue;
		now_ns += disarming_ns;
		/* The first round is what tells the cost of a firing. */
		armed_ns += round ? now_ns - armed_at_ns : 0;
		now_ns = rate_guard_rest_end(&guard, now_ns);
		counted_from_ns = round ? counted_from_ns : now_ns;
	}
	return (double)armed_ns / (double)(now_ns - counted_from_ns);
}

TEST(a_hot_target_loses_about_a_twentieth_whatever_a_firing_costs)
{
	for (uint64_t firing_ns = 500; firing_ns < 20 * NS_PER_US; firing_ns *= 2) {
		assert_true(armed_share(firing_ns, NS_PER_MS) <= 0.055);
		assert_true(armed_share(firing_ns, 40 * NS_PER_MS) <= 0.055);
	}
}

TEST(a_probe_under_its_rate_never_rests)
{
	struct rate_guard guard = {.limit = 1000};
	rate_guard_restart(&guard, START_NS);
	for (uint64_t i = 0; i < 5000; i++)
		assert_true(rate_guard_admit(&guard, START_NS + i * 1001 * NS_PER_US, 1));
}

TEST(callers_are_sampled_at_about_the_stated_rate)
{
	static const uint64_t rates[] = {15, 200, 450, 1115, 9000, 90000};
	for (size_t i = 0; i < ARRAY_COUNT(rates); i++) {
		struct traced_probe probe = {
			.options.samples_callers = true,
			.pace = {.period = 1, .since_ns = START_NS, .hits = rates[i]}};
		traced_probe_adjust_pace(&probe, START_NS + NS_PER_SECOND);
		uint64_t wanted = MIN(rates[i], PROBE_CALLERS_HZ);
		assert_in_range(rates[i] / probe.pace.period, wanted * 7 / 10, wanted * 3 / 2);
	}
}
