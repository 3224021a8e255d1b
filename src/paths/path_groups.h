/* Counts the calls that went the same way. A zeroed one is empty. No lock. */
#pragma once

#include "findings/report.h"

enum { PATH_MAX_GROUPS = 64 };

struct path_groups {
	VECTOR(struct path_report) paths;
	VECTOR(uint64_t) hashes;
	uint64_t ungrouped;
};

void path_groups_add(struct path_groups *groups, const struct path_report *path,
		     const char *values);
/* Fills in the report's paths. */
void path_groups_report(const struct path_groups *groups, struct tally_report *report);
void path_groups_deinit(struct path_groups *groups);
