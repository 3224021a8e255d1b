/* What the files that plan a path share. */
#pragma once

#include "base/hash.h"
#include "paths/path_plan.h"

/* A function with code of its own, whose steps are to be followed. */
struct followed_function {
	const struct probe_function *function;
	struct probe_site entry;
	uint32_t mapped, level;
};

enum { LINE_ORDER_LEVELS = PATH_MAX_DEPTH + 1 };

/* The lines of the calls that a line is inlined by, outermost first, and then its own. */
struct line_order {
	uint32_t numbers[LINE_ORDER_LEVELS];
};

struct path_planner {
	struct probe_scope *scope;
	struct probe_plan *plan;
	struct path_map *map;
	struct object *object;
	bool in_goroutine;
	struct u64_map sites;	  /* one more than the index, by address */
	struct u64_map functions; /* the same, by struct probe_function and whether it is inlined */
	VECTOR(struct followed_function) followed;
	VECTOR(struct line_order) line_orders; /* for each of the map's lines */
	bool lacks_source;
};

/* The site at that address, which is added if need be. The pointer lasts until the next is. */
struct mapped_site *path_planner_site(struct path_planner *planner, uint32_t owner,
				      uint64_t address);
uint32_t path_planner_function(struct path_planner *planner, const struct probe_function *function,
			       uint64_t address, bool is_inlined);
/* Has the callee's steps followed too, unless they are already. */
void path_planner_follow(struct path_planner *planner, struct followed_function callee);
bool function_holds(const struct probe_function *function, uint64_t address);

/* path_lines.c and path_calls.c */
void path_plan_lines(struct path_planner *planner, const struct followed_function *followed);
MUST_USE struct error *path_plan_calls(struct path_planner *planner,
				       const struct followed_function *followed);
