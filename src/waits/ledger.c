/* Follows each thread from state to state. */
#include "waits/ledger.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "profile/profile_internal.h"
#include "waits/stand_ins.h"

/* On whole CPUs a thread still switches after its exit record, the last time for good. */
#define EXIT_GRACE_NS (5 * NS_PER_SECOND)
enum { NEAR_CLASSES = 3 };

struct account {
	int32_t pid, tid;
	hold_id identity;
	enum thread_state state;
	uint64_t since_ns;

	struct charge charge; /* of the wait */
	hold_id stack;	      /* of the wait, or of the one about to begin; 0 if unknown */
	enum thread_state leaving_state;
	bool has_switch_samples;
	bool was_met_ready; /* to run, if not running */
	struct stand_ins *stand_ins;

	uint64_t unclaimed_ns; /* on the CPU, since the last sample */
	hold_id sampled_stack;
};

static bool state_is_wait(enum thread_state state)
{
	return wait_mark_name(state) != NULL;
}

static void account_enter(struct account *account, enum thread_state state, uint64_t time_ns)
{
	account->state = state;
	account->since_ns = time_ns;
	account->charge = (struct charge){.from_ns = time_ns, .to_ns = time_ns};
}

static struct account *account_get(struct ledger *ledger, struct thread_moment at)
{
	struct u64_map_entry *entry = u64_map_insert(&ledger->accounts, (uint32_t)at.tid);
	if (!entry->pointer) {
		struct account *account = entry->pointer = xcalloc(1, sizeof(*account));
		*account = (struct account){.pid = at.pid, .tid = at.tid};
		account_enter(account, THREAD_UNKNOWN, at.time_ns);
	}
	return entry->pointer;
}

static void account_forget_name(struct ledger *ledger, struct account *account)
{
	struct profile *profile = ledger->books.profile;
	if (account->identity)
		profile_set_thread_state(profile, profile_held(profile, account->identity).thread,
					 account->state == THREAD_GONE ? THREAD_GONE
								       : THREAD_UNKNOWN);
	profile_release(profile, &account->identity);
}

static void account_name(struct ledger *ledger, struct account *account, thread_id thread)
{
	struct profile *profile = ledger->books.profile;
	if (account->identity && profile_held(profile, account->identity).thread != thread)
		account_forget_name(ledger, account);
	profile_hold(profile, &account->identity, (struct profile_held){STACK_COMPLETE, thread});
}

static thread_id account_thread(struct ledger *ledger, struct account *account)
{
	if (!account->identity)
		account_name(ledger, account,
			     ledger->identify(ledger->context, account->pid, account->tid));
	return profile_held(ledger->books.profile, account->identity).thread;
}

static stack_id held_stack(const struct ledger *ledger, hold_id hold)
{
	return hold ? profile_held(ledger->books.profile, hold).stack : STACK_NOT_SAMPLED;
}

static void account_charge_wait(struct ledger *ledger, struct account *account, uint64_t to_ns,
				stack_id waker)
{
	stack_id stack = wait_marks_append(&ledger->books.marks, held_stack(ledger, account->stack),
					   account->state, waker);
	charge_update(&ledger->books, &account->charge,
		      (struct profile_held){stack, account_thread(ledger, account)}, to_ns);
}

static void account_end_wait(struct ledger *ledger, struct account *account, uint64_t time_ns,
			     stack_id waker)
{
	struct ended_wait wait = {
		.charge = account->charge,
		.to_ns = MAX(time_ns, account->charge.to_ns),
		.thread = account_thread(ledger, account),
		.stack = held_stack(ledger, account->stack),
		.waker = waker,
		.state = account->state,
	};
	if (account->stack) {
		account_charge_wait(ledger, account, time_ns, waker);
		profile_release(ledger->books.profile, &account->charge.place);
		stand_ins_learn(account->stand_ins, &ledger->books, &wait);
		return;
	}
	/* Looks from outside see no very short wait, so there a near class could be far off. */
	stand_ins_charge(&account->stand_ins, &ledger->books, &wait,
			 account->has_switch_samples ? NEAR_CLASSES : 0);
	account->charge.place = 0;
}

static void account_count_running(struct account *account, uint64_t time_ns)
{
	account->unclaimed_ns += time_ns - MIN(account->since_ns, time_ns);
	account->since_ns = MAX(account->since_ns, time_ns);
}

static void account_claim(struct ledger *ledger, struct account *account, uint64_t time_ns,
			  stack_id stack, struct amount amount)
{
	account->unclaimed_ns -= amount.weight;
	if (ledger->books.wall == NO_EVENT || !amount.weight)
		return;
	profile_add_sample(ledger->books.profile,
			   &(struct profile_sample){.time_ns = time_ns,
						    .stack = stack,
						    .thread = account_thread(ledger, account),
						    .event = ledger->books.wall,
						    .cpu = -1,
						    .count = amount.count,
						    .weight = amount.weight});
}

