/* Self and Total inside a function, by address or by line. A call's cost is on the call. */
#pragma once

#include "snapshot/snapshot.h"

struct heat {
	struct amount self, total;
};

struct line_heat {
	const char *file; /* NULL if unknown */
	uint32_t line;
	struct heat heat;
};

#define HEAT_NO_BUCKET SIZE_MAX

/* The object that has this handle, or NULL if it has no samples. */
const struct snapshot_object *snapshot_find_object(const struct snapshot *snapshot,
						   const struct object *handle);

/*
 * Adds up addresses into the caller's buckets, such as source lines, which it zeroes first.
 * `classify` is asked once for each sampled address of the object, and gives an index or
 * HEAT_NO_BUCKET; a call is at its last byte. A stack that passes through a bucket twice counts
 * once. A NULL object has none. Returns the stacks that pass through any bucket.
 */
struct amount heat_by_bucket(const struct snapshot *snapshot, const struct snapshot_object *object,
			     size_t (*classify)(uint64_t address, void *context), void *context,
			     struct heat *buckets, size_t bucket_count);
/* The same for Self alone, which is quick; the totals stay as they are. */
void heat_self_by_bucket(const struct snapshot *snapshot, const struct snapshot_object *object,
			 size_t (*classify)(uint64_t address, void *context), void *context,
			 struct heat *buckets, size_t bucket_count);
/*
 * By the lines that the profile itself holds, so it needs no binary. Ordered by file and line; the
 * caller frees the array. Time in code inlined into the function is Total on the calling line.
 */
size_t heat_by_line(const struct snapshot *snapshot, uint64_t function, struct line_heat **lines);
