/* Lays a flame graph out, visiting only the nodes that are wide enough to see. */
#include "views/flame_layout.h"

#include <math.h>

enum { LEAST_FOLDED = 3, TRUNK_WIDTH_DIVISOR = 4 };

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

/* Does the box say no more than that it leads to its child? */
static bool is_trunk(const flame_layout *boxes, size_t index, const struct call_node *zoom)
{
	const struct flame_box *box = &boxes->items[index];
	if (index == 0 || box->child_count != 1 ||
	    box->width < boxes->items[0].width / TRUNK_WIDTH_DIVISOR)
		return false;
	uint64_t passed_on = boxes->items[box->first_child].node->total.weight;
	return box->node->depth < zoom->depth ||
	       box->node->total.weight - passed_on <= box->node->total.weight / 100;
}

static void assign_rows(flame_layout *boxes, const struct call_node *zoom)
{
	for (size_t i = 0; i < boxes->count; i++) {
		struct flame_box *box = &boxes->items[i];
		const struct flame_box *parent = &boxes->items[box->parent];
		if (i && parent->fold_last != box->parent) {
			box->row = parent->row;
			box->fold_first = parent->fold_first;
			box->fold_last = parent->fold_last;
			continue;
		}
		size_t last = i, length = 0;
		for (size_t next = i; is_trunk(boxes, next, zoom);
		     next = boxes->items[next].first_child) {
			last = next;
			length++;
		}
		box->row = i ? parent->row + 1 : 0;
		box->fold_first = i;
		box->fold_last = length >= LEAST_FOLDED ? last : i;
	}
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
	for (size_t i = zoom->depth; zoom->total.weight && i < boxes->count; i++)
		place_children(boxes, i, width / (double)zoom->total.weight);
	assign_rows(boxes, zoom);
}
