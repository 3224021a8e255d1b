/* Turns a snapshot's tree of frames into a tree of functions, with recursion collapsed or not. */
#include "base/memory.h"
#include "snapshot/snapshot_internal.h"

/* The longest cycle of calls that collapses. */
enum { MAX_CYCLE_FRAMES = 24 };

struct graph_builder {
	const struct snapshot *snapshot;
	struct call_graph *graph;
	struct path_builder tree;
	bool labels_are_functions, with_lines;
	struct hash_index place_index;
	uint32_t group, group_root;
	/* For each node of the tree of frames, where it went when its group was last here. */
	struct visit {
		uint32_t group_plus_one, node;
	} * visits;
	VECTOR(uint32_t) path;
	/* When the frames come in preorder: by function, the node at which it leaves the path. */
	uint32_t *on_path_until;
	/* Where labels are functions: by frame, the only one that it shows, or NO_INDEX. */
	uint32_t *sole_functions;
};

static uint32_t place_label(struct graph_builder *builder, struct graph_place place)
{
	uint64_t hash = hash_combine((uint64_t)place.group << 32 | place.function,
				     (uintptr_t)place.file + place.line);
	hash_index_for_each (probe, &builder->place_index, hash) {
		const struct graph_place *known = &builder->graph->places.items[probe.item];
		if (known->group == place.group && known->function == place.function &&
		    known->file == place.file && known->line == place.line)
			return probe.item;
	}
	uint32_t label = (uint32_t)builder->graph->places.count;
	hash_index_add(&builder->place_index, hash, label);
	vector_push(&builder->graph->places, place);
	return label;
}

static uint32_t line_label(struct graph_builder *builder, const struct frame_line *line)
{
	if (builder->labels_are_functions)
		return line->function;
	struct graph_place place = {.group = builder->group, .function = line->function};
	if (builder->with_lines && line->file) {
		place.file = line->file;
		place.line = line->line;
	}
	return place_label(builder, place);
}

/*
 * If the label would end the path with the same run of calls twice, the end of the first run;
 * else 0. Only whole repeats go, so no function leaves a stack and no call is invented.
 */
static uint32_t find_repeat(const struct path_builder *tree, uint32_t parent, uint32_t label)
{
	uint32_t labels[2 * MAX_CYCLE_FRAMES] = {label}, nodes[2 * MAX_CYCLE_FRAMES] = {0};
	size_t depth = 1, wanted = MAX_CYCLE_FRAMES + 1;
	for (uint32_t node = parent; node && depth < wanted; depth++) {
		nodes[depth] = node;
		labels[depth] = tree->steps.items[node].label;
		node = tree->steps.items[node].parent;
		if (labels[depth] == label && depth <= MAX_CYCLE_FRAMES)
			wanted = MAX(wanted, 2 * depth);
		size_t length = (depth + 1) / 2;
		if (depth % 2 && labels[length] == label &&
		    memcmp(labels, labels + length, length * sizeof(*labels)) == 0)
			return nodes[length];
	}
	return 0;
}

/* Spares most calls the search for a repeat. */
static bool may_recur(struct graph_builder *builder, uint32_t function, uint32_t frame_node)
{
	if (!builder->on_path_until || frame_node < builder->on_path_until[function])
		return true;
	builder->on_path_until[function] = builder->snapshot->frame_tree.ends[frame_node];
	return false;
}

static uint32_t descend(struct graph_builder *builder, uint32_t node, uint32_t label,
			bool may_repeat)
{
	uint32_t repeat = may_repeat ? find_repeat(&builder->tree, node, label) : 0;
	/* In one pass, a search for a like sibling would cost more than it saves. */
	return repeat
		       ?: builder->on_path_until ? path_builder_append(&builder->tree, node, label)
						 : path_builder_child(&builder->tree, node, label);
}

static uint32_t descend_frame(struct graph_builder *builder, uint32_t node, uint32_t frame_node)
{
	const struct snapshot *snapshot = builder->snapshot;
	bool collapses = snapshot->query.collapse_recursion;
	uint32_t frame_index = snapshot->frame_tree.labels[frame_node];
	uint32_t sole = builder->sole_functions ? builder->sole_functions[frame_index] : NO_INDEX;
	if (sole != NO_INDEX)
		return descend(builder, node, sole,
			       collapses && may_recur(builder, sole, frame_node));
	const struct snapshot_frame *frame = &snapshot->frames.items[frame_index];
	for (uint32_t i = frame->line_count; i-- > 0;) {
		const struct frame_line *line = &snapshot->lines.items[frame->first_line + i];
		if (!snapshot_tucks(snapshot, line->function) || node == builder->group_root)
			node = descend(builder, node, line_label(builder, line),
				       collapses && may_recur(builder, line->function, frame_node));
	}
	return node;
}

static void add_stack(struct graph_builder *builder, uint32_t leaf, struct amount amount)
{
	const struct path_tree *frames = &builder->snapshot->frame_tree;
	uint32_t known = leaf;
	for (; known && builder->visits[known].group_plus_one != builder->group + 1;
	     known = frames->parents[known])
		vector_push(&builder->path, known);
	uint32_t node = known ? builder->visits[known].node : builder->group_root;
	while (builder->path.count) {
		uint32_t next = builder->path.items[--builder->path.count];
		node = descend_frame(builder, node, next);
		builder->visits[next] = (struct visit){builder->group + 1, node};
	}
	path_builder_add(&builder->tree, node, amount);
}

