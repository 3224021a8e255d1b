/* A stretch of a recording's time, as --time has it. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* A zeroed one is not set. */
struct time_range {
	enum { TIME_RANGE_UNSET, TIME_RANGE_SECONDS, TIME_RANGE_SHARES } kind;
	uint64_t from_ns, to_ns; /* an open end is UINT64_MAX */
	double from_share, to_share;
	const char *text; /* as typed; borrowed */
};

/* Reads START,STOP in seconds, A%-B%, or A%/N. Several must join up. Fails with a usage error. */
MUST_USE struct error *time_range_parse(const char *text, struct time_range *range);
/* The same stretch as TIME_RANGE_SECONDS, within a recording's times. Fails if none of it is. */
MUST_USE struct error *time_range_resolve(struct time_range *range, uint64_t first_ns,
					  uint64_t last_ns);
/*
 * Forgets the slices whose middle is outside the range, which counts from the profile's start.
 * If that is not just what was asked for, *note says what is left.
 */
MUST_USE struct error *profile_keep_time_range(struct profile *profile, struct time_range range,
					       struct error **note);
