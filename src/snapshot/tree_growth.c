/* Grows a node of a call tree: takes one step from each member, and deals them out by function. */
#include "base/memory.h"
#include "snapshot/tree_node.h"

enum { BLOCK_BYTES = 64 * 1024 };

typedef VECTOR(struct tree_member) member_list;

/* Working space that is kept from one node to the next, and the memory of the nodes. */
struct tree_scratch {
	member_list found;
	VECTOR(struct tree_node) children;
	VECTOR(uint32_t) enclosing;
	uint32_t *child_of_function; /* an index plus one; all 0 between uses */
	VECTOR(void *) blocks;
	char *free_space;
	size_t free_bytes;
};

void tree_scratch_destroy(struct tree_scratch *scratch)
{
	if (!scratch)
		return;
	vector_deinit(&scratch->found);
	vector_deinit(&scratch->children);
	vector_deinit(&scratch->enclosing);
	vector_for_each (block, &scratch->blocks)
		free(*block);
	vector_deinit(&scratch->blocks);
	free(scratch->child_of_function);
	free(scratch);
}

static struct tree_scratch *scratch_of(const struct call_tree *tree)
{
	struct snapshot *snapshot = tree->snapshot;
	struct tree_scratch **scratch =
		tree->row ? &snapshot->row_scratch : &snapshot->whole_scratch;
	if (!*scratch) {
		*scratch = xcalloc(1, sizeof(**scratch));
		(*scratch)->child_of_function =
			xcalloc(snapshot->functions.count, sizeof(uint32_t));
	}
	return *scratch;
}

static void *add_block(struct tree_scratch *scratch, size_t bytes)
{
	vector_push(&scratch->blocks, xcalloc(1, bytes));
	return vector_last(&scratch->blocks);
}

/* Most nodes have one member and one child, so their arrays are cut from larger blocks. */
static void *tree_allocate(struct tree_scratch *scratch, size_t bytes)
{
	if (bytes > BLOCK_BYTES / 4)
		return add_block(scratch, bytes);
	if (bytes > scratch->free_bytes) {
		scratch->free_space = add_block(scratch, BLOCK_BYTES);
		scratch->free_bytes = BLOCK_BYTES;
	}
	scratch->free_bytes -= bytes;
	return scratch->free_space + scratch->free_bytes;
}

static void found_add(member_list *found, uint32_t node, struct amount amount)
{
	/* Siblings lie close in preorder, so those that step up to one parent mostly meet here. */
	if (found->count && vector_last(found).node == node)
		amount_add(&vector_last(found).amount, amount);
	else if (!amount_is_zero(amount))
		vector_push(found, {.amount = amount, .node = node});
}

static void step_from(const struct call_tree *tree, struct tree_member member, member_list *found)
{
	const struct path_tree *graph = &tree->graph->tree;
	if (tree->direction == CALL_CALLERS) {
		if (call_graph_has_caller(tree->graph, member.node))
			found_add(found, graph->parents[member.node], member.amount);
		return;
	}
	for (uint32_t child = member.node + 1; child < graph->ends[member.node];
	     child = graph->ends[child])
		found_add(found, child, path_tree_total(graph, child));
}

/* Gives each sample of a row to one of the row's nodes on its stack: the innermost or outermost. */
static void find_row_members(const struct call_tree *tree, member_list *members)
{
	const struct snapshot_table *table = tree->row->table;
	const struct path_tree *graph = &tree->graph->tree;
	const uint32_t *first = &table->first_occurrence[tree->row - table->rows.items];
	__auto_type enclosing = &scratch_of(tree)->enclosing;
	enclosing->count = 0;
	vector_reserve(members, first[1] - first[0]);
	for (uint32_t i = first[0]; i < first[1]; i++) {
		uint32_t node = table->occurrences[i];
		if (tree->is_self_only) {
			found_add(members, node, path_tree_self(graph, node));
			continue;
		}
		while (enclosing->count &&
		       graph->ends[members->items[vector_last(enclosing)].node] <= node)
			enclosing->count--;
		if (enclosing->count && tree->direction == CALL_CALLEES)
			continue;
		struct amount total = path_tree_total(graph, node);
		if (enclosing->count) {
			struct tree_member *outer = &members->items[vector_last(enclosing)];
			outer->amount = amount_minus(outer->amount, total);
		}
		vector_push(enclosing, (uint32_t)members->count);
		vector_push(members, {.amount = total, .node = node});
	}
}

