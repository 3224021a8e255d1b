/* The inside of the Flame view. */
#pragma once

#include "app/search.h"
#include "app/view.h"
#include "views/flame_layout.h"
#include "widgets/list.h"

/* The ids of the nodes from the root's child down to one node. */
typedef VECTOR(uint64_t) node_path;

struct zoom {
	size_t depth;
	step_number step;
};

struct flame {
	struct view view;
	bool is_inverted;
	node_path zoom_path;
	VECTOR(struct zoom) zooms; /* along zoom_path, for Esc to go back through */
	node_path cursor_path;	   /* may lead on below the cursor, to where it has been */
	size_t cursor_depth;
	struct search search;

	bool is_stale, matched_is_stale;
	int width;
	flame_layout boxes;
	size_t cursor; /* in boxes */
	struct amount matched;
	struct list rows;
	int first_row_y;
};

/* Lays the boxes out again if they are stale. Returns whether there is anything to show. */
bool flame_freshen(struct flame *flame);
const struct call_node *flame_selected_node(const struct flame *flame);
/* The context is the search. */
bool flame_function_matches(const struct snapshot_function *function, void *context);
void flame_draw(struct view *view, struct canvas canvas);
