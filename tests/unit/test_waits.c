/* The ledger of threads' time, and what snapshots make of it. */
#include "base/clock.h"
#include "made_profile.h"
#include "profile/profile_internal.h"
#include "snapshot/waits.h"
#include "unit.h"
#include "waits/ledger.h"

#define MS(count) ((uint64_t)(count)*NS_PER_MS)
enum { OFF_CPU = 1, WALL };

static thread_id identify(void *profile, int32_t pid, int32_t tid)
{
	return profile_intern_thread(
		profile, &(struct profile_thread){.pid = pid, .tid = tid, .name = "app"});
}

static struct ledger made_ledger(void)
{
	struct profile *profile = made_profile();
	profile_add_event(profile,
			  &(struct profile_event){.period_is_ns = true, .span = SPAN_OFF_CPU});
	profile_add_event(profile,
			  &(struct profile_event){.period_is_ns = true, .span = SPAN_WALL});
	return (struct ledger){.books = {profile, {.profile = profile}, OFF_CPU, WALL},
			       .identify = identify,
			       .context = profile,
			       .longest_sample_gap_ns = MS(50)};
}

static void made_ledger_deinit(struct ledger *ledger)
{
	ledger_deinit(ledger);
	profile_destroy(ledger->books.profile);
}

static struct thread_moment at(int32_t tid, uint64_t time_ns)
{
	return (struct thread_moment){1, tid, time_ns};
}

static struct profile_held place(struct ledger *ledger, int32_t tid, const char *letters)
{
	struct profile *profile = ledger->books.profile;
	return (struct profile_held){made_stack(profile, letters, STACK_COMPLETE),
				     identify(profile, 1, tid)};
}

/* With no letters, the switch has no sample. */
static void leave(struct ledger *ledger, struct thread_moment when, const char *letters,
		  enum thread_state state)
{
	if (letters)
		ledger_leaving(ledger, when, place(ledger, when.tid, letters), state);
	ledger_switch(ledger, when, state == THREAD_RUNNABLE ? SWITCH_PREEMPTED : SWITCH_OUT);
}

static void wake_by(struct ledger *ledger, struct thread_moment when, int32_t waker)
{
	ledger_wake(ledger, when.tid, when.time_ns,
		    wait_marks_waker(&ledger->books.marks,
				     &(struct waker){.name = "other", .tid = waker}));
}

static struct snapshot *look(struct ledger *ledger, uint64_t time_ns, struct snapshot_query query)
{
	ledger_advance(ledger, time_ns);
	profile_advance(ledger->books.profile, time_ns);
	query.event = query.event ?: OFF_CPU;
	return snapshot_create(ledger->books.profile, &query);
}

#define AUTO_LEDGER CLEANUP(made_ledger_deinit)
#define AUTO_SNAPSHOT CLEANUP(snapshot_destroy_at_exit)

TEST(a_wait_shows_while_it_lasts_and_goes_whole_to_its_waker)
{
	AUTO_LEDGER struct ledger ledger = made_ledger();
	leave(&ledger, at(2, MS(1000)), "abK", THREAD_UNINTERRUPTIBLE);
	for (uint64_t ms = 1100; ms < 30000; ms += 100)
		snapshot_destroy(look(&ledger, MS(ms), (struct snapshot_query){0}));
	profile_sweep(ledger.books.profile);
	AUTO_SNAPSHOT struct snapshot *during =
		look(&ledger, MS(30000), (struct snapshot_query){.window_ns = MS(10000)});
	const struct snapshot_row *row = snapshot_waits(during).by_self[0];
	assert_string_equal(row->function->name, "b");
	assert_string_equal(row->waits->place.kernel->name, "K");
	assert_int_equal(row->waits->state, THREAD_UNINTERRUPTIBLE);
	assert_int_equal(row->self.weight, MS(10000));
	assert_int_equal(row->waits->count, 1);
	assert_in_range(row->waits->longest_ns, MS(28999), MS(29001));

	wake_by(&ledger, at(2, MS(31000)), 7);
	ledger_switch(&ledger, at(2, MS(31005)), SWITCH_IN);
	AUTO_SNAPSHOT struct snapshot *after = look(&ledger, MS(32000), (struct snapshot_query){0});
	struct snapshot_rows rows = snapshot_waits(after);
	assert_int_equal(rows.count, 2);
	assert_int_equal(rows.by_self[0]->waits->count, 1);
	assert_int_equal(rows.by_self[0]->waits->waker_count, 1);
	assert_int_equal(rows.by_self[0]->waits->wakers->amount.weight, MS(30000));
	assert_int_equal(rows.by_self[0]->waits->wakers->tid, 7);
	assert_int_equal(rows.by_self[1]->waits->state, THREAD_RUNNABLE);
	assert_int_equal(rows.by_self[1]->self.weight, MS(5));
}

