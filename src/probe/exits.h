/* The instructions by which a function in user code is left. */
#pragma once

#include "probe/site_role.h"
#include "sites/sites.h"

struct function_exit {
	uint64_t address;
	enum site_role role;
};

typedef VECTOR(struct function_exit) function_exit_list;

/*
 * Appends the returns, tail jumps and jumps back to the entry of the copy that starts at `entry`,
 * with those of the pieces that the compiler split off it. Fails if one could be missed. With
 * `follows_jumps`, a tail jump gives way to the exits of its target, where those can be found.
 */
MUST_USE struct error *function_exits_find(struct probe_scope *scope,
					   const struct probe_site *entry, bool follows_jumps,
					   function_exit_list *exits);
