/* Makes the roots of call trees, and grows ahead of time what would be slow to open. */
#include <pthread.h>

#include "base/memory.h"
#include "snapshot/tree_node.h"

enum {
	/* A key press may grow some dozen nodes; with fewer members than this, each is quick. */
	QUICK_MEMBERS = 16384,
	/* A flame graph grows every node that is a cell wide, and they add up. */
	FLAME_CELLS = 512,
	QUICK_FLAME_MEMBERS = 32,
	/* A snapshot with fewer nodes than this is quick to use whatever is asked of it. */
	QUICK_GRAPH_NODES = 100000,
	/* The most members to go through ahead of time, for each node of the graph. */
	PREPARED_PER_NODE = 8,
};

/* One for each direction, then the callers of Self. */
enum { SELF_TREE = 2, TREES_PER_ROW };

static struct tree_node *root_create(struct call_tree tree, struct call_node shown)
{
	struct root {
		struct tree_node node;
		struct call_tree tree;
	} *root = snapshot_allocate(tree.snapshot, 1, sizeof(*root));
	root->tree = tree;
	root->node.tree = &root->tree;
	root->node.shown = shown;
	root->node.shown.id = hash_combine(shown.id, tree.direction + 1) ?: 1;
	return &root->node;
}

static struct tree_node *whole_tree(struct snapshot *snapshot, enum call_direction direction)
{
	struct tree_node **root =
		direction == CALL_CALLEES ? &snapshot->top_down : &snapshot->inverted;
	if (*root)
		return *root;
	struct call_tree tree = {
		.snapshot = snapshot,
		.graph = snapshot_graph(snapshot),
		.direction = direction,
	};
	struct amount total = snapshot->totals.shown;
	*root = root_create(
		tree, (struct call_node){.total = total, .has_children = !amount_is_zero(total)});
	return *root;
}

const struct call_node *call_tree_top_down(const struct snapshot *snapshot)
{
	return &whole_tree((struct snapshot *)snapshot, CALL_CALLEES)->shown;
}

const struct call_node *call_tree_inverted(const struct snapshot *snapshot)
{
	return &whole_tree((struct snapshot *)snapshot, CALL_CALLERS)->shown;
}

void snapshot_table_index_occurrences(struct snapshot_table *table)
{
	if (table->occurrences)
		return;
	snapshot_table_need_graph(table);
	const struct path_tree *tree = &table->graph->tree;
	/* Counted two places on: the sums then stand one on, and filling moves them home. */
	uint32_t *first = snapshot_allocate(table->snapshot, table->rows.count + 2, sizeof(*first));
	for (uint32_t node = 1; node < tree->count; node++)
		if (table->row_of_label[tree->labels[node]] != NO_INDEX)
			first[table->row_of_label[tree->labels[node]] + 2]++;
	for (size_t row = 0; row < table->rows.count; row++)
		first[row + 2] += first[row + 1];
	table->occurrences = snapshot_allocate(table->snapshot, tree->count, sizeof(uint32_t));
	for (uint32_t node = 1; node < tree->count; node++)
		if (table->row_of_label[tree->labels[node]] != NO_INDEX)
			table->occurrences[first[table->row_of_label[tree->labels[node]] + 1]++] =
				node;
	table->first_occurrence = first;
	table->trees = snapshot_allocate(table->snapshot, TREES_PER_ROW * table->rows.count,
					 sizeof(struct tree_node *));
}

static bool row_has_children(const struct call_tree *tree)
{
	const struct snapshot_row *row = tree->row;
	if (!row->function)
		return !amount_is_zero(tree->is_self_only ? row->self : row->total);
	const struct path_tree *graph = &tree->graph->tree;
	const uint32_t *first = &row->table->first_occurrence[row - row->table->rows.items];
	for (uint32_t i = first[0]; i < first[1]; i++) {
		uint32_t node = row->table->occurrences[i];
		if (tree->is_self_only && amount_is_zero(path_tree_self(graph, node)))
			continue;
		if (tree->direction == CALL_CALLEES ? graph->ends[node] > node + 1
						    : call_graph_has_caller(tree->graph, node))
			return true;
	}
	return false;
}