TEST(zeroing_keeps_the_stack_of_a_wait_and_forgets_its_past)
{
	AUTO_LEDGER struct ledger ledger = made_ledger();
	leave(&ledger, at(2, 0), "ab", THREAD_SLEEPING);
	snapshot_destroy(look(&ledger, MS(950), (struct snapshot_query){0}));
	profile_zero(ledger.books.profile);
	wake_by(&ledger, at(2, MS(1250)), 7);
	AUTO_SNAPSHOT struct snapshot *after = look(&ledger, MS(1250), (struct snapshot_query){0});
	assert_int_equal(row_named(after, "b")->self.weight, MS(300));
	assert_int_equal(snapshot_totals(after)->all.weight, MS(300));
	assert_int_equal(snapshot_totals(after)->all.count, 1);
}

TEST(short_waits_take_stacks_only_from_waits_of_their_own_length)
{
	AUTO_LEDGER struct ledger ledger = made_ledger();
	uint64_t now_ns = 0;
	for (unsigned i = 1; i <= 29000; i++) {
		bool is_rare = i % 100 == 0, is_sampled = i % 29 == 0;
		leave(&ledger, at(2, now_ns),
		      !is_sampled ? NULL
		      : is_rare	  ? "ac"
				  : "ab",
		      THREAD_SLEEPING);
		now_ns += is_rare ? MS(2) : 5 * NS_PER_US;
		ledger_switch(&ledger, at(2, now_ns), SWITCH_IN);
	}
	leave(&ledger, at(2, now_ns), NULL, THREAD_SLEEPING);
	ledger_switch(&ledger, at(2, now_ns += MS(250)), SWITCH_IN);
	AUTO_SNAPSHOT struct snapshot *all = look(&ledger, now_ns, (struct snapshot_query){0});
	assert_int_equal(row_named(all, "b")->self.weight, 28710 * (5 * NS_PER_US));
	assert_int_equal(row_named(all, "c")->self.weight, 290 * MS(2));
	assert_int_equal(row_named(all, "[sleeping]")->self.weight, MS(250));
}

TEST(a_wait_with_no_stack_goes_by_its_waker_and_is_never_paired_with_a_stranger)
{
	AUTO_LEDGER struct ledger ledger = made_ledger();
	enum { FIRST = 7, SECOND, STRANGER };
	uint64_t now_ns = 0;
	for (unsigned i = 1; i <= 601; i++) {
		leave(&ledger, at(2, now_ns), i % 29 ? NULL : i % 2 ? "ab" : "ac", THREAD_SLEEPING);
		wake_by(&ledger, at(2, now_ns += MS(1)),
			i == 601 ? STRANGER
			: i % 2	 ? FIRST
				 : SECOND);
		ledger_switch(&ledger, at(2, now_ns), SWITCH_IN);
	}
	AUTO_SNAPSHOT struct snapshot *all = look(&ledger, now_ns, (struct snapshot_query){0});
	struct snapshot_rows rows = snapshot_waits(all);
	assert_int_equal(snapshot_totals(all)->shown.weight, MS(601));
	for (size_t i = 0; i < 2; i++) {
		const struct snapshot_row *row = rows.by_self[i];
		assert_int_equal(row->waits->waker_count, 1);
		assert_int_equal(row->waits->wakers->tid,
				 *row->function->name == 'b' ? FIRST : SECOND);
		assert_int_equal(row->waits->wakers->amount.weight, MS(300));
	}
}

TEST(a_lost_switch_ends_its_wait_at_the_loss)
{
	AUTO_LEDGER struct ledger ledger = made_ledger();
	leave(&ledger, at(2, MS(100)), "ab", THREAD_SLEEPING);
	ledger_switch(&ledger, at(2, MS(100) + 1), SWITCH_OUT);
	ledger_loss(&ledger, MS(130));
	leave(&ledger, at(2, MS(900)), "ac", THREAD_SLEEPING);
	AUTO_SNAPSHOT struct snapshot *all = look(&ledger, MS(1000), (struct snapshot_query){0});
	assert_int_equal(row_named(all, "b")->self.weight, MS(30));
	assert_int_equal(row_named(all, "c")->self.weight, MS(100));
}

