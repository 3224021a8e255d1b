/* The views that are a table of shares, whose rows open into call trees. */
#pragma once

#include "app/search.h"
#include "snapshot/baseline.h"
#include "widgets/outline.h"

struct view *top_view_create(struct app *app);
struct view *tree_view_create(struct app *app);
struct view *objects_view_create(struct app *app);
struct view *threads_view_create(struct app *app);
/* One function, opened to its callers. */
struct view *function_view_create(struct app *app, const struct snapshot_function *function);
/* The functions of one object. */
struct view *object_view_create(struct app *app, const struct snapshot_object *object);

/* What an outline item's data is. */
enum item_kind {
	ITEM_ROW,	  /* a snapshot_row */
	ITEM_NODE,	  /* a call_node */
	ITEM_UNSAMPLED,	  /* a snapshot_function with no samples */
	ITEM_GONE,	  /* a gone_function */
	ITEM_PART,	  /* an inlined_part */
	ITEM_MORE_PARTS,  /* the inlined_part that has them */
	ITEM_WAKER,	  /* a row_waker */
	ITEM_WAKER_FRAME, /* a snapshot_function in its stack */
};

/* One that only the baseline has. Its ids and its handle mean nothing here, so they are cleared. */
struct gone_function {
	struct snapshot_function function;
	struct snapshot_object object;
	double share; /* in the baseline, by the table's measure */
};

enum table_order { ORDER_SELF, ORDER_TOTAL, ORDER_CHANGE, ORDER_NAME, ORDER_COUNT };

typedef VECTOR(struct outline_item) item_list;

struct table;

struct table_ops {
	struct view_ops view; /* TABLE_VIEW_OPS */
	/* Lists the top level, by table_add_rows or table_add. */
	void (*fill)(struct table *table, const struct snapshot *snapshot);
	void (*hints)(struct table *table, struct hints *hints);
	/* The rest is optional. */
	bool (*act)(struct table *table, enum action action);
	void (*draw_title)(struct table *table, struct pen *pen);
	void (*deinit)(struct table *table);
	bool is_flat;	  /* its rows do not open */
	bool is_tree;	  /* what matters is Total, and the order holds at every level */
	bool has_no_self; /* Self would only repeat Total */
};

struct table {
	struct view view;
	const struct table_ops *ops;
	enum sort_key columns[SORT_KEY_COUNT]; /* the last has the tree */
	size_t column_count;
	enum table_order order;
	enum call_direction direction;
	struct search search;

	bool lists_waits; /* its rows are those of snapshot_waits, whose Total is their Self */
	bool is_stale;	  /* the items must be listed again before they are touched */
	item_list roots;
	struct gone_function *gone;
	struct u64_map sorted_children; /* of call nodes, where hottest first will not do */
	struct outline outline;

	/* As last drawn. */
	struct {
		int columns[SORT_KEY_COUNT], count, bar;
	} widths;
	struct canvas headings[ORDER_COUNT];
	int first_row_y;
};

/* A zeroed structure of `size` bytes that starts with a table, of objects and symbols. */
void *table_create(struct app *app, size_t size, const struct table_ops *ops);
/* Adds those that pass the filter, and `keep` unless it is NULL. */
void table_add_rows(struct table *table, struct snapshot_rows rows,
		    bool (*keep)(const struct table *table, const struct snapshot_row *row));
void table_add(struct table *table, enum item_kind kind, uint64_t id, const void *data);
/* Adds the functions that mattered in the baseline, and have no samples now. */
void table_add_gone(struct table *table);
/* Lists the items again if they are stale. */
void table_freshen(struct table *table);
/* The keys that every table of functions has. */
void table_add_function_hints(struct table *table, struct hints *hints);

void table_destroy(struct view *view);
void table_draw(struct view *view, struct canvas canvas);
bool table_act(struct view *view, enum action action);
void table_click(struct view *view, int x, int y);
void table_hints(struct view *view, struct hints *hints);
void table_invalidate(struct view *view);
struct selection table_selection(struct view *view);

#define TABLE_VIEW_OPS(more_keys)                                                                  \
	{                                                                                          \
		.keys = KEYS_SAMPLES | KEYS_FUNCTION | KEYS_OUTLINE | (more_keys),                 \
		.destroy = table_destroy, .draw = table_draw, .act = table_act,                    \
		.click = table_click, .hints = table_hints, .snapshot_changed = table_invalidate,  \
		.selection = table_selection,                                                      \
	}

/* table_items.c: what the items are, and their order. */
struct outline_source table_source(struct table *table);
struct selection table_describe(const struct table *table, const struct outline_item *item);
/* Do the bar and the change stand for Total, rather than Self? */
bool table_measures_total(const struct table *table);
/* NULL if the table has no column of changes. */
const struct snapshot *table_baseline(const struct table *table);
/* In percent of the baseline's whole. Needs a baseline. Sets *found to what it was held against.
 */
double table_change(const struct table *table, const struct outline_item *item,
		    struct baseline_shares *found);
void table_forget_items(struct table *table);
