/* What the instructions themselves tell about a frame that has no unwind data. */
#pragma once

#include "unwind/rule.h"

/* A RULE_INFERRED, from the way on to a return or else the way here from the function's start. */
bool rule_infer(const struct rule_site *site, struct rule *rule);

/* How far above the stack pointer a function's frame pointer is. */
struct frame_depth {
	uint32_t bytes;
	bool is_fixed; /* otherwise it is at least that: the function may grow its frame as it runs
			*/
};

struct frame_depth site_frame_depth(const struct rule_site *site);

/* Is it the code at which the kernel starts a program or the loader? */
bool site_starts_process(const struct rule_site *site, bool has_unwind_data);
/* Is it where a thread that `clone` has just made calls its function, and exits afterwards? */
bool site_starts_thread(const struct rule_site *site);
/* Is it where a C library, as musl does, passes what a thread returned to its own pthread_exit? */
bool site_precedes_pthread_exit(const struct rule_site *site);
/* Do all paths from the address end without a return? */
bool code_never_returns(struct object *object, const struct arch *arch, uint64_t address);
