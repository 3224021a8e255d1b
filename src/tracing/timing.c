/* Counts durations in steps that grow with them. */
#include "tracing/timing.h"

enum { STEP_BITS = 5 };
_Static_assert(1 << STEP_BITS == TIMING_OCTAVE_STEPS, "a step is chosen by its bits");

void timing_add(struct timing *timing, uint64_t duration_ns)
{
	uint64_t ns = MAX(duration_ns, 1);
	int zeros = __builtin_clzll(ns), octave = 63 - zeros;
	timing->steps[octave][(ns << zeros >> (63 - STEP_BITS)) % TIMING_OCTAVE_STEPS]++;
	timing->totals.octaves[octave]++;
	timing->totals.calls++;
	timing->totals.total_ns += duration_ns;
	timing->totals.max_ns = MAX(timing->totals.max_ns, duration_ns);
}

/* The middle of the step that holds the call of this rank. */
static uint64_t percentile_ns(const struct timing *timing, unsigned percent)
{
	uint64_t rank = (timing->totals.calls * percent + 99) / 100, seen = 0;
	for (unsigned octave = 0; octave < TIMING_OCTAVES; octave++) {
		for (unsigned step = 0; step < TIMING_OCTAVE_STEPS; step++) {
			seen += timing->steps[octave][step];
			if (seen < rank)
				continue;
			double middle = (double)(UINT64_C(1) << octave) *
					(1 + (step + 0.5) / TIMING_OCTAVE_STEPS);
			return MIN((uint64_t)middle, timing->totals.max_ns);
		}
	}
	return 0;
}

void timing_report(const struct timing *timing, struct timing_report *report)
{
	*report = timing->totals;
	report->p50_ns = percentile_ns(timing, 50);
	report->p90_ns = percentile_ns(timing, 90);
	report->p99_ns = percentile_ns(timing, 99);
}
