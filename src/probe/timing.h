/* Pairs a function's entries with its exits, and keeps a histogram of the calls. No lock. */
#pragma once

#include "base/hash.h"
#include "base/vector.h"

/* What reaching a site means for the call that reaches it. */
enum site_role {
	SITE_PLAIN, /* not part of a timed function */
	SITE_ENTRY,
	SITE_RETURN,
	SITE_TAIL_JUMP,
	/* An indirect or conditional jump: it left only if the call reaches no later exit. */
	SITE_POSSIBLE_TAIL_JUMP,
	/* A jump back to the entry: a loop, or Go's second try with a larger stack. */
	SITE_RESTART,
};

/* Tells one call from every other that is under way. */
struct call_key {
	uint64_t owner;	   /* the thread, or the goroutine */
	uint64_t position; /* on the owner's stack; the same at entry and exit */
};

enum {
	TIMING_MAX_OPEN_CALLS = 1 << 16,
	TIMING_OCTAVES = 64,	  /* octave N is from 2^N ns to just under twice that */
	TIMING_OCTAVE_STEPS = 32, /* so a percentile is within 1.6% */
};

struct timing_report {
	uint64_t calls;
	uint64_t tail_calls;	 /* of those: timed up to their jump, with no return value */
	uint64_t open_calls;	 /* under way, or left by a throw or longjmp */
	uint64_t abandoned;	 /* known to have been left without passing an exit */
	uint64_t unpaired_exits; /* whose entry was before the probe was set, or was lost */
	uint64_t p50_ns, p99_ns, max_ns;
	uint64_t octaves[TIMING_OCTAVES];
};

struct timing;

struct timing *timing_create(void);
void timing_destroy(struct timing *timing);

/* Takes hits in time order. True if this one ended a call, which then lasted *duration_ns. */
bool timing_add(struct timing *timing, enum site_role role, struct call_key key, uint64_t time_ns,
		uint64_t *duration_ns);
/* After lost hits, an open call could pair with a later call's exit: this forgets them all. */
void timing_forget_open_calls(struct timing *timing);
/* No more hits will come: calls last seen at a possible tail jump did leave there. */
void timing_finish(struct timing *timing);
void timing_report(const struct timing *timing, struct timing_report *report);
