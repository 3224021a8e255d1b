/* The call trees of a snapshot, grown as they are opened. Nodes belong to the snapshot. */
#pragma once

#include "snapshot/snapshot.h"

enum call_direction { CALL_CALLERS, CALL_CALLEES };

struct call_node {
	uint64_t id; /* of the path from the root: the same in every snapshot of the profile */
	/* NULL in the root of a whole tree, and in that of a row that is not a function's. */
	const struct snapshot_function *function;
	const struct call_node *parent; /* NULL in a root */
	struct amount total;		/* the samples that take this path */
	struct amount self;		/* those of them taken here; 0 in a caller */
	uint32_t depth;			/* 0 in a root */
	bool has_children;
};

/* The root's children are the outermost frames. Stacks that stop short lie under [truncated]. */
const struct call_node *call_tree_top_down(const struct snapshot *snapshot);
/* The root's children are the functions that samples were taken in, and theirs are callers. */
const struct call_node *call_tree_inverted(const struct snapshot *snapshot);
/*
 * The root stands for the row and has its Self and Total. Under recursion, callers are those of
 * the innermost call and callees those of the outermost, so that each sample counts once.
 * For a row of threads or CPUs they are its inverted and its top-down tree, which on first use
 * take time in proportion to all stacks.
 */
const struct call_node *call_tree_of_row(const struct snapshot_row *row,
					 enum call_direction direction);
/* The callers of only those samples that are the row's Self. */
const struct call_node *call_tree_of_self(const struct snapshot_row *row);

/*
 * 0 if the row's trees open quickly. Otherwise they do in an interactive snapshot whose query has
 * this value as its tree_keys.
 */
unsigned call_tree_unprepared_keys(const struct snapshot_row *row);

size_t call_node_child_count(const struct call_node *node);
/* Hottest first. */
const struct call_node *call_node_child(const struct call_node *node, size_t index);

/* The samples whose stack holds a function that `matches`, which is asked once for each. */
struct amount snapshot_matching(const struct snapshot *snapshot,
				bool (*matches)(const struct snapshot_function *, void *context),
				void *context);
