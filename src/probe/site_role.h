/* What reaching a site means for the call that reaches it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum site_role {
	SITE_PLAIN, /* nothing: the probe does not follow calls, or this is a step of their path */
	SITE_ENTRY,
	SITE_ARGUMENTS, /* past the prologue of unoptimized code, where parameters can be read */
	/* A jump back to the entry: a loop, or Go's second try with a larger stack. */
	SITE_RESTART,
	/* An indirect or conditional jump: it left only if the call reaches no later exit. */
	SITE_POSSIBLE_TAIL_JUMP,
	SITE_RETURN,
	SITE_TAIL_JUMP,
	/* An exit of a function that it jumps to, by which that function's other calls leave too.
	 */
	SITE_LATER_RETURN,
	SITE_LATER_TAIL_JUMP,
};

static inline bool site_role_is_exit(enum site_role role)
{
	return role >= SITE_RETURN;
}

static inline bool site_role_is_start(enum site_role role)
{
	return role == SITE_ENTRY || role == SITE_ARGUMENTS;
}

/* Tells one call from every other that is under way. */
struct call_key {
	uint64_t owner; /* the thread, or the goroutine */
	uint64_t
		position; /* on the owner's stack, growing with depth; the same at entry and exit */
};
