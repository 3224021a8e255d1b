/* Rows, filters, heat and baselines of snapshots. */
#include <string.h>

#include "made_profile.h"
#include "snapshot/baseline.h"
#include "snapshot/heat.h"
#include "unit.h"

#define AUTO_SNAPSHOT CLEANUP(snapshot_destroy_at_exit)
#define SNAPSHOT(profile, ...) snapshot_create(profile, &(struct snapshot_query){__VA_ARGS__})

#define assert_row(snapshot, name, self_count, total_count)                                        \
	do {                                                                                       \
		assert_non_null(row_named(snapshot, name));                                        \
		assert_int_equal(row_named(snapshot, name)->self.count, self_count);               \
		assert_int_equal(row_named(snapshot, name)->total.count, total_count);             \
	} while (0)

/* A frame in the program whose functions are given innermost first. */
static frame_id frame_of(struct profile *profile, uint64_t address,
			 const struct profile_function *functions, size_t count)
{
	struct frame_line lines[2];
	for (size_t i = 0; i < count; i++)
		lines[i] = (struct frame_line){profile_intern_function(profile, &functions[i]),
					       "made.c", 10 + (uint32_t)i};
	bool is_new;
	frame_id frame = profile_intern_frame(profile, MADE_PROGRAM, address, &is_new);
	profile_name_frame(profile, frame, lines, count);
	return frame;
}

static void add_leaf(struct profile *profile, frame_id frame, uint64_t count)
{
	struct profile_sample sample = {
		.stack = profile_intern_stack(profile, &frame, 1, STACK_COMPLETE),
		.thread = profile_intern_thread(profile, &(struct profile_thread){2, 3, "t", NULL}),
		.count = count,
		.weight = count * 10,
	};
	profile_add_sample(profile, &sample);
}

TEST(a_snapshot_outlives_its_profile_and_counts_recursion_once)
{
	struct profile *profile = made_profile();
	made_samples(profile, "abbbn", 3, 0);
	made_samples(profile, "ab1b2", 1, 0);
	AUTO_SNAPSHOT struct snapshot *snapshot = SNAPSHOT(profile, 0);
	profile_destroy(profile);
	assert_row(snapshot, "b", 1, 4);
	assert_row(snapshot, "n", 3, 3);
	assert_float_equal(snapshot_share(snapshot, row_named(snapshot, "n")->self), 0.75, 1e-6);
	struct snapshot_rows objects = snapshot_objects(snapshot);
	assert_int_equal(objects.count, 2);
	assert_string_equal(objects.by_self[0]->object->name, "lib.so");
	assert_int_equal(objects.by_total[0]->total.count, 4);
}

TEST(hiding_the_kernel_or_user_code_chooses_the_samples)
{
	struct profile *profile = made_profile();
	made_samples(profile, "anKL", 3, 0);
	made_samples(profile, "ab", 1, 0);
	AUTO_SNAPSHOT struct snapshot *user = SNAPSHOT(profile, .hide_kernel = true);
	AUTO_SNAPSHOT struct snapshot *kernel = SNAPSHOT(profile, .hide_user = true);
	profile_destroy(profile);
	assert_row(user, "a", 0, 1);
	assert_null(row_named(user, "K"));
	assert_int_equal(snapshot_totals(user)->all.count, 4);
	assert_int_equal(snapshot_totals(user)->whole.count, 1);
	assert_int_equal(snapshot_functions(kernel).count, 2);
	assert_int_equal(node_at(call_tree_top_down(kernel), "KL")->self.count, 3);
}

TEST(zooming_to_an_object_keeps_shares_and_callers)
{
	struct profile *profile = made_profile();
	made_samples(profile, "anK", 3, 0);
	made_samples(profile, "ab", 1, 0);
	AUTO_SNAPSHOT struct snapshot *all = SNAPSHOT(profile, 0);
	AUTO_SNAPSHOT struct snapshot *zoomed =
		SNAPSHOT(profile, .only_object = row_named(all, "n")->object->id);
	profile_destroy(profile);
	assert_int_equal(snapshot_functions(zoomed).count, 1);
	assert_int_equal(snapshot_totals(zoomed)->whole.count, 4);
	assert_int_equal(snapshot_totals(zoomed)->shown.count, 3);
	const struct snapshot_row *row = snapshot_find_function(zoomed, row_named(all, "n")->id);
	assert_int_equal(node_at(call_tree_of_row(row, CALL_CALLERS), "a")->total.count, 3);
}

TEST(zooming_to_a_thread_or_process)
{
	struct profile *profile = made_profile();
	made_samples(profile, "a", 1, 0);
	add_leaf(profile, frame_of(profile, 1, &(struct profile_function){.name = "other"}, 1), 5);
	AUTO_SNAPSHOT struct snapshot *all = SNAPSHOT(profile, 0);
	AUTO_SNAPSHOT struct snapshot *thread =
		SNAPSHOT(profile, .only_thread = snapshot_threads(all).by_self[0]->id);
	AUTO_SNAPSHOT struct snapshot *process =
		SNAPSHOT(profile, .only_process = snapshot_processes(all).by_self[1]->id);
	profile_destroy(profile);
	assert_int_equal(snapshot_totals(thread)->whole.count, 5);
	assert_int_equal(snapshot_totals(process)->whole.count, 1);
}

