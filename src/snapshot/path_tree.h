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
	uint32_t *ends;	     /* the node after the last descendant */
	struct amount *sums; /* of the own amounts of all earlier nodes; has count + 1 items */
};

struct path_step {
	uint32_t parent, label;
	uint32_t first_child; /* most nodes have no other, and then need no place in the index */
};

struct path_leaf {
	uint32_t node;
	struct amount amount;
};

struct path_builder {
	VECTOR(struct path_step) steps;
	VECTOR(struct path_leaf) leaves;
	struct hash_index index;
};

static inline struct amount path_tree_self(const struct path_tree *tree, uint32_t node)
{
	return amount_minus(tree->sums[node + 1], tree->sums[node]);
}

static inline struct amount path_tree_total(const struct path_tree *tree, uint32_t node)
{
	return amount_minus(tree->sums[tree->ends[node]], tree->sums[node]);
}

static inline bool amount_is_zero(struct amount amount)
{
	return !amount.count && !amount.weight;
}

void path_builder_init(struct path_builder *builder);
/* A new child, for a caller that knows there is none like it. */
uint32_t path_builder_append(struct path_builder *builder, uint32_t parent, uint32_t label);
/* The child with the label among those made here, made if need be. */
uint32_t path_builder_child(struct path_builder *builder, uint32_t parent, uint32_t label);
void path_builder_add(struct path_builder *builder, uint32_t node, struct amount amount);
/*
 * Uses up the builder; nodes with no amount under them are left out. Returns each built node's
 * place in the tree, in an array that the caller frees.
 */
uint32_t *path_builder_finish(struct path_builder *builder, struct path_tree *tree);
void path_tree_deinit(struct path_tree *tree);

/* Sets each bucket's Self and Total. A label's bucket may be NO_INDEX. */
struct amount path_tree_sum(const struct path_tree *tree, const uint32_t *bucket_of_label,
			    struct heat *buckets, size_t bucket_count);
