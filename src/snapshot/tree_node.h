/* The inside of a call tree's nodes. */
#pragma once

#include "snapshot/snapshot_internal.h"

/*
 * A node of a call tree stands for several nodes of a graph, its members, all of one function.
 * Going up, a member carries the samples that came this way; going down, its subtree has them.
 */
struct tree_member {
	struct amount amount;
	uint32_t node;
	uint32_t function; /* set while members are being dealt out to children */
};

struct call_tree {
	struct snapshot *snapshot;
	const struct call_graph *graph;
	const struct snapshot_row *row; /* NULL for a whole tree */
	enum call_direction direction;
	bool is_self_only;
};

struct tree_node {
	struct call_node shown;
	struct call_tree *tree;
	bool is_grown;
	uint32_t child_count, member_count;
	struct tree_node *children;
	struct tree_member *members; /* until it is grown; a root finds its own when it grows */
	/* What stands for it in the baseline that it was last looked up in. */
	uint64_t baseline_serial;
	const struct call_node *in_baseline;
};

static inline struct tree_node *tree_node_of(const struct call_node *node)
{
	return (struct tree_node *)node;
}

/* Works out the children, unless that is done. */
void tree_node_grow(struct tree_node *node);
/* Lists the nodes of each row, unless that is done. */
void snapshot_table_index_occurrences(struct snapshot_table *table);
