/* The steps that one call has taken, as the follower records them. */
#pragma once

#include "findings/report.h"
#include "probe/path_map.h"

struct call_result {
	bool is_known;
	uint64_t bits;
};

struct trail_step {
	enum taken_step_kind kind;
	uint32_t level;
	uint32_t index;	      /* among the map's lines or calls */
	uint32_t callee;      /* of a call: among the map's functions, or PATH_NONE */
	uint32_t inner_count; /* of a call: the steps just before it that the callee took */
	struct call_result result;
	char *name, *text; /* an indirect call's target, and a result as shown; or NULL */
};

typedef VECTOR(struct trail_step) trail;

/* The index of the deepest step that the result came from, or PATH_NO_ORIGIN. */
size_t trail_find_origin(const trail *steps, const struct path_map *map, uint64_t result);
