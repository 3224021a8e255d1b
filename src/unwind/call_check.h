/* Tells whether the call before a return address leads to the frame that is said to return there.
 */
#pragma once

#include "machine/machine.h"

enum call_verdict {
	CALL_LEADS_HERE,
	CALL_LEADS_ELSEWHERE, /* or there is no call */
	CALL_UNKNOWN,	      /* it goes through a pointer, or the code cannot be read */
};

/* Remembers recent answers. A zeroed one is empty. One thread. */
struct call_checks {
	struct call_answer *answers;
};

/*
 * `call` is the last byte of the call, and `callee` any address in the frame's code. The call may
 * lead there directly, through a PLT stub, and by tail calls.
 */
enum call_verdict call_check(struct call_checks *checks, const struct arch *arch,
			     struct code_location call, struct code_location callee);
/* Where a direct call leads. One through a PLT stub is taken to lead into `library`. */
bool call_find_entry(struct call_checks *checks, const struct arch *arch, struct code_location call,
		     struct object *library, struct code_location *entry);
void call_checks_deinit(struct call_checks *checks);

/* Is `call` the last byte of a call? Code that cannot be read proves nothing, and passes. */
bool location_ends_call(const struct arch *arch, struct code_location call);
