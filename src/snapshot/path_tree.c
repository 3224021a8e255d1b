/* Builds trees in any order, lays them out in preorder, and sums over them. */
#include "snapshot/path_tree.h"

#include "base/memory.h"

void path_builder_init(struct path_builder *builder)
{
	*builder = (struct path_builder){0};
	path_builder_append(builder, 0, 0);
}

uint32_t path_builder_child(struct path_builder *builder, uint32_t parent, uint32_t label)
{
	if (parent + 1 == builder->steps.count)
		return path_builder_append(builder, parent, label);
	const struct path_step *next = &builder->steps.items[parent + 1];
	if (next->parent == parent && next->label == label)
		return parent + 1;
	uint64_t hash = hash_u64((uint64_t)parent << 32 | label);
	hash_index_for_each (probe, &builder->index, hash) {
		const struct path_step *step = &builder->steps.items[probe.item];
		if (step->parent == parent && step->label == label)
			return probe.item;
	}
	hash_index_add(&builder->index, hash, (uint32_t)builder->steps.count);
	return path_builder_append(builder, parent, label);
}

void path_builder_add(struct path_builder *builder, uint32_t node, struct amount amount)
{
	vector_push(&builder->leaves, node);
	vector_push(&builder->amounts, amount);
}

/* The nodes that each subtree keeps. Parents precede children, so one pass backward will do. */
static uint32_t *path_builder_sizes(const struct path_builder *builder)
{
	uint32_t *sizes = xcalloc(builder->steps.count, sizeof(*sizes));
	vector_for_each (leaf, &builder->leaves)
		sizes[*leaf] = 1;
	sizes[0] = 1;
	for (size_t node = builder->steps.count - 1; node > 0; node--) {
		if (node >= FAR_AHEAD)
			__builtin_prefetch(&sizes[builder->steps.items[node - FAR_AHEAD].parent]);
		uint32_t *above = &sizes[builder->steps.items[node].parent];
		if (sizes[node])
			*above = MAX(*above, 1) + sizes[node];
	}
	return sizes;
}

/* Sizes turn into places, and an end grows to its final value as children are placed. */
static void place_nodes(const struct path_builder *builder, uint32_t *places,
			struct path_tree *tree)
{
	uint32_t *ends = tree->ends = xcalloc(tree->count, sizeof(uint32_t));
	uint32_t *labels = tree->labels = xcalloc(tree->count, sizeof(uint32_t));
	places[0] = 0;
	ends[0] = 1;
	const struct path_step *steps = builder->steps.items;
	for (size_t node = 1, count = builder->steps.count; node < count; node++) {
		if (node + FAR_AHEAD < count) {
			__builtin_prefetch(&places[steps[node + FAR_AHEAD].parent]);
			__builtin_prefetch(&ends[places[steps[node + NEAR_AHEAD].parent]]);
		}
		uint32_t size = places[node];
		if (!size)
			continue;
		struct path_step step = steps[node];
		uint32_t *end_of_parent = &ends[places[step.parent]], place = *end_of_parent;
		*end_of_parent = place + size;
		places[node] = place;
		ends[place] = place + 1;
		labels[place] = step.label;
	}
}

static void find_parents(struct path_tree *tree)
{
	tree->parents = xcalloc(tree->count, sizeof(uint32_t));
	for (uint32_t node = 0; node < tree->count; node++)
		for (uint32_t child = node + 1; child < tree->ends[node]; child = tree->ends[child])
			tree->parents[child] = node;
}

static void rank_leaves(const struct path_builder *builder, const uint32_t *places,
			struct path_tree *tree)
{
	uint32_t *ranks = tree->ranks = xcalloc((size_t)tree->count + 1, sizeof(uint32_t));
	vector_for_each (leaf, &builder->leaves)
		ranks[places[*leaf] + 1] = 1;
	uint32_t rank_count = 0;
	for (uint32_t node = 1, count = tree->count; node <= count; node++)
		ranks[node] = rank_count += ranks[node];
	tree->sums = xcalloc((size_t)rank_count + 1, sizeof(struct amount));
}

uint32_t *path_builder_lay_out(struct path_builder *builder, struct path_tree *tree)
{
	hash_index_deinit(&builder->index);
	uint32_t *places = path_builder_sizes(builder);
	*tree = (struct path_tree){.count = places[0]};
	place_nodes(builder, places, tree);
	vector_deinit(&builder->steps);
	rank_leaves(builder, places, tree);
	for (size_t i = 0; i < builder->amounts.count; i++)
		path_tree_add(tree, places[builder->leaves.items[i]], builder->amounts.items[i]);
	vector_deinit(&builder->leaves);
	vector_deinit(&builder->amounts);
	find_parents(tree);
	return places;
}

void path_tree_add_up(struct path_tree *tree)
{
	for (uint32_t rank = 0, count = tree->ranks[tree->count]; rank < count; rank++)
		amount_add(&tree->sums[rank + 1], tree->sums[rank]);
}

uint32_t *path_builder_finish(struct path_builder *builder, struct path_tree *tree)
{
	uint32_t *places = path_builder_lay_out(builder, tree);
	path_tree_add_up(tree);
	return places;
}

void path_tree_deinit(struct path_tree *tree)
{
	free(tree->parents);
	free(tree->labels);
	free(tree->ends);
	free(tree->ranks);
	free(tree->sums);
	*tree = (struct path_tree){0};
}

struct amount path_tree_sum(const struct path_tree *tree, const uint32_t *bucket_of_label,
			    struct heat *buckets, size_t bucket_count)
{
	struct amount in_any = {0};
	uint32_t any_counted_until = 0;
	if (!bucket_count)
		return in_any;
	memset(buckets, 0, bucket_count * sizeof(*buckets));
	AUTO_FREE uint32_t *counted_until = xcalloc(bucket_count, sizeof(*counted_until));
	for (uint32_t node = 1; node < tree->count; node++) {
		uint32_t bucket = bucket_of_label[tree->labels[node]];
		if (bucket == NO_INDEX)
			continue;
		amount_add(&buckets[bucket].self, path_tree_self(tree, node));
		if (node >= counted_until[bucket]) {
			amount_add(&buckets[bucket].total, path_tree_total(tree, node));
			counted_until[bucket] = tree->ends[node];
		}
		if (node >= any_counted_until) {
			amount_add(&in_any, path_tree_total(tree, node));
			any_counted_until = tree->ends[node];
		}
	}
	return in_any;
}
