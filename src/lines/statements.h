/*
 * The statements of one copy of a function, laid over its instructions, with their nesting.
 *
 * No source is read. An optimizing gcc marks where each statement starts, with its column, and
 * the columns tell which statement lies inside which.
 */
#pragma once

#include "disasm/control_flow.h"
#include "dwarf/line_walker.h"

/* A line that has code or a mark. Pointers lead to others of the same map, or are NULL. */
struct statement {
	uint32_t line;
	uint32_t column; /* of its first mark; 0 if it has none, or marks are not exact */
	bool has_branch, has_call, has_select;
	uint32_t latest_label; /* the line of the last label up to here, or 0 */

	/* It is indented as a statement that starts a line, unlike the `if` of "} else if". */
	bool is_regular;
	struct statement *parent, *sibling; /* of a regular one: around it, and just before it */
	uint32_t end_line;		    /* of a regular one: the first that is not inside it */

	step_list sites; /* where its probe goes */
	step_list marks;
	step_list starts; /* of each stretch of its instructions */
};

struct step_lines {
	struct statement *owner;		  /* of the instruction */
	struct statement *first_mark, *last_mark; /* in the order of the line table */
	uint32_t visited_in;			  /* the number of a walk */
};

struct statement_map {
	struct control_flow *flow;
	bool marks_are_exact;
	bool is_inlined;
	VECTOR(struct statement) statements; /* by line, without the declaration's */
	VECTOR(struct step_lines) steps;
	uint32_t walk;
	size_t work; /* steps that walks have visited so far */
};

/* `walk` is that of `copy`, and `flow` that of its routine. The caller then fills in the sites. */
void statement_map_init(struct statement_map *map, struct body *copy, const struct line_walk *walk,
			struct control_flow *flow);
void statement_map_deinit(struct statement_map *map);
struct statement *statement_map_find(const struct statement_map *map, uint32_t line);

/*
 * For "err = f(); if (err)", the first of the two, given the second; else NULL. Where the result
 * is known, the compiler leads its paths past the test and straight to what the test guards.
 */
const struct statement *statement_feeding(const struct statement *test);

bool step_list_has(const step_list *steps, uint32_t step);

enum walk_direction { WALK_FORWARD, WALK_BACKWARD };
/* `from` is the step visited just before, on this path. False ends the path there. */
typedef bool step_visitor(uint32_t step, uint32_t from, void *context);

/* Visits, once each, what follows or precedes the starts. Walks do not nest. */
void statement_map_walk(struct statement_map *map, const step_list *starts,
			enum walk_direction direction, step_visitor *visit, void *context);
/* The one step that always follows or precedes this one, with no branch or join; or NO_STEP. */
uint32_t statement_map_neighbour(struct statement_map *map, uint32_t step,
				 enum walk_direction direction);