/* Finds the members of all the children of a root. */
static void step_from_root(const struct call_tree *tree, member_list *found)
{
	const struct path_tree *graph = &tree->graph->tree;
	if (tree->row) {
		AUTO_VECTOR member_list members = {0};
		find_row_members(tree, &members);
		vector_for_each (member, &members) {
			if (tree->row->function)
				step_from(tree, *member, found);
			else
				found_add(found, member->node, member->amount);
		}
	} else if (tree->direction == CALL_CALLEES) {
		step_from(tree, (struct tree_member){.node = 0}, found);
	} else {
		vector_reserve(found, graph->ranks[graph->count]);
		for (uint32_t node = 1; node < graph->count; node++)
			found_add(found, node, path_tree_self(graph, node));
	}
}

static void child_count_member(struct tree_node *child, const struct tree_member *member)
{
	const struct call_tree *tree = child->tree;
	const struct path_tree *graph = &tree->graph->tree;
	child->member_count++;
	amount_add(&child->shown.total, member->amount);
	if (tree->direction == CALL_CALLEES) {
		amount_add(&child->shown.self, path_tree_self(graph, member->node));
		child->shown.has_children |= graph->ends[member->node] > member->node + 1;
	} else if (!child->shown.has_children) {
		child->shown.has_children = call_graph_has_caller(tree->graph, member->node);
	}
}

static void list_children(const struct tree_node *node, struct tree_scratch *scratch)
{
	const struct call_graph *graph = node->tree->graph;
	scratch->children.count = 0;
	vector_for_each (member, &scratch->found) {
		member->function = graph->places.items[graph->tree.labels[member->node]].function;
		uint32_t *slot = &scratch->child_of_function[member->function];
		if (!*slot) {
			const struct snapshot_function *function =
				&node->tree->snapshot->functions.items[member->function];
			struct call_node shown = {
				.id = hash_combine(node->shown.id, function->id) ?: 1,
				.function = function,
				.parent = &node->shown,
				.depth = node->shown.depth + 1,
			};
			vector_push(&scratch->children, {.shown = shown, .tree = node->tree});
			*slot = (uint32_t)scratch->children.count;
		}
		child_count_member(&scratch->children.items[*slot - 1], member);
	}
}

/* Going up, members never multiply, so the children take over their parent's array. */
static void deal_members(struct tree_node *node, struct tree_scratch *scratch)
{
	struct snapshot *snapshot = node->tree->snapshot;
	struct tree_member *space = node->members;
	if (scratch->found.count > node->member_count)
		space = tree_allocate(scratch, scratch->found.count * sizeof(*space));
	vector_for_each (child, &scratch->children) {
		child->members = space;
		space += child->member_count;
		child->member_count = 0;
	}
	vector_for_each (member, &scratch->found) {
		struct tree_node *child =
			&scratch->children.items[scratch->child_of_function[member->function] - 1];
		child->members[child->member_count++] = *member;
	}
	vector_for_each (child, &scratch->children)
		scratch->child_of_function[child->shown.function - snapshot->functions.items] = 0;
}

static int compare_children(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;
	if (a->total.weight != b->total.weight)
		return COMPARE(b->total.weight, a->total.weight);
	return COMPARE(b->total.count, a->total.count)
		       ?: strcmp(a->function->name, b->function->name)
			       ?: COMPARE(a->function->id, b->function->id);
}

void tree_node_grow(struct tree_node *node)
{
	if (node->is_grown || !node->shown.has_children)
		return;
	node->is_grown = true;
	const struct call_tree *tree = node->tree;
	struct tree_scratch *scratch = scratch_of(tree);
	scratch->found.count = 0;
	if (!node->shown.parent)
		step_from_root(tree, &scratch->found);
	for (uint32_t i = 0; i < node->member_count; i++)
		step_from(tree, node->members[i], &scratch->found);
	if (!scratch->found.count)
		return;
	list_children(node, scratch);
	deal_members(node, scratch);
	/* The root of the inverted tree has a member for each stack. */
	if (!node->shown.parent && !tree->row)
		vector_deinit(&scratch->found);

	bool children_are_leaves = tree->direction == CALL_CALLERS && !node->shown.parent &&
				   (!tree->row || !(tree->row->table->keys & CODE_KEYS));
	if (children_are_leaves)
		vector_for_each (child, &scratch->children)
			child->shown.self = child->shown.total;
	vector_sort(&scratch->children, compare_children);
	size_t bytes = scratch->children.count * sizeof(struct tree_node);
	node->children = memcpy(tree_allocate(scratch, bytes), scratch->children.items, bytes);
	node->child_count = (uint32_t)scratch->children.count;
}