/* Takes one group at a time, so that one array of visits serves them all. */
static void add_groups(struct graph_builder *builder, const uint32_t *group_of_entry,
		       size_t group_count)
{
	const struct snapshot *snapshot = builder->snapshot;
	builder->visits = xcalloc(snapshot->frame_tree.count, sizeof(struct visit));
	AUTO_FREE uint32_t *heads = xcalloc(group_count, sizeof(*heads));
	AUTO_FREE uint32_t *links = xcalloc(snapshot->entries.count, sizeof(*links));
	for (size_t i = snapshot->entries.count; i-- > 0;) {
		links[i] = heads[group_of_entry[i]];
		heads[group_of_entry[i]] = (uint32_t)i + 1;
	}
	for (uint32_t group = 0; group < group_count; group++) {
		struct graph_place root = {.group = group, .function = NO_INDEX};
		builder->group = group;
		builder->group_root =
			path_builder_append(&builder->tree, 0, place_label(builder, root));
		for (uint32_t next = heads[group]; next; next = links[next - 1]) {
			const struct snapshot_entry *entry = &snapshot->entries.items[next - 1];
			add_stack(builder, entry->node, entry->amount);
		}
	}
}

/* A parent comes first, so one pass will do. */
static void add_all(struct graph_builder *builder)
{
	const struct path_tree *frames = &builder->snapshot->frame_tree;
	AUTO_FREE uint32_t *built = xcalloc(frames->count, sizeof(*built));
	vector_reserve(&builder->tree.steps, frames->count);
	builder->on_path_until = xcalloc(builder->snapshot->functions.count, sizeof(uint32_t));
	for (uint32_t node = 1; node < frames->count; node++) {
		built[node] = descend_frame(builder, built[frames->parents[node]], node);
		if (!amount_is_zero(path_tree_self(frames, node)))
			path_builder_add(&builder->tree, built[node], path_tree_self(frames, node));
	}
}

static uint32_t sole_function(const struct snapshot *snapshot, const struct snapshot_frame *frame)
{
	uint32_t function = NO_INDEX;
	for (uint32_t line = 0; line < frame->line_count; line++) {
		function = snapshot->lines.items[frame->first_line + line].function;
		if (snapshot_tucks(snapshot, function) != (line + 1 < frame->line_count))
			return NO_INDEX;
	}
	return function;
}

/* Returns whether every frame has one. */
static bool find_sole_functions(const struct snapshot *snapshot, uint32_t *functions)
{
	bool all_have_one = true;
	for (size_t i = 0; i < snapshot->frames.count; i++) {
		functions[i] = sole_function(snapshot, &snapshot->frames.items[i]);
		all_have_one &= functions[i] != NO_INDEX;
	}
	return all_have_one;
}

/* Where each frame shows one function, as it mostly does, there is no second tree to build. */
static void borrow_shape(struct call_graph *graph, const struct snapshot *snapshot,
			 const uint32_t *functions)
{
	const struct path_tree *frames = &snapshot->frame_tree;
	uint32_t *labels = xcalloc(frames->count, sizeof(*labels));
	for (uint32_t node = 1; node < frames->count; node++)
		labels[node] = functions[frames->labels[node]];
	graph->tree = *frames;
	graph->tree.labels = labels;
	graph->borrows_shape = true;
}

void call_graph_build(struct call_graph *graph, const struct snapshot *snapshot,
		      const uint32_t *group_of_entry, size_t group_count, bool with_lines)
{
	struct graph_builder builder = {
		.snapshot = snapshot,
		.graph = graph,
		.labels_are_functions = !group_of_entry && !with_lines,
		.with_lines = with_lines,
	};
	for (uint32_t i = 0; builder.labels_are_functions && i < snapshot->functions.count; i++)
		vector_push(&graph->places, {.function = i});
	AUTO_FREE uint32_t *sole = builder.labels_are_functions
					   ? xcalloc(snapshot->frames.count, sizeof(*sole))
					   : NULL;
	if (sole && find_sole_functions(snapshot, sole) && !snapshot->query.collapse_recursion) {
		borrow_shape(graph, snapshot, sole);
		return;
	}
	builder.sole_functions = sole;
	path_builder_init(&builder.tree);
	graph->has_groups = group_of_entry;
	if (group_of_entry)
		add_groups(&builder, group_of_entry, group_count);
	else
		add_all(&builder);
	free(builder.visits);
	free(builder.on_path_until);
	vector_deinit(&builder.path);
	hash_index_deinit(&builder.place_index);
	free(path_builder_finish(&builder.tree, &graph->tree));
}

void call_graph_deinit(struct call_graph *graph)
{
	if (graph->borrows_shape)
		free(graph->tree.labels);
	else
		path_tree_deinit(&graph->tree);
	vector_deinit(&graph->places);
}

struct call_graph *snapshot_graph(struct snapshot *snapshot)
{
	if (!snapshot->graph.tree.count)
		call_graph_build(&snapshot->graph, snapshot, NULL, 0, false);
	return &snapshot->graph;
}
