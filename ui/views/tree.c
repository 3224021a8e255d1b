/* The Tree view: calls from the roots down, or from the leaves up. */
#include "views/table.h"

/* A filter makes each function that matches a root. */
static void fill_tree(struct table *table, const struct snapshot *snapshot)
{
	if (table->search.text) {
		table_add_rows(table, snapshot_functions(snapshot), NULL);
		return;
	}
	const struct call_node *root = table->direction == CALL_CALLEES
					       ? call_tree_top_down(snapshot)
					       : call_tree_inverted(snapshot);
	for (size_t i = 0, count = call_node_child_count(root); i < count; i++) {
		const struct call_node *child = call_node_child(root, i);
		table_add(table, ITEM_NODE, child->id, child);
	}
}

static bool tree_act(struct table *table, enum action action)
{
	if (action == ACTION_DIRECTION && !table->search.text)
		outline_rewind(&table->outline);
	return false;
}

static void tree_hints(struct table *table, struct hints *hints)
{
	table_add_function_hints(table, hints);
	hints_add(hints, ACTION_EXPAND_ALL, NULL);
	hints_add(hints, ACTION_RECURSION, NULL);
}

struct view *tree_view_create(struct app *app)
{
	static const struct table_ops ops = {
		.view = TABLE_VIEW_OPS(0),
		.fill = fill_tree,
		.act = tree_act,
		.hints = tree_hints,
		.is_tree = true,
	};
	struct table *table = table_create(app, sizeof(*table), &ops);
	table->direction = CALL_CALLEES;
	return &table->view;
}
