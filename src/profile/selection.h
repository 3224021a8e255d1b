/* Applies a query's filters to what a profile stores. */
#pragma once

#include "profile/profile_internal.h"
#include "profile/query.h"

struct slice_range {
	const struct slice *first, *end;
	uint64_t from_ns, to_ns; /* the time that they cover, up to the profile's present */
};

struct slice_range query_slices(const struct snapshot_query *query, const struct profile *profile);
struct cpu_use slices_cpu_use(const struct profile *profile, const struct slice_range *range);
bool query_selects_thread(const struct snapshot_query *query, const struct stored_thread *thread);
bool query_selects_cpu(const struct snapshot_query *query, int32_t cpu);
/* By whether the sample was taken in the kernel. */
bool query_selects_leaf(const struct snapshot_query *query, const struct profile *profile,
			stack_id stack);
/* Is any object or symbol filter set? If so, a stack needs one selected function. */
bool query_filters_code(const struct snapshot_query *query);
bool query_selects_function(const struct snapshot_query *query, const struct profile *profile,
			    function_id function);
bool query_hides_function(const struct snapshot_query *query, const struct profile *profile,
			  function_id function);
/* Does it leave out stacks or frames for what is in them, whoever ran them and when? */
bool query_narrows_stacks(const struct snapshot_query *query);
/* The samples that pass all its filters, of its own event or of every one. */
uint64_t query_count_samples(const struct snapshot_query *query, const struct profile *profile,
			     bool of_its_event);
/* For each stack, whether it passes those filters. The caller frees the array. */
bool *query_select_stacks(const struct snapshot_query *query, const struct profile *profile);
