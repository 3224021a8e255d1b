/*
 * The records inside the compressed records of `perf record -z`. Together those form one zstd
 * stream, and a record may start in one and end in the next.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

struct perf_inflater;

struct perf_inflater *perf_inflater_create(void);
void perf_inflater_destroy(struct perf_inflater *inflater);

/* Copies up to 64 KiB of the stream. Call it once perf_inflater_next has run dry. */
void perf_inflater_feed(struct perf_inflater *inflater, const void *bytes, size_t size);
/* An aligned record that lasts until the next call. NULL if more must be fed, or on damage. */
const struct perf_event_header *perf_inflater_next(struct perf_inflater *inflater);
bool perf_inflater_is_damaged(const struct perf_inflater *inflater);
/* Is the start of a record still waiting for its end? */
bool perf_inflater_has_leftover(const struct perf_inflater *inflater);
