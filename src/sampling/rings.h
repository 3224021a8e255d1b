/* The rings that the kernel writes records to, one for each CPU, and reading them in time order. */
#pragma once

#include "records/decode.h"

#include "base/vector.h"

struct ring {
	int fd; /* of the event that owns it; other events write here too */
	uint32_t cpu;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t data_bytes;
	uint64_t head, tail;
	uint64_t enabled_ns; /* of the owner, when last asked */
};

typedef VECTOR(struct ring) ring_list;

/*
 * Opens `owner` and maps its ring; data_bytes is a power of two, and at least a page.
 * Returns 0 or an errno value, which is ENOMEM if the ring is too large to lock.
 */
int ring_open(struct ring *ring, const struct perf_event_attr *owner, pid_t pid, uint32_t cpu,
	      size_t data_bytes);
void ring_close(struct ring *ring);
bool ring_has_records(const struct ring *ring);

/*
 * Passes on every record stamped up to until_ns, oldest first, and frees its room. That time must
 * have come before the call. `layout` need only place the time, which all events must have alike.
 */
void rings_drain(ring_list *rings, const struct record_layout *layout, uint64_t until_ns,
		 void (*take)(void *context, const void *bytes), void *context);
