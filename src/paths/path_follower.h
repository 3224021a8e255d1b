/*
 * Puts a path's hits together into the steps of each call. A hit belongs to the call whose frame
 * holds its stack pointer, so recursion, signal handlers and interrupts keep to their own. No lock.
 */
#pragma once

#include "probe/hit_layout.h"

enum { PATH_MAX_STEPS = 1000 }; /* of a longer path, the middle is left out */

struct path_follower;

/* Borrows the plan. */
struct path_follower *path_follower_create(const struct probe_plan *plan);
/* NULL is ignored. */
void path_follower_destroy(struct path_follower *follower);

/* Takes hits in time order. */
void path_follower_reach(struct path_follower *follower, const struct probe_hit *hit);
/*
 * The call has ended, with the values of `hit`, whose result may get a clearer text. Fills the
 * report, but for its count and its values, unless that is NULL.
 */
void path_follower_end(struct path_follower *follower, struct call_key key, struct probe_hit *hit,
		       struct path_report *report);
/* Some hits were lost, which may have been of any call that is under way. */
void path_follower_note_loss(struct path_follower *follower);
void path_follower_forget(struct path_follower *follower);
