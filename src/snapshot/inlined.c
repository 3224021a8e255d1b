/* Finds the inlined parts of real functions, and the holders of inlined ones. */
#include "snapshot/inlined.h"

#include "base/memory.h"
#include "snapshot/snapshot_internal.h"

typedef VECTOR(uint32_t) function_list;

/*
 * Lists the tucked functions at a leaf, innermost first, and then their holder. Folded stacks give
 * each a frame of its own. Returns false if there is no holder, or if it is hidden.
 */
static bool list_tucked(const struct snapshot *snapshot, uint32_t leaf, function_list *chain)
{
	const struct path_tree *tree = &snapshot->frame_tree;
	chain->count = 0;
	for (uint32_t node = leaf; node; node = tree->parents[node]) {
		const struct snapshot_frame *frame = &snapshot->frames.items[tree->labels[node]];
		if (!frame->line_count)
			return false;
		for (uint32_t i = 0; i < frame->line_count; i++) {
			uint32_t function = snapshot->lines.items[frame->first_line + i].function;
			vector_push(chain, function);
			if (!snapshot_tucks(snapshot, function))
				return chain->count > 1;
		}
	}
	return false;
}

static void build_part_tree(const struct snapshot *snapshot, struct path_tree *parts)
{
	AUTO_VECTOR function_list chain = {0};
	struct path_builder builder;
	path_builder_init(&builder);
	for (uint32_t leaf = 1; leaf < snapshot->frame_tree.count; leaf++) {
		struct amount self = path_tree_self(&snapshot->frame_tree, leaf);
		if (amount_is_zero(self) || !list_tucked(snapshot, leaf, &chain))
			continue;
		uint32_t node = 0;
		while (chain.count)
			node = path_builder_child(&builder, node, chain.items[--chain.count]);
		path_builder_add(&builder, node, self);
	}
	free(path_builder_finish(&builder, parts));
}

static int compare_parts(const void *left, const void *right)
{
	const struct inlined_part *a = left, *b = right;
	return COMPARE(b->self.weight, a->self.weight) ?: COMPARE(b->self.count, a->self.count)
							?: COMPARE(a->function->id, b->function->id);
}

static void find_parts(struct snapshot *snapshot)
{
	struct path_tree tree;
	build_part_tree(snapshot, &tree);
	snapshot->parts = snapshot_allocate(snapshot, snapshot->functions.count, sizeof(void *));
	/* Backwards, so that a part is whole before it is copied among its siblings. */
	struct inlined_part *of_node = snapshot_allocate(snapshot, tree.count, sizeof(*of_node));
	struct inlined_part *next = snapshot_allocate(snapshot, tree.count, sizeof(*next));
	for (uint32_t node = tree.count; node-- > 1;) {
		size_t count = 0;
		for (uint32_t child = node + 1; child < tree.ends[node]; child = tree.ends[child])
			next[count++] = of_node[child];
		qsort(next, count, sizeof(*next), compare_parts);
		of_node[node] = (struct inlined_part){&snapshot->functions.items[tree.labels[node]],
						      path_tree_total(&tree, node), next, count};
		next += count;
		if (!tree.parents[node])
			snapshot->parts[tree.labels[node]] = &of_node[node];
	}
	path_tree_deinit(&tree);
}

/* Folded stacks give an inlined function a frame of its own, so its holder lies further up. */
static uint32_t holder_at(const struct snapshot *snapshot, uint32_t node)
{
	const struct path_tree *tree = &snapshot->frame_tree;
	for (; node; node = tree->parents[node]) {
		const struct snapshot_frame *frame = &snapshot->frames.items[tree->labels[node]];
		if (!frame->line_count)
			break;
		uint32_t last =
			snapshot->lines.items[frame->first_line + frame->line_count - 1].function;
		if (!snapshot->functions.items[last].is_inlined)
			return snapshot->functions.items[last].is_marker ? NO_INDEX : last;
	}
	return NO_INDEX;
}

static void find_holders(struct snapshot *snapshot)
{
	const struct path_tree *tree = &snapshot->frame_tree;
	const struct snapshot_function *functions = snapshot->functions.items;
	AUTO_FREE uint64_t *heaviest = xcalloc(snapshot->functions.count, sizeof(*heaviest));
	snapshot->holders =
		snapshot_allocate(snapshot, snapshot->functions.count, sizeof(*snapshot->holders));
	for (uint32_t node = 1; node < tree->count; node++) {
		const struct snapshot_frame *frame = &snapshot->frames.items[tree->labels[node]];
		for (uint32_t i = 0; i < frame->line_count; i++) {
			uint32_t inlined = snapshot->lines.items[frame->first_line + i].function;
			uint32_t real = functions[inlined].is_inlined ? holder_at(snapshot, node)
								      : NO_INDEX;
			if (real == NO_INDEX)
				break;
			struct inlined_holder *holder = &snapshot->holders[inlined];
			holder->has_others |=
				holder->function && holder->function != &functions[real];
			if (path_tree_total(tree, node).weight >= heaviest[inlined]) {
				heaviest[inlined] = path_tree_total(tree, node).weight;
				holder->function = &functions[real];
			}
		}
	}
}

void snapshot_prepare_inlined(struct snapshot *snapshot)
{
	bool has_tucked = false, has_shown = false;
	for (uint32_t i = 0; i < snapshot->functions.count; i++) {
		has_tucked |= snapshot_tucks(snapshot, i);
		has_shown |=
			snapshot->functions.items[i].is_inlined && !snapshot_tucks(snapshot, i);
	}
	if (has_tucked)
		find_parts(snapshot);
	if (has_shown)
		find_holders(snapshot);
}

/* NO_INDEX for a function that has no samples here, such as one of a baseline. */
static uint32_t index_of(const struct snapshot *snapshot, const struct snapshot_function *function)
{
	const struct snapshot_row *row = snapshot_find_function(snapshot, function->id);
	return row ? (uint32_t)(row->function - snapshot->functions.items) : NO_INDEX;
}

const struct inlined_part *snapshot_inlined_parts(const struct snapshot *snapshot,
						  const struct snapshot_function *function)
{
	uint32_t index = snapshot->parts ? index_of(snapshot, function) : NO_INDEX;
	return index == NO_INDEX ? NULL : snapshot->parts[index];
}

struct inlined_holder snapshot_holder_of(const struct snapshot *snapshot,
					 const struct snapshot_function *inlined)
{
	uint32_t index = snapshot->holders ? index_of(snapshot, inlined) : NO_INDEX;
	return index == NO_INDEX ? (struct inlined_holder){0} : snapshot->holders[index];
}