TEST(idle_threads_are_set_aside_but_never_an_uninterruptible_one_or_all)
{
	AUTO_LEDGER struct ledger ledger = made_ledger();
	const struct snapshot_query screen = {.sets_idle_aside = true, .interactive = true};
	leave(&ledger, at(2, 0), "ab", THREAD_SLEEPING);
	leave(&ledger, at(3, 0), "ab", THREAD_SLEEPING);
	AUTO_SNAPSHOT struct snapshot *asleep = look(&ledger, MS(1000), screen);
	assert_int_equal(snapshot_totals(asleep)->whole.weight, MS(2000));

	leave(&ledger, at(4, MS(1000)), "ac", THREAD_UNINTERRUPTIBLE);
	AUTO_SNAPSHOT struct snapshot *stuck = look(&ledger, MS(2000), screen);
	assert_int_equal(snapshot_totals(stuck)->idle_thread_count, 2);
	assert_int_equal(snapshot_totals(stuck)->whole.weight, MS(1000));
	assert_null(row_named(stuck, "b"));
	struct snapshot_rows threads = snapshot_threads(stuck);
	assert_int_equal(threads.count, 3);
	assert_int_equal(threads.by_total[0]->thread->state, THREAD_UNINTERRUPTIBLE);
	assert_true(threads.by_total[1]->waits->is_idle);
	assert_int_equal(threads.by_total[1]->waits->by_state[THREAD_SLEEPING], MS(2000));
}

static void act_at_random(struct ledger *ledger, struct thread_moment now, bool *is_out,
			  unsigned *seed)
{
	static const char *const stacks[] = {"ab", "acK", "adn", NULL, NULL};
	const char *stack = stacks[(size_t)rand_r(seed) % ARRAY_COUNT(stacks)];
	bool stays = rand_r(seed) % 3 == 0;
	if (stays && *is_out && stack)
		ledger_looked(ledger, now, place(ledger, now.tid, stack), THREAD_SLEEPING);
	else if (stays && *is_out)
		wake_by(ledger, now, rand_r(seed) % 4);
	else if (stays)
		ledger_sampled(ledger, now, place(ledger, now.tid, "ae"));
	else if (*is_out)
		ledger_switch(ledger, now, SWITCH_IN);
	else
		leave(ledger, now, stack, THREAD_SLEEPING + rand_r(seed) % 3);
	*is_out ^= !stays;
}

TEST(whatever_happens_each_threads_time_adds_up)
{
	enum { THREADS = 5 };
	AUTO_LEDGER struct ledger ledger = made_ledger();
	unsigned seed = 15;
	bool is_out[THREADS] = {0};
	uint64_t now_ns = 0, waited_ns = 0;
	for (int32_t thread = 0; thread < THREADS; thread++)
		ledger_switch(&ledger, at(thread + 1, 0), SWITCH_IN);
	for (unsigned step = 0; step < 20000; step++) {
		uint64_t passed_ns = UINT64_C(1) << rand_r(&seed) % 26;
		now_ns += passed_ns;
		for (int32_t thread = 0; thread < THREADS; thread++)
			waited_ns += is_out[thread] ? passed_ns : 0;
		int32_t thread = rand_r(&seed) % THREADS;
		act_at_random(&ledger, at(thread + 1, now_ns), &is_out[thread], &seed);
		if (step % 17 == 0) {
			ledger_advance(&ledger, now_ns);
			profile_advance(ledger.books.profile, now_ns);
		}
		if (step % 1999 == 0)
			profile_sweep(ledger.books.profile);
	}
	ledger_finish(&ledger, now_ns);
	AUTO_SNAPSHOT struct snapshot *waits = look(&ledger, now_ns, (struct snapshot_query){0});
	AUTO_SNAPSHOT struct snapshot *wall =
		look(&ledger, now_ns, (struct snapshot_query){.event = WALL});
	assert_int_equal(snapshot_totals(waits)->shown.weight, waited_ns);
	assert_int_equal(snapshot_totals(wall)->shown.weight, THREADS * now_ns);
	assert_int_equal(snapshot_totals(wall)->waiting_ns, waited_ns);
}
