/* A cursor in a list of rows, and the part of the list that shows. A zeroed one is at the top. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "screen/action.h"

struct list {
	size_t cursor, top;
	int height; /* as last drawn */
};

/* Before drawing: keeps the cursor among `count` rows, and in sight in `height` lines. */
void list_fit(struct list *list, size_t count, int height);
/* Puts the cursor on a row, in the middle of the screen if it was out of sight. */
void list_jump(struct list *list, size_t row);
/* Returns false if the action is not one that moves up or down. */
bool list_move(struct list *list, size_t count, enum action action);
/* Moves the cursor to the row on line y, if there is one. Returns whether it was there already. */
bool list_click(struct list *list, size_t count, int y);
