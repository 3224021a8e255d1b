/*
 * Estimates the stacks of a thread's short waits when only some of them come with one. A wait
 * takes the stack of one with the same waker, or else of about its own length, so that many short
 * waits cannot take the time of a few longer ones. A long wait is never estimated.
 */
#pragma once

#include "waits/charges.h"

struct ended_wait {
	struct charge charge;
	uint64_t to_ns;
	thread_id thread;
	stack_id stack, waker; /* the waker is a root if there is none */
	enum thread_state state;
};

struct stand_ins;

/* A wait whose own stack is known. `stand_ins` may be NULL. */
void stand_ins_learn(struct stand_ins *stand_ins, struct wait_books *books,
		     const struct ended_wait *wait);
/*
 * Enters a wait that has no stack, and takes over its charge. Creates *stand_ins if it is NULL.
 * Until one of its own length is seen, it goes by one up to `reach` classes of length away.
 */
void stand_ins_charge(struct stand_ins **stand_ins, struct wait_books *books,
		      struct ended_wait *wait, unsigned reach);
void stand_ins_destroy(struct stand_ins *stand_ins, struct wait_books *books);
