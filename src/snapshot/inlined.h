/* How inlined functions and the real ones that hold them belong together. */
#pragma once

#include "snapshot/snapshot.h"

/* A function's inlined code, nested as it was inlined. The root is the function itself. */
struct inlined_part {
	const struct snapshot_function *function;
	struct amount self;		  /* with that of the parts inside it */
	const struct inlined_part *parts; /* hottest first */
	size_t part_count;
};

/* NULL unless the query tucks inlined functions, and some of this one's Self lies in such. */
const struct inlined_part *snapshot_inlined_parts(const struct snapshot *snapshot,
						  const struct snapshot_function *function);

struct inlined_holder {
	const struct snapshot_function *function; /* one of the hottest; NULL if none is known */
	bool has_others;
};

struct inlined_holder snapshot_holder_of(const struct snapshot *snapshot,
					 const struct snapshot_function *inlined);
