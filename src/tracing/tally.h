/* What is known of one probe from its hits: rate, values, latency, slow calls and paths. No lock.
 */
#pragma once

#include "tracing/tracer.h"

enum { TALLY_LATEST_HITS = 16, TALLY_SLOWEST_CALLS = 10 };

struct tally;

/* Borrows the plan. Times count from `start_ns`. */
struct tally *tally_create(const struct probe_plan *plan, uint64_t start_ns);
/* NULL is ignored. */
void tally_destroy(struct tally *tally);

/* Call it once the probe is set, before its first hit. */
void tally_start(struct tally *tally, const struct traced_probe *probe);
void tally_add(struct tally *tally, const struct traced_hit *hit);
/* The rate is that of the last whole second before `now_ns`. */
void tally_report(const struct tally *tally, uint64_t now_ns, struct tally_report *report);

/* A report with all that the plan itself tells, and no figures. */
struct probe_report probe_report_of_plan(const struct probe_plan *plan);
