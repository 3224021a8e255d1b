/*
 * Plans the probe that follows the path of a call: a timed function with a site on each line, on
 * each call, and after each call, where its result is read. Callees in the same object are
 * followed in turn, nearest first, as far as the depth and the limit on sites allow.
 */
#pragma once

#include "probe/plan.h"

enum {
	PATH_DEFAULT_DEPTH = 2,
	PATH_MAX_DEPTH = 8,
	/* Past these, no more callees are followed. The kernel takes long to remove a kprobe. */
	PATH_USER_SITES = 1500,
	PATH_KERNEL_SITES = 300,
};

/* Of the function whose entries these are. `spec` is a POINT_CALL. */
MUST_USE struct error *path_plan_create(struct probe_scope *scope, const struct probe_spec *spec,
					const probe_site_list *entries, uint32_t depth,
					struct probe_plan **plan);
/* The same for "FUNC [ARG]... [if CONDITION]". */
MUST_USE struct error *path_plan_of_text(struct probe_scope *scope, const char *text,
					 uint32_t depth, struct probe_plan **plan);