/* Such as time in a kernel that may not be sampled. */
static void account_claim_excess(struct ledger *ledger, struct account *account, uint64_t time_ns)
{
	uint64_t gap_ns = ledger->longest_sample_gap_ns;
	if (account->unclaimed_ns > gap_ns)
		account_claim(ledger, account, time_ns, STACK_NOT_SAMPLED,
			      (struct amount){0, account->unclaimed_ns - gap_ns});
}

static void account_claim_rest(struct ledger *ledger, struct account *account, uint64_t time_ns)
{
	account_claim_excess(ledger, account, time_ns);
	account_claim(ledger, account, time_ns, held_stack(ledger, account->sampled_stack),
		      (struct amount){0, account->unclaimed_ns});
}

/* Makes it run from now on. If nothing is known of it, it has been running all along. */
static void account_run(struct ledger *ledger, struct account *account, uint64_t time_ns)
{
	if (state_is_wait(account->state)) {
		account_end_wait(ledger, account, time_ns, STACK_COMPLETE);
		profile_release(ledger->books.profile, &account->stack);
		account_enter(account, THREAD_RUNNING, time_ns);
	}
	account->state = THREAD_RUNNING;
	account_count_running(account, time_ns);
}

/* For signs of running with no switch-in before them. False if the sign is to be ignored. */
static bool account_seen_running(struct ledger *ledger, struct account *account, uint64_t time_ns)
{
	if (account->state == THREAD_GONE)
		return false;
	if (state_is_wait(account->state)) {
		/* With nothing lost it is an echo, from a thread that has two sets of counters. */
		if (ledger->latest_loss_ns <= account->since_ns)
			return false;
		account_run(ledger, account, ledger->latest_loss_ns);
	}
	account_run(ledger, account, time_ns);
	return true;
}

static void account_close(struct ledger *ledger, struct account *account, uint64_t time_ns)
{
	struct profile *profile = ledger->books.profile;
	if (account->state == THREAD_GONE)
		return;
	if (account->state != THREAD_UNKNOWN)
		account_run(ledger, account, time_ns);
	account_claim_rest(ledger, account, time_ns);
	account_enter(account, THREAD_GONE, time_ns);
	account_forget_name(ledger, account);
	profile_release(profile, &account->stack);
	profile_release(profile, &account->sampled_stack);
	stand_ins_destroy(TAKE(account->stand_ins), &ledger->books);
}

void ledger_deinit(struct ledger *ledger)
{
	vector_for_each (entry, &ledger->accounts) {
		struct account *account = entry->pointer;
		stand_ins_destroy(account->stand_ins, &ledger->books);
		free(account);
	}
	u64_map_deinit(&ledger->accounts);
	wait_marks_deinit(&ledger->books.marks);
}

void ledger_switch(struct ledger *ledger, struct thread_moment at, enum switch_kind kind)
{
	struct account *account = account_get(ledger, at);
	if (kind == SWITCH_MET && account->state == THREAD_GONE)
		account_enter(account, THREAD_UNKNOWN, at.time_ns);
	if (kind == SWITCH_LEFT)
		account_close(ledger, account, at.time_ns);
	if (kind == SWITCH_MET || account->state == THREAD_GONE)
		return;
	if (kind == SWITCH_IN) {
		if (account->state == THREAD_UNKNOWN)
			account->state = account->was_met_ready ? THREAD_RUNNABLE : THREAD_SLEEPING;
		account_run(ledger, account, at.time_ns);
		profile_release(ledger->books.profile, &account->stack);
		account->leaving_state = THREAD_UNKNOWN;
	} else if (account_seen_running(ledger, account, at.time_ns)) {
		enum thread_state plain = kind == SWITCH_OUT ? THREAD_SLEEPING : THREAD_RUNNABLE;
		account_enter(account, account->leaving_state ?: plain, at.time_ns);
		account->leaving_state = THREAD_UNKNOWN;
	}
}

void ledger_leaving(struct ledger *ledger, struct thread_moment at, struct profile_held place,
		    enum thread_state state)
{
	struct account *account = account_get(ledger, at);
	if (!account_seen_running(ledger, account, at.time_ns))
		return;
	account_name(ledger, account, place.thread);
	if (state == THREAD_GONE) {
		account_close(ledger, account, at.time_ns);
		return;
	}
	profile_hold(ledger->books.profile, &account->stack, place);
	account->leaving_state = state;
	account->has_switch_samples = true;
}