static const struct call_node *row_tree(const struct snapshot_row *row,
					enum call_direction direction, bool is_self_only)
{
	struct snapshot_table *table = row->table;
	snapshot_table_index_occurrences(table);
	struct tree_node **roots = &table->trees[TREES_PER_ROW * (row - table->rows.items)];
	struct tree_node **root = &roots[is_self_only ? SELF_TREE : direction];
	if (*root)
		return &(*root)->shown;
	struct call_tree tree = {table->snapshot, table->graph, row, direction, is_self_only};
	struct call_node shown = {
		.id = row->id + is_self_only,
		.function = row->function,
		.total = is_self_only ? row->self : row->total,
		.self = row->self,
		.has_children = row_has_children(&tree),
	};
	*root = root_create(tree, shown);
	return &(*root)->shown;
}

const struct call_node *call_tree_of_row(const struct snapshot_row *row,
					 enum call_direction direction)
{
	return row_tree(row, direction, false);
}

const struct call_node *call_tree_of_self(const struct snapshot_row *row)
{
	/* A wait's Self is not at its leaf, and the graph does not know where it is. */
	return row_tree(row, CALL_CALLERS, !row->waits);
}

size_t call_node_child_count(const struct call_node *node)
{
	tree_node_grow(tree_node_of(node));
	return tree_node_of(node)->child_count;
}

const struct call_node *call_node_child(const struct call_node *node, size_t index)
{
	tree_node_grow(tree_node_of(node));
	return &tree_node_of(node)->children[index].shown;
}

static bool node_is_slow(const struct tree_node *node)
{
	const struct call_tree *tree = node->tree;
	bool in_flame = !tree->row && node->shown.total.weight >=
					      tree->snapshot->totals.shown.weight / FLAME_CELLS;
	return node->shown.has_children &&
	       node->member_count > (in_flame ? QUICK_FLAME_MEMBERS : QUICK_MEMBERS);
}

typedef VECTOR(struct tree_node *) node_queue;

/* Breadth first, so that when the budget runs out, what is left lies deep. */
static void grow_slow_nodes(node_queue *queue, size_t budget)
{
	size_t spent = 0;
	for (size_t next = 0; next < queue->count && spent < budget; next++) {
		struct tree_node *node = queue->items[next];
		tree_node_grow(node);
		for (uint32_t i = 0; i < node->child_count; i++) {
			spent += node->children[i].member_count;
			if (node_is_slow(&node->children[i]))
				vector_push(queue, &node->children[i]);
		}
	}
	vector_deinit(queue);
}

static bool snapshot_is_small(struct snapshot *snapshot)
{
	size_t node_count = snapshot_graph(snapshot)->tree.count;
	return node_count + snapshot->entries.count < QUICK_GRAPH_NODES;
}

unsigned call_tree_unprepared_keys(const struct snapshot_row *row)
{
	const struct snapshot_table *table = row->table;
	return table->occurrences || snapshot_is_small(table->snapshot) ? 0 : table->keys;
}

static void prepare_row_trees(struct snapshot *snapshot, unsigned keys)
{
	struct snapshot_table *table = snapshot_table(snapshot, keys);
	snapshot_table_index_occurrences(table);
	if (snapshot->query.is_unattended)
		return;
	node_queue queue = {0};
	for (size_t i = 0; i < table->listed_count; i++) {
		const struct snapshot_row *row = table->by_total[i];
		const uint32_t *first = &table->first_occurrence[row - table->rows.items];
		/* A thread occurs once, but its callers' tree starts from all its stacks. */
		if (keys & CODE_KEYS && first[1] - first[0] <= QUICK_MEMBERS)
			continue;
		vector_push(&queue, tree_node_of(call_tree_of_row(row, CALL_CALLERS)));
		vector_push(&queue, tree_node_of(call_tree_of_row(row, CALL_CALLEES)));
	}
	grow_slow_nodes(&queue, PREPARED_PER_NODE * (size_t)table->graph->tree.count);
}

