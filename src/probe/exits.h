/* The instructions by which a function in user code is left. */
#pragma once

#include "probe/timing.h"
#include "sites/sites.h"

struct function_exit {
	uint64_t address;
	enum site_role role;
};

typedef VECTOR(struct function_exit) function_exit_list;

/*
 * Appends the returns, tail jumps and jumps back to the entry of the copy that starts at `entry`,
 * with those of the pieces that the compiler split off it. Fails if one could be missed.
 */
MUST_USE struct error *function_exits_find(struct probe_scope *scope,
					   const struct probe_site *entry,
					   function_exit_list *exits);
