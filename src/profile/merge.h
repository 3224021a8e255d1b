/* Sums profiles, of any origin. Time grows with their size, and memory with what is distinct. */
#pragma once

#include "base/notes.h"
#include "profile/profile.h"

/* What tells samples apart in the sum, besides their event, stack and command. */
struct merge_detail {
	bool ids, cpus, cgroups, hosts, files;
	bool times; /* a slice for each profile, end to end */
};

struct profile_merger;

/* `sum` is a new profile, and is not to be used until the merger has finished. */
struct profile_merger *profile_merger_create(struct profile *sum, struct merge_detail detail,
					     struct notes *notes);
/* `file` names the part, in notes and as its samples' origin; NULL keeps the origin that they have.
 */
MUST_USE struct error *profile_merger_add(struct profile_merger *merger, const struct profile *part,
					  const char *file);
/* Joins the functions that different builds and formats have in common, and frees the merger. */
void profile_merger_finish(struct profile_merger *merger);