/* It reads the graph, and writes nothing but these two trees. */
static void *prepare_whole_trees(void *argument)
{
	struct snapshot *snapshot = argument;
	node_queue queue = {0};
	vector_push(&queue, snapshot->inverted);
	vector_push(&queue, snapshot->top_down);
	grow_slow_nodes(&queue, PREPARED_PER_NODE * (size_t)snapshot->graph.tree.count);
	return NULL;
}

static void prepare_rows(struct snapshot *snapshot)
{
	snapshot_functions(snapshot);
	snapshot_objects(snapshot);
	snapshot_threads(snapshot);
	snapshot_processes(snapshot);
	snapshot_table_index_names(snapshot_table(snapshot, FUNCTION_KEYS));
	prepare_row_trees(snapshot, FUNCTION_KEYS);
	if (snapshot->query.tree_keys) {
		snapshot_rows(snapshot, snapshot->query.tree_keys);
		prepare_row_trees(snapshot, snapshot->query.tree_keys);
	}
}

void call_trees_prepare(struct snapshot *snapshot)
{
	if (snapshot_is_small(snapshot)) {
		snapshot_table(snapshot, FUNCTION_KEYS);
		return;
	}
	if (snapshot->query.is_unattended) {
		prepare_rows(snapshot);
		return;
	}
	whole_tree(snapshot, CALL_CALLERS);
	whole_tree(snapshot, CALL_CALLEES);
	pthread_t helper;
	bool has_helper = pthread_create(&helper, NULL, prepare_whole_trees, snapshot) == 0;
	prepare_rows(snapshot);
	if (has_helper)
		pthread_join(helper, NULL);
	else
		prepare_whole_trees(snapshot);
}

/* Marks the nodes of the matched functions, unless there are so many that a walk ends sooner. */
static uint64_t *mark_rare_matches(const struct snapshot_table *table, const bool *matched)
{
	const struct path_tree *tree = &table->graph->tree;
	if (!table->occurrences)
		return NULL;
	AUTO_FREE uint64_t *marks = xcalloc(tree->count / 64 + 1, sizeof(*marks));
	size_t budget = tree->count / 16;
	for (size_t function = 0; function < table->graph->places.count; function++) {
		if (!matched[function])
			continue;
		if (table->row_of_label[function] == NO_INDEX)
			return NULL;
		const uint32_t *first = &table->first_occurrence[table->row_of_label[function]];
		if (first[1] - first[0] > budget)
			return NULL;
		budget -= first[1] - first[0];
		for (uint32_t i = first[0]; i < first[1]; i++)
			marks[table->occurrences[i] / 64] |= UINT64_C(1)
							     << table->occurrences[i] % 64;
	}
	return TAKE(marks);
}

struct amount snapshot_matching(const struct snapshot *snapshot,
				bool (*matches)(const struct snapshot_function *, void *context),
				void *context)
{
	const struct snapshot_table *table = snapshot_table(snapshot, FUNCTION_KEYS);
	const struct path_tree *tree = &table->graph->tree;
	AUTO_FREE bool *matched = xcalloc(snapshot->functions.count, sizeof(*matched));
	for (size_t i = 0; i < snapshot->functions.count; i++)
		matched[i] = matches(&snapshot->functions.items[i], context);
	AUTO_FREE uint64_t *marks = mark_rare_matches(table, matched);
	struct amount sum = {0};
	for (uint32_t node = 1; node < tree->count; node++) {
		if (marks) {
			uint64_t ahead = marks[node / 64] >> node % 64;
			node += ahead ? (uint32_t)__builtin_ctzll(ahead) : 63 - node % 64;
			if (!ahead)
				continue;
		}
		if (marks || matched[tree->labels[node]]) {
			amount_add(&sum, path_tree_total(tree, node));
			node = tree->ends[node] - 1;
		}
	}
	return sum;
}