void ledger_looked(struct ledger *ledger, struct thread_moment at, struct profile_held place,
		   enum thread_state state)
{
	struct account *account = account_get(ledger, at);
	if (account->state == THREAD_GONE)
		return;
	if (state == THREAD_GONE) {
		account_close(ledger, account, at.time_ns);
		return;
	}
	/* /proc does not tell a thread that runs from one that could. */
	if (state == THREAD_RUNNING) {
		account->was_met_ready = true;
		if (ledger_is_asleep(ledger, at.tid) && ledger->latest_loss_ns > account->since_ns)
			account_run(ledger, account, ledger->latest_loss_ns);
		return;
	}
	if (account->state == THREAD_RUNNING || account->state == THREAD_RUNNABLE) {
		if (ledger->latest_loss_ns <= account->since_ns)
			return;
		account_run(ledger, account, ledger->latest_loss_ns);
		profile_release(ledger->books.profile, &account->stack);
		account_enter(account, state, ledger->latest_loss_ns);
	}
	account->state = state;
	if (!account->identity)
		account_name(ledger, account, place.thread);
	if (!account->stack && !stack_is_root(place.stack))
		profile_hold(ledger->books.profile, &account->stack, place);
}

bool ledger_is_asleep(const struct ledger *ledger, int32_t tid)
{
	const struct account *account = u64_map_pointer(&ledger->accounts, (uint32_t)tid);
	return account &&
	       (account->state == THREAD_SLEEPING || account->state == THREAD_UNINTERRUPTIBLE);
}

void ledger_wake(struct ledger *ledger, int32_t tid, uint64_t time_ns, stack_id waker)
{
	if (!ledger_is_asleep(ledger, tid))
		return;
	struct account *account = u64_map_pointer(&ledger->accounts, (uint32_t)tid);
	account_end_wait(ledger, account, time_ns, waker);
	account_enter(account, THREAD_RUNNABLE, time_ns);
}

void ledger_sampled(struct ledger *ledger, struct thread_moment at, struct profile_held place)
{
	struct account *account = account_get(ledger, at);
	/* A sample can fall between a switch and its record. */
	if (!account_seen_running(ledger, account, at.time_ns) && account->state == THREAD_GONE)
		return;
	account_name(ledger, account, place.thread);
	account_claim_excess(ledger, account, at.time_ns);
	account_claim(ledger, account, at.time_ns, place.stack,
		      (struct amount){1, account->unclaimed_ns});
	profile_hold(ledger->books.profile, &account->sampled_stack, place);
}

void ledger_fork(struct ledger *ledger, struct thread_moment at)
{
	struct account *account = account_get(ledger, at);
	account_close(ledger, account, account->charge.to_ns);
	*account = (struct account){.pid = at.pid, .tid = at.tid};
	account_enter(account, THREAD_RUNNABLE, at.time_ns);
	/* It has no frames yet, so none are missing. */
	profile_hold(ledger->books.profile, &account->stack,
		     (struct profile_held){STACK_COMPLETE, account_thread(ledger, account)});
}

void ledger_rename(struct ledger *ledger, struct thread_moment at, bool is_exec)
{
	struct account *account = is_exec ? account_get(ledger, at)
					  : u64_map_pointer(&ledger->accounts, (uint32_t)at.tid);
	if (account)
		account_forget_name(ledger, account);
	if (!is_exec)
		return;
	/* Another thread has called exec, and goes on under the leader's number. */
	if (account->state == THREAD_GONE) {
		vector_for_each (entry, &ledger->accounts)
			if (((struct account *)entry->pointer)->pid == at.pid)
				account_close(ledger, entry->pointer, at.time_ns);
		account_enter(account, THREAD_RUNNING, at.time_ns);
	}
	stand_ins_destroy(TAKE(account->stand_ins), &ledger->books);
	profile_release(ledger->books.profile, &account->sampled_stack);
}

void ledger_exit(struct ledger *ledger, struct thread_moment at)
{
	struct account *account = account_get(ledger, at);
	account_seen_running(ledger, account, at.time_ns);
	account_close(ledger, account, at.time_ns);
}

void ledger_loss(struct ledger *ledger, uint64_t time_ns)
{
	ledger->latest_loss_ns = time_ns;
}

void ledger_advance(struct ledger *ledger, uint64_t time_ns)
{
	for (size_t i = ledger->accounts.count; i-- > 0;) {
		struct account *account = ledger->accounts.items[i].pointer;
		if (account->state == THREAD_GONE && account->since_ns + EXIT_GRACE_NS < time_ns) {
			u64_map_remove(&ledger->accounts, (uint32_t)account->tid);
			free(account);
			continue;
		}
		if (account->state == THREAD_GONE || account->state == THREAD_UNKNOWN)
			continue;
		if (account->state == THREAD_RUNNING)
			account_count_running(account, time_ns);
		else
			account_charge_wait(ledger, account, time_ns, STACK_COMPLETE);
		account_claim_excess(ledger, account, time_ns);
		profile_set_thread_state(ledger->books.profile, account_thread(ledger, account),
					 account->state);
	}
}

void ledger_finish(struct ledger *ledger, uint64_t time_ns)
{
	ledger_advance(ledger, time_ns);
	vector_for_each (entry, &ledger->accounts)
		account_claim_rest(ledger, entry->pointer, time_ns);
}
