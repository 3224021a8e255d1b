/*
 * A tree of rows that open and close. It is never flattened: only the rows on the screen are
 * visited, so a key costs the same in a tree of any size. What is open, and where the cursor is,
 * are kept by id, so they outlast the items themselves.
 */
#pragma once

#include "base/hash.h"
#include "base/vector.h"
#include "screen/action.h"
#include "screen/grid.h"

struct outline_item {
	uint64_t id; /* distinct among its siblings */
	int kind;
	const void *data;
};

/* A NULL parent stands for the top level. */
struct outline_source {
	size_t (*count)(void *context, const struct outline_item *parent);
	struct outline_item (*child)(void *context, const struct outline_item *parent,
				     size_t index);
	void *context;
	/* Optional: the child that the hottest path goes on with, if not the first. */
	size_t (*hottest)(void *context, const struct outline_item *parent);
};

struct outline_step {
	struct outline_item item;
	size_t index, siblings;
	uint64_t key;	    /* of the path down to here */
	uint64_t handed_on; /* the newest mark that applies to all below */
	bool is_open;
};

/* The way from the top level to one row. */
typedef VECTOR(struct outline_step) outline_path;

/* Zero it and set the source. */
struct outline {
	struct outline_source source;
	outline_path cursor;   /* empty if there are no rows */
	bool cursor_is_placed; /* until the user places it, it keeps to the first row */
	int cursor_line, height;
	bool shows_first_row;
	struct u64_map marks; /* opened or closed, by key */
	uint64_t mark_count, mark_of_all;
};

void outline_deinit(struct outline *outline);
/* Call it when the items have changed, before anything else. The old ones are not touched. */
void outline_refresh(struct outline *outline);
/* Sends the cursor back to the first row, at the next refresh. */
void outline_rewind(struct outline *outline);
/* NULL if there are no rows. */
const struct outline_item *outline_selected(const struct outline *outline);

/* Moves, opens and closes. Returns false if the action is none of those. */
bool outline_act(struct outline *outline, enum action action);
/* Moves the cursor to the row on line y, if there is one. Returns whether it was there already. */
bool outline_click(struct outline *outline, int y);

void outline_draw(struct outline *outline, struct canvas canvas,
		  void (*draw_row)(void *context, const outline_path *path, struct pen *pen));
/* For draw_row: the lines that lead to a row, and its marker. An only child is not indented. */
void outline_draw_branch(const struct outline *outline, const outline_path *path, struct pen *pen,
			 bool can_open);
