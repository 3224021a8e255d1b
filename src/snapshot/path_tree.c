/* Builds trees in any order, lays them out in preorder, and sums over them. */
#include "snapshot/path_tree.h"

#include "base/memory.h"

void path_builder_init(struct path_builder *builder)
{
	*builder = (struct path_builder){0};
	path_builder_append(builder, 0, 0);
}

uint32_t path_builder_append(struct path_builder *builder, uint32_t parent, uint32_t label)
{
	vector_push(&builder->steps, {.parent = parent, .label = label});
	return (uint32_t)builder->steps.count - 1;
}

uint32_t path_builder_child(struct path_builder *builder, uint32_t parent, uint32_t label)
{
	uint32_t first = builder->steps.items[parent].first_child;
	if (!first) {
		first = path_builder_append(builder, parent, label);
		builder->steps.items[parent].first_child = first;
	}
	if (builder->steps.items[first].label == label)
		return first;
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
	vector_push(&builder->leaves, {node, amount});
}

/* The nodes that each subtree keeps. Parents precede children, so one pass backward will do. */
static uint32_t *path_builder_sizes(const struct path_builder *builder)
{
	uint32_t *sizes = xcalloc(builder->steps.count, sizeof(*sizes));
	vector_for_each (leaf, &builder->leaves)
		sizes[leaf->node] = 1;
	sizes[0] = 1;
	for (size_t node = builder->steps.count - 1; node > 0; node--) {
		uint32_t *above = &sizes[builder->steps.items[node].parent];
		if (sizes[node])
			*above = MAX(*above, 1) + sizes[node];
	}
	return sizes;
}

uint32_t *path_builder_finish(struct path_builder *builder, struct path_tree *tree)
{
	hash_index_deinit(&builder->index);
	uint32_t *places = path_builder_sizes(builder);
	uint32_t count = places[0];
	*tree = (struct path_tree){
		.count = count,
		.parents = xcalloc(count, sizeof(uint32_t)),
		.labels = xcalloc(count, sizeof(uint32_t)),
		.ends = xcalloc(count, sizeof(uint32_t)),
	};
	/* Sizes turn into places, and an end grows to its final value as children are placed. */
	places[0] = 0;
	tree->ends[0] = 1;
	for (size_t node = 1; node < builder->steps.count; node++) {
		uint32_t size = places[node];
		if (!size)
			continue;
		uint32_t parent = places[builder->steps.items[node].parent];
		uint32_t place = places[node] = tree->ends[parent];
		tree->ends[parent] += size;
		tree->ends[place] = place + 1;
		tree->parents[place] = parent;
		tree->labels[place] = builder->steps.items[node].label;
	}
	vector_deinit(&builder->steps);

	tree->sums = xcalloc((size_t)count + 1, sizeof(struct amount));
	vector_for_each (leaf, &builder->leaves)
		amount_add(&tree->sums[places[leaf->node] + 1], leaf->amount);
	for (uint32_t node = 0; node < count; node++)
		amount_add(&tree->sums[node + 1], tree->sums[node]);
	vector_deinit(&builder->leaves);
	return places;
}

void path_tree_deinit(struct path_tree *tree)
{
	free(tree->parents);
	free(tree->labels);
	free(tree->ends);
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
