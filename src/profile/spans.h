/*
 * Time that threads spend, in a profile. A span is spread over the slices that it lasts through,
 * and counts as one in the slice where it ends. Its stack ends in marks, which are not code.
 */
#pragma once

#include "profile/profile.h"

struct profile_span {
	uint64_t from_ns, to_ns; /* since the profile began */
	uint64_t length_ns;	 /* of the whole wait so far, of which this may be a part */
	stack_id stack;
	thread_id thread;
	event_id event;
};

void profile_add_span(struct profile *profile, const struct profile_span *span);
/* Adds more to a span that was added up to `from_ns`, without counting it again. */
void profile_extend_span(struct profile *profile, const struct profile_span *span);
/* Gives a span that was added to another stack. What was zeroed or folded since then stays. */
void profile_move_span(struct profile *profile, const struct profile_span *span, stack_id stack);
/* For snapshots that reach the present. */
void profile_set_thread_state(struct profile *profile, thread_id thread, enum thread_state state);

/* Keeps a stack and a thread through profile_advance, sweeps and zeroing. 0 is no hold. */
typedef uint32_t hold_id;
struct profile_held {
	stack_id stack;
	thread_id thread;
};
/* Makes the hold if it is 0. */
void profile_hold(struct profile *profile, hold_id *hold, struct profile_held held);
/* The ids as they are now. */
struct profile_held profile_held(const struct profile *profile, hold_id hold);
/* Sets it to 0, which it may be already. */
void profile_release(struct profile *profile, hold_id *hold);

#define WOKEN_BY_PREFIX "[woken by "
#define INTERRUPT_WAKER_NAME "interrupt"
/* "[sleeping]". NULL for a state that is no wait. */
const char *wait_mark_name(enum thread_state state);
/* The state that a function of this name marks, or THREAD_UNKNOWN. */
enum thread_state wait_mark_state(const char *name);
/* The address of a waker's mark ends in the waker's thread number: 0 for an interrupt. */
static inline int32_t waker_mark_tid(uint64_t address)
{
	return (int32_t)(address & INT32_MAX);
}
