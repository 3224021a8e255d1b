/*
 * Accounts for each thread's time, from its switches and from the stacks that come with some of
 * them. Calls come in time order, on the profile's thread; times are the profile's.
 */
#pragma once

#include "base/hash.h"
#include "waits/charges.h"

struct ledger {
	struct wait_books books;
	/* For a thread that no sample has named. */
	thread_id (*identify)(void *context, int32_t pid, int32_t tid);
	void *context;
	/* Time on the CPU goes to the next sample's stack, but no more than this of it. */
	uint64_t longest_sample_gap_ns;

	struct u64_map accounts; /* by thread number */
	uint64_t latest_loss_ns;
};

/* A thread at a moment. */
struct thread_moment {
	int32_t pid, tid;
	uint64_t time_ns;
};

void ledger_deinit(struct ledger *ledger);

void ledger_switch(struct ledger *ledger, struct thread_moment at, enum switch_kind kind);
/* The stack of the switch that comes next. The state may be THREAD_UNKNOWN. */
void ledger_leaving(struct ledger *ledger, struct thread_moment at, struct profile_held place,
		    enum thread_state state);
/* What was seen of a thread that has not switched since. The stack may be a root. */
void ledger_looked(struct ledger *ledger, struct thread_moment at, struct profile_held place,
		   enum thread_state state);
/* Would ledger_wake end a sleep of this thread? */
bool ledger_is_asleep(const struct ledger *ledger, int32_t tid);
/* `waker` is from wait_marks_waker, or a root. The thread then waits for a CPU. */
void ledger_wake(struct ledger *ledger, int32_t tid, uint64_t time_ns, stack_id waker);
void ledger_sampled(struct ledger *ledger, struct thread_moment at, struct profile_held place);

void ledger_fork(struct ledger *ledger, struct thread_moment at);
void ledger_rename(struct ledger *ledger, struct thread_moment at, bool is_exec);
void ledger_exit(struct ledger *ledger, struct thread_moment at);
/* Records were lost before this time. */
void ledger_loss(struct ledger *ledger, uint64_t time_ns);

/* Enters the waits that still last, and the state of each thread. */
void ledger_advance(struct ledger *ledger, uint64_t time_ns);
/* The same, and the time on the CPU that no sample has claimed. */
void ledger_finish(struct ledger *ledger, uint64_t time_ns);
