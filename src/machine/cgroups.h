/* The paths of cgroups, by the IDs that samples carry. A zeroed table is empty; it has no lock. */
#pragma once

#include "base/string_pool.h"
#include "records/record.h"

struct cgroups {
	struct u64_map path_of_id;
	struct string_pool paths;
};

void cgroups_deinit(struct cgroups *cgroups);
void cgroups_add(struct cgroups *cgroups, uint64_t id, const char *path);
/* NULL if unknown. With may_read_proc, an ID that no record named is looked up there. */
const char *cgroups_find(struct cgroups *cgroups, const struct record *sample, bool may_read_proc);
