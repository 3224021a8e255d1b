/* What is known of one probe from its hits: rate, latest hits, values and latency. No lock. */
#pragma once

#include "probe/tracer.h"

enum { TALLY_LATEST_HITS = 16 };

struct hit_report {
	uint64_t time_ns;
	uint64_t duration_ns; /* in a timed function */
	pid_t tid;
	char *thread_name, *values;
};

struct tally_report {
	uint64_t hits; /* for a timed function, its entries */
	uint64_t hits_per_second;
	VECTOR(struct hit_report) latest; /* newest first */
	VECTOR(struct value_report) values;
	struct timing_report timing;
};

struct tally;

/* Borrows the plan. */
struct tally *tally_create(const struct probe_plan *plan);
void tally_destroy(struct tally *tally);

void tally_add(struct tally *tally, const struct traced_hit *hit);
/* Some hits were lost, which may have been this probe's. */
void tally_note_loss(struct tally *tally);
/* No more hits will come. */
void tally_finish(struct tally *tally);
/* How often any of its sites fired in the second up to the latest hit. */
uint64_t tally_recent_firings(const struct tally *tally);

/* The rate is that of the last whole second before `now_ns`. */
void tally_report(const struct tally *tally, uint64_t now_ns, struct tally_report *report);
void tally_report_deinit(struct tally_report *report);
