/* What a change from a baseline is measured in. */
#pragma once

#include "profile/units.h"
#include "snapshot/snapshot.h"

enum compare_by {
	COMPARE_BY_DEFAULT,
	COMPARE_BY_SHARE,
	COMPARE_BY_TIME, /* for the same work, done twice */
	COMPARE_BY_RATE, /* time in each second, for stretches of work that goes on */
};

struct comparison {
	enum compare_by by;  /* less than was asked for, if the two profiles do not allow that */
	bool counts_samples; /* since one of them does not say what a sample stands for */
	double now, before;  /* the two wholes; by rate, for one second */
	const struct profile_event *event;
};

struct comparison comparison_of(const struct snapshot *now, const struct snapshot *baseline,
				enum compare_by wanted);
/* As a share of the baseline's whole. Each share is of its own profile. */
double comparison_change(const struct comparison *comparison, double share_now,
			 double share_before);
/* Spells one of the two wholes. */
struct quantity_text comparison_format(const struct comparison *comparison, double whole);