TEST(a_function_keeps_its_id_when_inlined_frames_arrive)
{
	struct profile *profile = made_profile();
	struct profile_function functions[] = {{.name = "inner", .is_inlined = true},
					       {.name = "outer", .start = 64}};
	add_leaf(profile, frame_of(profile, 70, functions + 1, 1), 2);
	AUTO_SNAPSHOT struct snapshot *before = SNAPSHOT(profile, 0);
	functions[1].file = "made.c";
	functions[1].line = 7;
	frame_of(profile, 70, functions, 2);
	AUTO_SNAPSHOT struct snapshot *after = SNAPSHOT(profile, 0);
	AUTO_SNAPSHOT struct snapshot *plain = SNAPSHOT(profile, .no_inline = true);
	profile_destroy(profile);
	assert_row(after, "inner", 2, 2);
	assert_row(after, "outer", 0, 2);
	assert_row(plain, "outer", 2, 2);
	assert_int_equal(row_named(after, "outer")->function->line, 7);
	assert_int_equal(node_at(call_tree_top_down(before), "o")->id,
			 node_at(call_tree_top_down(after), "o")->id);

	AUTO_FREE struct line_heat *lines = NULL;
	assert_int_equal(heat_by_line(after, row_named(after, "outer")->id, &lines), 1);
	assert_int_equal(lines[0].line, 11);
	assert_int_equal(lines[0].heat.self.count, 0);
	assert_int_equal(lines[0].heat.total.count, 2);
}

/* Two functions called "helper", which a rebuild moves by `shift`. */
static struct snapshot *namesakes(uint64_t in_first, uint64_t in_second, uint32_t shift)
{
	struct profile *profile = made_profile();
	struct profile_function first = {
		.name = "helper", .file = "/src/one.c", .line = 3 + shift, .start = 16 + shift};
	struct profile_function second = {
		.name = "helper", .file = "/src/two.c", .line = 5, .start = 64 + shift};
	add_leaf(profile, frame_of(profile, first.start, &first, 1), in_first);
	add_leaf(profile, frame_of(profile, second.start, &second, 1), in_second);
	struct snapshot *snapshot = SNAPSHOT(profile, 0);
	profile_destroy(profile);
	return snapshot;
}

TEST(namesakes_are_told_apart_and_matched_across_a_rebuild)
{
	AUTO_SNAPSHOT struct snapshot *old = namesakes(1, 3, 0);
	AUTO_SNAPSHOT struct snapshot *new = namesakes(9, 1, 8);
	struct snapshot_rows rows = snapshot_functions(new);
	assert_string_equal(rows.by_self[0]->function->qualifier, "one.c:11");
	assert_string_equal(rows.by_self[1]->function->qualifier, "two.c:5");
	assert_float_equal(baseline_of_row(old, rows.by_self[0]).self, 0.25, 1e-6);
	assert_float_equal(baseline_of_row(old, rows.by_self[1]).self, 0.75, 1e-6);
	const struct call_node *hottest = call_node_child(call_tree_top_down(new), 0);
	assert_float_equal(baseline_of_node(old, hottest).total, 0.25, 1e-6);
}

TEST(a_namesake_is_matched_when_the_other_had_no_samples)
{
	AUTO_SNAPSHOT struct snapshot *old = namesakes(4, 0, 0);
	AUTO_SNAPSHOT struct snapshot *new = namesakes(9, 1, 8);
	struct snapshot_rows rows = snapshot_functions(new);
	assert_float_equal(baseline_of_row(old, rows.by_self[0]).self, 1, 1e-6);
	assert_false(baseline_of_row(old, rows.by_self[1]).found);
}

TEST(a_baseline_matches_paths_not_just_names)
{
	struct profile *profile = made_profile();
	made_samples(profile, "abn", 1, 0);
	made_samples(profile, "acn", 3, 0);
	AUTO_SNAPSHOT struct snapshot *old = SNAPSHOT(profile, 0);
	made_samples(profile, "adn", 4, 0);
	AUTO_SNAPSHOT struct snapshot *new = SNAPSHOT(profile, 0);
	profile_destroy(profile);
	const struct call_node *root = call_tree_top_down(new);
	assert_float_equal(baseline_of_node(old, node_at(root, "abn")).total, 0.25, 1e-6);
	assert_false(baseline_of_node(old, node_at(root, "adn")).found);
	const struct call_node *callers = call_tree_of_row(row_named(new, "n"), CALL_CALLERS);
	assert_float_equal(baseline_of_node(old, node_at(callers, "ca")).total, 0.75, 1e-6);
	assert_float_equal(baseline_of_node(new, node_at(callers, "ca")).total, 0.375, 1e-6);
}

static size_t all_of_b(uint64_t address, UNUSED void *context)
{
	return address / 16 == 'b' ? 0 : HEAT_NO_BUCKET;
}

static size_t offset_in_b(uint64_t address, UNUSED void *context)
{
	return address / 16 == 'b' ? address % 16 : HEAT_NO_BUCKET;
}

TEST(heat_counts_a_stack_once_in_each_bucket)
{
	struct profile *profile = made_profile();
	made_samples(profile, "ab1b2b1b3", 2, 0);
	made_samples(profile, "ab1n", 1, 0);
	AUTO_SNAPSHOT struct snapshot *snapshot = SNAPSHOT(profile, 0);
	profile_destroy(profile);
	const struct snapshot_function *b = row_named(snapshot, "b")->function;
	struct heat by_address[4];
	heat_by_bucket(snapshot, b->object, offset_in_b, NULL, by_address, ARRAY_COUNT(by_address));
	assert_int_equal(by_address[0].total.count, 0);
	assert_int_equal(by_address[1].total.count, 3);
	assert_int_equal(by_address[3].self.count, 2);
	struct heat bucket;
	heat_by_bucket(snapshot, b->object, all_of_b, NULL, &bucket, 1);
	assert_int_equal(bucket.total.count, 3);
	assert_int_equal(bucket.self.count, 2);
}
