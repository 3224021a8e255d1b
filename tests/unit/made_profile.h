/* Builds small profiles from text, for the tests of profiles and formats. */
#pragma once

#include "snapshot/call_tree.h"

/* With one event, and the objects below. */
struct profile *made_profile(void);
enum { MADE_PROGRAM, MADE_LIBRARY, MADE_KERNEL };

/*
 * One frame for each letter, outermost first, with the letter as its function's name: a to m are in
 * the program, n to z in the library and capitals in the kernel. A digit after a letter picks
 * another address and line in that function. The address is 16 times the letter, plus the digit.
 */
stack_id made_stack(struct profile *profile, const char *letters, enum stack_end end);
/* Adds complete stacks to thread 1, each weighing 10. */
void made_samples(struct profile *profile, const char *letters, uint64_t count, uint64_t time_ns);

/* NULL if there is none. */
const struct snapshot_row *row_named(const struct snapshot *snapshot, const char *name);
/* Follows children by their one-letter names. NULL if there is no such path. */
const struct call_node *node_at(const struct call_node *root, const char *letters);
