/* Lays a flame graph out, visiting only the nodes that are wide enough to see. */
#include "views/flame_layout.h"

#include <math.h>

static int compare_names(const void *left, const void *right)
{
	const struct call_node *const *a = left, *const *b = right;
	return strcmp((*a)->function->name, (*b)->function->name) ?: COMPARE((*a)->id, (*b)->id);
}

static void place_children(flame_layout *boxes, size_t parent, double columns_per_weight)
{
	struct flame_box box = boxes->items[parent];
	AUTO_VECTOR VECTOR(const struct call_node *) wide = {0};
	double narrow_columns = 0;
	for (size_t i = 0, count = call_node_child_count(box.node); i < count; i++) {
		const struct call_node *child = call_node_child(box.node, i);
		double columns = (double)child->total.weight * columns_per_weight;
		if (columns >= 0.999)
			vector_push(&wide, child);
		else
			narrow_columns += columns;
	}
	vector_sort(&wide, compare_names);

	double x = box.exact_x;
	int limit = box.x + box.width;
	box.first_child = boxes->count;
	vector_for_each (child, &wide) {
		double end = x + (double)(*child)->total.weight * columns_per_weight;
		int left = (int)lround(x), right = MIN((int)lround(end), limit);
		if (right > left)
			vector_push(boxes, (struct flame_box){.node = *child,
							      .x = left,
							      .width = right - left,
							      .parent = parent,
							      .exact_x = x});
		x = end;
	}
	box.child_count = boxes->count - box.first_child;
	box.narrow_x = (int)lround(x);
	box.narrow_width = MIN((int)lround(x + narrow_columns), limit) - box.narrow_x;
	boxes->items[parent] = box;
}

void flame_lay_out(flame_layout *boxes, const struct call_node *zoom, int width)
{
	vector_resize(boxes, (size_t)zoom->depth + 1);
	for (const struct call_node *node = zoom; node; node = node->parent)
		boxes->items[node->depth] = (struct flame_box){
			.node = node,
			.width = width,
			.parent = node->depth - (node->depth > 0),
			.first_child = node->depth + 1,
			.child_count = node != zoom,
		};
	if (zoom->total.weight == 0)
		return;
	for (size_t i = zoom->depth; i < boxes->count; i++)
		place_children(boxes, i, width / (double)zoom->total.weight);
}
