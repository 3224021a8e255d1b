/* Loads bytes as a profile and uses it in every way, for the fuzzers of the file formats. */
#pragma once

#include "formats/load.h"
#include "formats/save.h"
#include "snapshot/baseline.h"

static inline void walk_hottest_path(const struct snapshot *snapshot, const struct call_node *node)
{
	while (call_node_child_count(node))
		node = call_node_child(node, 0);
	baseline_of_node(snapshot, node);
}

static inline void use_profile(struct profile *profile, const struct snapshot_query *query)
{
	struct snapshot *snapshot = snapshot_create(profile, query);
	struct snapshot_rows rows = snapshot_rows(snapshot, query->row_keys);
	uint64_t self = 0;
	for (size_t i = 0; i < rows.count; i++)
		self += rows.by_self[i]->self.count;
	if (self > snapshot_totals(snapshot)->shown.count)
		abort();
	if (rows.count) {
		walk_hottest_path(snapshot, call_tree_of_row(rows.by_self[0], CALL_CALLERS));
		walk_hottest_path(snapshot, call_tree_of_row(rows.by_total[0], CALL_CALLEES));
	}
	walk_hottest_path(snapshot, call_tree_inverted(snapshot));
	snapshot_destroy(snapshot);
}

static inline void load_and_use(const uint8_t *data, size_t size)
{
	struct profile *profile = profile_create();
	struct load_source source = {.fd = -1, .name = "input", .head = data, .head_size = size};
	AUTO_ERROR struct error *err = profile_load(profile, &source);
	use_profile(profile, &(struct snapshot_query){
				     .no_inline = size & 1,
				     .hide_user = size % 5 == 0,
				     .collapse_recursion = size & 2,
				     .window_ns = size % 3,
				     .row_keys = (size >> 2) % SORT_BIT(SORT_KEY_COUNT),
			     });
	if (!err)
		err = profile_save(profile, &(struct save_options){.path = "/dev/null",
								   .format = size / 4 % 4});
	profile_destroy(profile);
}
