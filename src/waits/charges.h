/* Enters one wait in a profile's off-cpu and wall events, and keeps it there as it grows. */
#pragma once

#include "waits/marks.h"

enum { NO_EVENT = UINT32_MAX };

struct wait_books {
	struct profile *profile;
	struct wait_marks marks;
	event_id off_cpu, wall; /* either may be NO_EVENT */
};

struct charge {
	uint64_t from_ns, to_ns; /* what has been entered */
	hold_id place;		 /* where; 0 until something has */
};

/* Enters the wait up to `to_ns`, and moves what was entered under another stack. */
void charge_update(struct wait_books *books, struct charge *charge, struct profile_held place,
		   uint64_t to_ns);
