/* A histogram of how long calls took. A zeroed one is empty. No lock. */
#pragma once

#include "findings/report.h"

enum { TIMING_OCTAVE_STEPS = 32 }; /* so a percentile is within 1.6% */

struct timing {
	struct timing_report totals;
	uint64_t steps[TIMING_OCTAVES][TIMING_OCTAVE_STEPS];
};

void timing_add(struct timing *timing, uint64_t duration_ns);
void timing_report(const struct timing *timing, struct timing_report *report);
