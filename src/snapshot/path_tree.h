/*
 * A tree of labelled nodes with sample amounts, laid out in preorder so that a subtree is a range
 * and every sum over the tree is one pass. Node 0 is the root; its label means nothing.
 */
#pragma once

#include "profile/profile_internal.h"
#include "snapshot/heat.h"

struct path_tree {
	uint32_t count;
	uint32_t *parents, *labels;
	uint32_t *ends; /* the node after the last descendant */
	/* Few nodes have an amount of their own. A rank counts the earlier ones; there are count
	 * + 1. */
	uint32_t *ranks;
	struct amount *sums; /* by rank: of the own amounts of all earlier nodes */
};

/* A pass over a large tree waits for memory at each fork, unless it asks this many items ahead. */
enum { NEAR_AHEAD = 48, FAR_AHEAD = 2 * NEAR_AHEAD };

struct path_step {
	uint32_t parent, label;
};

struct path_builder {
	VECTOR(struct path_step) steps;
	VECTOR(uint32_t) leaves;
	VECTOR(struct amount) amounts; /* of the leaves */
	struct hash_index index; /* of the children that do not come right after their parent */
};

/* The own amounts of the nodes from `first` up to `end`. */
static inline struct amount path_tree_between(const struct path_tree *tree, uint32_t first,
					      uint32_t end)
{
	return amount_minus(tree->sums[tree->ranks[end]], tree->sums[tree->ranks[first]]);
}

static inline struct amount path_tree_self(const struct path_tree *tree, uint32_t node)
{
	return path_tree_between(tree, node, node + 1);
}

static inline struct amount path_tree_total(const struct path_tree *tree, uint32_t node)
{
	return path_tree_between(tree, node, tree->ends[node]);
}

static inline bool amount_is_zero(struct amount amount)
{
	return !amount.count && !amount.weight;
}

void path_builder_init(struct path_builder *builder);
/* A new child, for a caller that knows there is none like it. */
static inline uint32_t path_builder_append(struct path_builder *builder, uint32_t parent,
					   uint32_t label)
{
	vector_push(&builder->steps, {.parent = parent, .label = label});
	return (uint32_t)builder->steps.count - 1;
}

/* The child with the label, made if need be. It may miss one that was appended. */
uint32_t path_builder_child(struct path_builder *builder, uint32_t parent, uint32_t label);
void path_builder_add(struct path_builder *builder, uint32_t node, struct amount amount);
/*
 * Uses up the builder; nodes with no amount under them are left out. Returns each built node's
 * place in the tree, in an array that the caller frees.
 */
uint32_t *path_builder_finish(struct path_builder *builder, struct path_tree *tree);
/* The same in three steps, for a caller that has the amounts anyway and lists only `leaves`. */
uint32_t *path_builder_lay_out(struct path_builder *builder, struct path_tree *tree);
static inline void path_tree_add(struct path_tree *tree, uint32_t node, struct amount amount)
{
	amount_add(&tree->sums[tree->ranks[node + 1]], amount);
}
void path_tree_add_up(struct path_tree *tree);
void path_tree_deinit(struct path_tree *tree);

/* Sets each bucket's Self and Total. A label's bucket may be NO_INDEX. */
struct amount path_tree_sum(const struct path_tree *tree, const uint32_t *bucket_of_label,
			    struct heat *buckets, size_t bucket_count);
