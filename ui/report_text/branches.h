/* The part of a call tree that is worth printing, in the order in which it is to be read. */
#pragma once

#include "base/vector.h"
#include "snapshot/call_tree.h"

struct branch {
	const struct snapshot_function *function;
	const struct call_node *node; /* NULL in a tree that was turned around */
	struct amount total;
	struct amount ending; /* of the total, the stacks that go no further */
	size_t parent, first_child, child_count;
	uint32_t depth;
	bool is_cut; /* it has children that were too deep */
};

/* The root is first. A branch's children stand together, hottest first. */
typedef VECTOR(struct branch) branch_list;

struct branch_limits {
	const struct snapshot *snapshot;
	double least_share;
	uint32_t most_depth;
};

/* Each fills an empty list. The first returns whether any branch was cut. */
bool branches_copy(const struct call_node *root, struct branch_limits limits,
		   branch_list *branches);
/* Of each path that was cut, keeps only so many branches after its last fork. */
void branches_shorten_cut(branch_list *branches, uint32_t kept);
/* Paths that start at the far ends of the tree's, and end at its root. */
void branches_turn_around(const struct call_node *root, struct branch_limits limits,
			  branch_list *branches);
