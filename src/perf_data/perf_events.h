/* Which events a recording has to show, and what they are called. */
#pragma once

#include "perf_data/perf_header.h"

/* Names the tracepoints by the formats that perf copied from tracefs. */
void perf_events_take_tracing_data(struct perf_header *header, struct cursor data);
/* Names a tracepoint, unless the recording does so in a better way. */
void perf_events_name_tracepoint(struct perf_header *header, uint64_t id, const char *name);
/* Names the rest, and numbers those that can have samples. Those of several cores become one. */
void perf_events_settle(struct perf_header *header);
