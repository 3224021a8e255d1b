/*
 * The inside of a snapshot. It copies the stacks that its query selects into a tree of frames.
 * From that it derives graphs, which are trees of functions, and from a graph, tables of rows.
 */
#pragma once

#include "snapshot/call_tree.h"
#include "snapshot/path_tree.h"

struct snapshot_frame {
	uint64_t address;
	uint32_t object;
	uint32_t first_line, line_count; /* only those that the query shows, innermost first */
	struct amount self;
};

struct snapshot_entry {
	uint32_t node; /* in the tree of frames */
	uint32_t thread;
	float longest_ns;
	int16_t cpu;
	uint8_t end;
	bool is_self : 1;	  /* its leaf passes the object and symbol filters */
	bool is_filtered_out : 1; /* a wait that is kept only until idle threads are known */
	bool is_folded : 1;	  /* its thread stands for several */
	struct amount amount;
};

/* What a label of a graph stands for. */
struct graph_place {
	uint32_t group;	   /* of samples, by thread or CPU */
	uint32_t function; /* NO_INDEX at the root of a group */
	const char *file;
	uint32_t line;
};

/* Siblings may have the same label. */
struct call_graph {
	struct path_tree tree;
	VECTOR(struct graph_place) places;
	bool borrows_shape; /* all of the tree but its labels is that of the tree of frames */
	bool has_groups;    /* the root's children are then the roots of groups */
};

static inline bool call_graph_has_caller(const struct call_graph *graph, uint32_t node)
{
	uint32_t parent = graph->tree.parents[node];
	return parent && (!graph->has_groups || graph->tree.parents[parent]);
}

/* Finds a table's rows by name, at each level of exactness. */
enum { NAME_LEVELS = 5 };
struct name_index {
	bool is_built;
	struct u64_map rows[NAME_LEVELS]; /* a row's index plus one, or NO_INDEX for several */
	/* Rows that have one name, as lists of indexes plus one. */
	struct u64_map first_namesake;
	uint32_t *next_namesake;
};

struct snapshot_table {
	struct snapshot *snapshot;
	unsigned keys;
	VECTOR(struct snapshot_row) rows;
	struct hash_index index; /* of rows, by id */
	const struct snapshot_row **by_self, **by_total;
	size_t listed_count; /* rows without samples are not listed */

	/* Samples fall into groups by the keys of threads and CPUs. */
	VECTOR(struct snapshot_row) groups;
	uint32_t *group_of_entry; /* NULL if there is one group */

	/* A table with no key of code gets these only when a tree is asked of it. */
	struct call_graph *graph, own_graph;
	uint32_t *row_of_label;

	/* Built on first use: each row's nodes in the graph, in preorder, and its trees. */
	uint32_t *first_occurrence, *occurrences;
	struct tree_node **trees;
	struct name_index names;
};

struct snapshot {
	atomic_uint references;
	uint64_t serial; /* unlike its address, never that of an earlier snapshot */
	struct snapshot_query query;
	struct snapshot_totals totals;
	struct shared_strings *strings;
	VECTOR(void *) allocations; /* freed with the snapshot */

	VECTOR(struct snapshot_object) objects;
	VECTOR(struct snapshot_function) functions;
	VECTOR(bool) function_is_listed; /* passes the object and symbol filters */
	VECTOR(struct snapshot_thread) threads;
	VECTOR(struct snapshot_frame) frames;
	VECTOR(struct frame_line) lines;
	VECTOR(struct snapshot_entry) entries;
	struct path_tree frame_tree;
	struct snapshot_waiting *waiting; /* NULL unless the event has a span */
	struct snapshot *before;
	struct snapshot *beside;   /* or NULL */
	struct snapshot *original; /* of a twin, which owns none of the above but `allocations` */

	struct call_graph graph; /* of all samples as one group, without lines */
	VECTOR(struct snapshot_table *) tables;
	struct tree_node *top_down, *inverted;
	struct tree_scratch *whole_scratch,
		*row_scratch; /* two threads may prepare the two kinds */
	/* By function, in an interactive snapshot that has any. */
	const struct inlined_part **parts;
	struct inlined_holder *holders;
};

/* A runtime inlines and recompiles as it runs, so there it is an accident which function is real.
 */
static inline bool snapshot_tucks(const struct snapshot *snapshot, uint32_t function)
{
	return snapshot->query.tucks_inlined && snapshot->functions.items[function].is_inlined &&
	       snapshot->functions.items[function].object->kind != CODE_JIT;
}

/* Every snapshot has these, at these indexes of both its functions and its frames. */
enum { MARKER_TRUNCATED, MARKER_NO_FRAMES, MARKER_GENERATED, MARKER_COUNT };

enum {
	SOURCE_KEYS = SORT_BIT(SORT_SRCLINE) | SORT_BIT(SORT_SRCFILE),
	CODE_KEYS = SORT_BIT(SORT_DSO) | SORT_BIT(SORT_SYMBOL) | SOURCE_KEYS,
	FUNCTION_KEYS = SORT_BIT(SORT_DSO) | SORT_BIT(SORT_SYMBOL),
	THREAD_KEYS = SORT_BIT(SORT_COMM) | SORT_BIT(SORT_PID) | SORT_BIT(SORT_TID),
};

/* Fills in everything from `objects` to `frame_tree`, and the amounts among the totals. */
void snapshot_collect(struct snapshot *snapshot, struct profile *profile);
/* Zeroed memory that lives as long as the snapshot. */
void *snapshot_allocate(struct snapshot *snapshot, size_t count, size_t size);

/* Without groups and lines, a label is the index of its function. */
void call_graph_build(struct call_graph *graph, const struct snapshot *snapshot,
		      const uint32_t *group_of_entry, size_t group_count, bool with_lines);
void call_graph_deinit(struct call_graph *graph);
/* The graph of all samples, built if need be. */
struct call_graph *snapshot_graph(struct snapshot *snapshot);

struct snapshot_table *snapshot_table(const struct snapshot *snapshot, unsigned keys);
/* The row that a function at a place belongs to, made if need be; or NO_INDEX. */
uint32_t snapshot_table_place_row(struct snapshot_table *table, const struct graph_place *place);
void snapshot_table_need_graph(struct snapshot_table *table);
/* The row with this id, if it has samples. */
const struct snapshot_row *snapshot_table_find(const struct snapshot_table *table, uint64_t id);
void snapshot_table_destroy(struct snapshot_table *table);
/* Lists the rows that have samples, in both orders. */
void snapshot_table_sort(struct snapshot_table *table);
void snapshot_table_index_names(struct snapshot_table *table);

void snapshot_prepare_inlined(struct snapshot *snapshot);
/* Grows the parts of the trees that would take too long to grow at a key press. */
void call_trees_prepare(struct snapshot *snapshot);
void tree_scratch_destroy(struct tree_scratch *scratch);
