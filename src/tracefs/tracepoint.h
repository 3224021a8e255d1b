/* Looks up a tracepoint or a probe event in tracefs. Any thread may call. */
#pragma once

#include <event-parse.h>
#include <stdint.h>

#include "base/error.h"

/* Adds the event's format to `formats`, which owns the result. Its `id` is what perf opens. */
MUST_USE struct error *tracepoint_load(struct tep_handle *formats, const char *system,
				       const char *name, struct tep_event **event);
/* The same, and as root even where tracefs is not mounted. No mount table changes. */
MUST_USE struct error *tracepoint_load_anyhow(struct tep_handle *formats, const char *system,
					      const char *name, struct tep_event **event);
MUST_USE struct error *tracepoint_find_id(const char *system, const char *name, uint64_t *id);
