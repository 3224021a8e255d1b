/* Windows over time slices, and the memory ceiling. */
#include <stdio.h>

#include "base/clock.h"
#include "made_profile.h"
#include "profile/profile_internal.h"
#include "unit.h"

#define SECONDS(count) ((uint64_t)((count) * (double)NS_PER_SECOND))

static uint64_t samples_in(struct profile *profile, struct snapshot_query query)
{
	struct snapshot *snapshot = snapshot_create(profile, &query);
	uint64_t count = snapshot_totals(snapshot)->all.count;
	snapshot_destroy(snapshot);
	return count;
}

/* A thousand samples a second, a quarter of them in b, in steps of 100 ms. */
static void run_steadily(struct profile *profile, uint64_t from_seconds, uint64_t to_seconds)
{
	for (uint64_t ms = from_seconds * 1000; ms < to_seconds * 1000; ms += 100) {
		made_samples(profile, "ab", 25, ms * NS_PER_MS);
		made_samples(profile, "ac", 75, ms * NS_PER_MS);
		profile_add_cpu_time(profile, ms * NS_PER_MS, (ms + 100) * NS_PER_MS,
				     (struct cpu_time){100 * NS_PER_MS, 100 * NS_PER_MS});
		profile_advance(profile, (ms + 100) * NS_PER_MS);
	}
}

TEST(counted_time_is_spread_over_its_slices_and_only_a_sure_gap_is_stated)
{
	struct profile *profile = made_profile();
	profile_add_cpu_time(profile, 0, SECONDS(8), (struct cpu_time){SECONDS(16), SECONDS(4)});
	profile_add_cpu_time(profile, SECONDS(8), SECONDS(9), (struct cpu_time){NS_PER_MS * 20, 0});
	profile_advance(profile, SECONDS(10));
	struct snapshot *early =
		snapshot_create(profile, &(struct snapshot_query){.to_ns = SECONDS(2)});
	assert_float_equal(snapshot_totals(early)->busy_cpus, 2, 1e-6);
	assert_float_equal(snapshot_totals(early)->unsampled_share, 0.75, 1e-6);
	snapshot_destroy(early);
	/* The last second has not been read yet. */
	struct snapshot *late =
		snapshot_create(profile, &(struct snapshot_query){.window_ns = SECONDS(2)});
	assert_float_equal(snapshot_totals(late)->busy_cpus, 0.02, 1e-6);
	assert_float_equal(snapshot_totals(late)->unsampled_share, 0, 1e-6);
	snapshot_destroy(late);
	profile_destroy(profile);
}

TEST(a_window_is_exact_and_never_decays)
{
	struct profile *profile = made_profile();
	run_steadily(profile, 0, 40);
	profile_add_lost(profile, SECONDS(1), 7, 0);
	profile_add_lost(profile, SECONDS(39), 2, 1);
	struct snapshot *snapshot =
		snapshot_create(profile, &(struct snapshot_query){.window_ns = SECONDS(10)});
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	assert_int_equal(row_named(snapshot, "a")->total.count, 10000);
	assert_int_equal(row_named(snapshot, "c")->self.count, 7500);
	assert_int_equal(totals->from_ns, SECONDS(30));
	assert_int_equal(totals->lost, 2);
	assert_float_equal(totals->busy_cpus, 1, 1e-6);
	assert_int_equal(profile_summarize(profile).lost, 9);
	snapshot_destroy(snapshot);

	profile_advance(profile, SECONDS(60));
	assert_int_equal(samples_in(profile, (struct snapshot_query){.window_ns = SECONDS(10)}), 0);
	profile_destroy(profile);
}

TEST(a_spike_can_be_found_and_selected_later)
{
	struct profile *profile = made_profile();
	run_steadily(profile, 0, 5);
	made_samples(profile, "az", 9000, SECONDS(5.5));
	run_steadily(profile, 6, 36);
	struct snapshot *snapshot = snapshot_create(
		profile, &(struct snapshot_query){.from_ns = SECONDS(5), .to_ns = SECONDS(6)});
	assert_int_equal(snapshot_totals(snapshot)->all.count, 9000);
	assert_null(row_named(snapshot, "b"));
	double rates[3];
	snapshot_activity(snapshot, SECONDS(4), SECONDS(7), rates, 3);
	assert_float_equal(rates[0], 10000, 1);
	assert_float_equal(rates[1], 90000, 1);
	snapshot_destroy(snapshot);
	profile_destroy(profile);
}

TEST(slices_stay_few_however_long_the_run)
{
	struct profile *profile = made_profile();
	run_steadily(profile, 0, 1000);
	size_t after_a_while = profile->slices.count;
	run_steadily(profile, 1000, 10000);
	assert_in_range(profile->slices.count, 1, 2 * after_a_while);
	assert_int_equal(samples_in(profile, (struct snapshot_query){0}), 10000 * 1000);
	profile_destroy(profile);
}

