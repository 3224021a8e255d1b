/* What the merger's files share. */
#pragma once

#include "profile/merge.h"
#include "profile/profile_internal.h"

/* The sum's objects, functions and frames. Set `sum` in a zeroed one. */
struct merged_code {
	struct profile *sum;
	struct u64_map objects, frames; /* by a hash of what they are; each an id plus one */
	struct u64_map namesakes;	/* of names that a part had twice in one object */
};

/* For each of the part's frames that `is_used`, the sum's. The caller frees the array. */
frame_id *merged_code_add(struct merged_code *code, const struct profile *part,
			  const bool *is_used);
/* Joins functions by name, and frees the rest. */
void merged_code_finish(struct merged_code *code);
