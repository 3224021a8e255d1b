/* The footer's list of the keys that are useful now. */
#pragma once

#include "screen/action.h"
#include "screen/grid.h"

enum { HINTS_MAX = 16 };

/* The most useful first: those that do not fit are left out. A zeroed list is empty. */
struct hints {
	struct hint {
		enum action action;
		const char *label;
		int x, width; /* where it was drawn; no width if it was left out */
	} items[HINTS_MAX + 2];
	size_t count;
	bool is_typing; /* so the keys for help and quitting are just characters */
};

/* The label is translated and static, or NULL for the action's own. */
void hints_add(struct hints *hints, enum action action, const char *label);
/* Ends with the keys for help and quitting. */
void hints_draw(struct hints *hints, struct pen *pen);
/* The action drawn at column x, or ACTION_NONE. */
enum action hints_action_at(const struct hints *hints, int x);
