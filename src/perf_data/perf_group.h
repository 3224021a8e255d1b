/*
 * With {a,b}:S only the group's leader is sampled, and each sample holds the counts of all. What
 * an event counted since the last sample becomes its sample at the same place.
 */
#pragma once

#include "perf_data/perf_header.h"

/* The counts as last seen. A zeroed one is empty. */
struct group_counts {
	struct u64_map last;
};

void group_counts_deinit(struct group_counts *counts);
/* Passes on a sample for each event whose count has grown. `values` is from record_peek_counts. */
void group_counts_split(struct group_counts *counts, const struct perf_header *header,
			const struct record *leader, struct cursor values,
			void (*take)(void *context, struct record *sample), void *context);
