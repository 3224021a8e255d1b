/* Places the nodes of a call tree in rows of boxes. */
#pragma once

#include "base/vector.h"
#include "snapshot/call_tree.h"

struct flame_box {
	const struct call_node *node;
	int x, width;
	int narrow_x,
		narrow_width; /* the columns below it whose children are too narrow to place */
	size_t parent;
	size_t first_child, child_count;
	double exact_x;
	size_t row;
	/* A trunk of only children shares one row. These are its ends, or both the box itself. */
	size_t fold_first, fold_last;
};

/* By depth, then from left to right. The first is the root. */
typedef VECTOR(struct flame_box) flame_layout;

/*
 * `zoom` and its ancestors get the whole width. Siblings go by name, so that they keep their places
 * as the numbers change.
 */
void flame_lay_out(flame_layout *boxes, const struct call_node *zoom, int width);