TEST(zeroing_forgets_samples_and_restarts_the_clock)
{
	struct profile *profile = made_profile();
	run_steadily(profile, 0, 3);
	profile_zero(profile);
	run_steadily(profile, 3, 4);
	struct snapshot *snapshot = snapshot_create(profile, &(struct snapshot_query){0});
	assert_int_equal(snapshot_totals(snapshot)->all.count, 1000);
	assert_float_equal(snapshot_totals(snapshot)->busy_cpus, 1, 1e-6);
	snapshot_destroy(snapshot);
	profile_destroy(profile);
}

TEST(under_the_ceiling_old_stacks_fold_and_totals_stay_exact)
{
	enum { SAMPLES = 40000, PER_SECOND = 100 };
	struct profile *profile = made_profile();
	profile->ceiling_bytes = 1 << 20;
	size_t most_stacks = 0;
	for (uint64_t i = 0; i < SAMPLES; i++) {
		char letters[] = "a........z";
		for (size_t j = 1; j <= 8; j++)
			letters[j] = (char)('b' + hash_u64(i * 8 + j) % 20);
		letters[9] = i % 4 ? 'z' : 'K';
		uint64_t time_ns = i * NS_PER_SECOND / PER_SECOND;
		made_samples(profile, letters, 1, time_ns);
		profile_advance(profile, time_ns);
		most_stacks = MAX(most_stacks, profile->stacks.count);
	}
	assert_in_range(most_stacks * sizeof(struct stored_stack), 1,
			profile->ceiling_bytes * 5 / 8);

	struct snapshot *all = snapshot_create(profile, &(struct snapshot_query){0});
	assert_int_equal(row_named(all, "a")->total.count, SAMPLES);
	assert_int_equal(row_named(all, "K")->self.count, SAMPLES / 4);
	assert_true(row_named(all, FOLDED_NAME)->function->is_marker);
	struct snapshot *recent =
		snapshot_create(profile, &(struct snapshot_query){.window_ns = SECONDS(10)});
	assert_null(row_named(recent, FOLDED_NAME));
	snapshot_destroy(all);
	snapshot_destroy(recent);
	profile_destroy(profile);
}

/* Each process has a name and code of its own, as under a JIT. */
static void add_short_process(struct profile *profile, int32_t pid, uint64_t time_ns)
{
	char name[32];
	snprintf(name, sizeof(name), "job%d", pid);
	struct profile_function function = {.name = name, .start = 0x10000 + (uint64_t)pid};
	struct frame_line line = {.function = profile_intern_function(profile, &function)};
	bool is_new;
	frame_id frame = profile_intern_frame(profile, MADE_PROGRAM, function.start, &is_new);
	profile_name_frame(profile, frame, &line, 1);
	struct profile_sample sample = {
		.time_ns = time_ns,
		.stack = profile_intern_stack(profile, &frame, 1, STACK_COMPLETE),
		.thread = profile_intern_thread(profile,
						&(struct profile_thread){pid, pid, name, NULL}),
		.count = 1,
		.weight = 10,
	};
	profile_add_sample(profile, &sample);
}

TEST(threads_and_names_level_off_under_process_churn)
{
	enum { PROCESSES = 30000, PER_SECOND = 20 };
	struct profile *profile = made_profile();
	profile->ceiling_bytes = 2 << 20;
	made_samples(profile, "ab", 1, 0);
	struct snapshot *early = snapshot_create(profile, &(struct snapshot_query){0});
	for (int32_t pid = 2; pid < PROCESSES + 2; pid++) {
		uint64_t time_ns = (uint64_t)pid * NS_PER_SECOND / PER_SECOND;
		add_short_process(profile, pid, time_ns);
		made_samples(profile, "ab", 1, time_ns);
		profile_advance(profile, time_ns);
		if (profile_wants_sweep(profile))
			profile_sweep(profile);
		assert_in_range(profile->threads.count, 1, 1100);
		assert_in_range(profile->functions.count, 1, PROCESSES / 5);
	}
	struct snapshot *late = snapshot_create(profile, &(struct snapshot_query){0});
	profile_destroy(profile);
	assert_int_equal(snapshot_totals(late)->all.count, 2 * PROCESSES + 1);
	assert_int_equal(row_named(late, "b")->self.count, PROCESSES + 1);
	assert_int_equal(row_named(late, "b")->id, row_named(early, "b")->id);
	assert_int_equal(snapshot_threads(late).by_self[0]->thread->tid, 1);
	assert_non_null(row_named(late, "job30001"));
	snapshot_destroy(early);
	snapshot_destroy(late);
}
