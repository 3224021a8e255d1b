/* Holds every call tree of random profiles against sums worked out from the stacks as strings. */
#include <string.h>

#include "base/hash.h"
#include "base/vector.h"
#include "made_profile.h"
#include "profile/profile_internal.h"
#include "unit.h"

enum { STACK_COUNT = 200, MAX_DEPTH = 9 };

struct model {
	char stacks[STACK_COUNT][MAX_DEPTH + 1];
	uint64_t counts[STACK_COUNT];
};

enum start { AT_ROOT, AT_LEAF, AT_OUTERMOST, AT_INNERMOST };

/* The samples whose stack reads `path` from the start on, in the start's direction. */
static uint64_t model_count(const struct model *model, enum start start, const char *path)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < STACK_COUNT; i++) {
		char read[MAX_DEPTH + 1] = "";
		size_t depth = strlen(model->stacks[i]);
		bool upward = start == AT_LEAF || start == AT_INNERMOST;
		for (size_t j = 0; j < depth; j++)
			read[j] = model->stacks[i][upward ? depth - 1 - j : j];
		const char *from = start >= AT_OUTERMOST ? strchr(read, path[0]) : read;
		if (from && strncmp(from, path, strlen(path)) == 0)
			sum += model->counts[i];
	}
	return sum;
}

struct visit {
	const struct call_node *node;
	char path[MAX_DEPTH + 2];
};

static void check_tree(const struct model *model, enum start start, const struct call_node *root)
{
	AUTO_VECTOR VECTOR(struct visit) queue = {0};
	vector_push(&queue, {root, {root->function ? root->function->name[0] : '\0'}});
	while (queue.count) {
		struct visit at = queue.items[--queue.count];
		assert_int_equal(at.node->total.count, model_count(model, start, at.path));
		assert_int_equal(at.node->total.weight, 10 * at.node->total.count);
		size_t count = call_node_child_count(at.node), length = strlen(at.path);
		assert_int_equal(at.node->has_children, count > 0);
		size_t expected = 0;
		for (at.path[length] = 'a'; at.path[length] <= 'd'; at.path[length]++)
			expected += model_count(model, start, at.path) > 0;
		assert_int_equal(count, expected);
		for (size_t i = 0; i < count; i++) {
			const struct call_node *child = call_node_child(at.node, i);
			assert_true(!i || call_node_child(at.node, i - 1)->total.count >=
						  child->total.count);
			at.path[length] = child->function->name[0];
			vector_push(&queue, at);
			vector_last(&queue).node = child;
		}
	}
}

static struct profile *random_profile(struct model *model, uint64_t seed)
{
	struct profile *profile = made_profile();
	memset(model, 0, sizeof(*model));
	for (size_t i = 0; i < STACK_COUNT; i++) {
		char letters[2 * MAX_DEPTH + 1] = "";
		for (size_t j = 0, depth = 1 + hash_u64(++seed) % MAX_DEPTH; j < depth; j++) {
			letters[2 * j] = model->stacks[i][j] = (char)('a' + hash_u64(++seed) % 4);
			letters[2 * j + 1] = (char)('0' + hash_u64(++seed) % 2);
		}
		model->counts[i] = 1 + hash_u64(++seed) % 5;
		made_samples(profile, letters, model->counts[i], i * 10000000);
	}
	return profile;
}

static void check_rows(const struct model *model, struct snapshot_rows rows)
{
	assert_int_equal(rows.count, 4);
	for (size_t i = 0; i < rows.count; i++) {
		check_tree(model, AT_INNERMOST, call_tree_of_row(rows.by_self[i], CALL_CALLERS));
		check_tree(model, AT_OUTERMOST, call_tree_of_row(rows.by_self[i], CALL_CALLEES));
		check_tree(model, AT_LEAF, call_tree_of_self(rows.by_self[i]));
	}
}

TEST(trees_of_random_stacks_agree_with_plain_sums)
{
	for (uint64_t seed = 0; seed < 3; seed++) {
		struct model model;
		struct profile *profile = random_profile(&model, seed << 32);
		struct snapshot *snapshot = snapshot_create(profile, &(struct snapshot_query){0});
		check_tree(&model, AT_ROOT, call_tree_top_down(snapshot));
		check_tree(&model, AT_LEAF, call_tree_inverted(snapshot));
		check_rows(&model, snapshot_functions(snapshot));
		check_rows(&model,
			   snapshot_rows(snapshot, SORT_BIT(SORT_COMM) | SORT_BIT(SORT_SYMBOL)));
		const struct snapshot_row *thread = snapshot_threads(snapshot).by_self[0];
		check_tree(&model, AT_ROOT, call_tree_of_row(thread, CALL_CALLEES));
		check_tree(&model, AT_LEAF, call_tree_of_row(thread, CALL_CALLERS));
		snapshot_destroy(snapshot);
		profile_destroy(profile);
	}
}

TEST(collapsing_recursion_changes_no_self_or_total)
{
	struct model model;
	struct profile *profile = random_profile(&model, 7);
	struct snapshot *snapshot =
		snapshot_create(profile, &(struct snapshot_query){.collapse_recursion = true});
	for (char name[] = "a"; name[0] <= 'd'; name[0]++) {
		const struct snapshot_row *row = row_named(snapshot, name);
		assert_int_equal(row->self.count, model_count(&model, AT_LEAF, name));
		assert_int_equal(row->total.count, model_count(&model, AT_OUTERMOST, name));
	}
	snapshot_destroy(snapshot);
	profile_destroy(profile);
}

TEST(repeated_calls_collapse_and_no_call_is_invented)
{
	struct profile *profile = made_profile();
	made_samples(profile, "ab1b2b1n", 1, 0);
	made_samples(profile, "acdcdcdn", 2, 0);
	made_samples(profile, "aefen", 4, 0);
	struct snapshot *snapshot =
		snapshot_create(profile, &(struct snapshot_query){.collapse_recursion = true});
	const struct call_node *root = call_tree_top_down(snapshot);
	assert_int_equal(node_at(root, "abn")->self.count, 1);
	assert_int_equal(node_at(root, "acdn")->self.count, 2);
	assert_null(node_at(root, "acdc"));
	assert_int_equal(node_at(root, "aefen")->self.count, 4);
	snapshot_destroy(snapshot);
	profile_destroy(profile);
}

TEST(stacks_that_stop_short_lie_under_one_mark)
{
	struct profile *profile = made_profile();
	const uint64_t period = 1000;
	profile_intern_thread(profile, &(struct profile_thread){.name = "app"});
	profile_add_sample(
		profile, &(struct profile_sample){.stack = made_stack(profile, "a", STACK_COMPLETE),
						  .count = 2,
						  .weight = 2 * period});
	for (enum stack_end end = STACK_COPY_TOO_SHORT; end <= STACK_TOO_DEEP; end++)
		profile_add_sample(profile, &(struct profile_sample){
						    .stack = made_stack(profile, "a", end),
						    .count = 1,
						    .weight = 3 * period,
					    });
	struct snapshot *snapshot = snapshot_create(profile, &(struct snapshot_query){0});
	assert_int_equal(node_at(call_tree_top_down(snapshot), "[a")->total.count, 2);
	assert_int_equal(snapshot_functions(snapshot).count, 1);
	assert_int_equal(snapshot_totals(snapshot)->by_end[STACK_TOO_DEEP].count, 1);
	assert_float_equal(snapshot_totals(snapshot)->complete_share, 0.25, 1e-6);
	snapshot_destroy(snapshot);
	profile_destroy(profile);
}

static void add_many_stacks(struct profile *profile)
{
	enum { STACKS = 10000, DEPTH = 32 };
	for (uint64_t number = 0; number < STACKS; number++) {
		char letters[DEPTH + 1] = "";
		for (uint64_t depth = 0; depth < DEPTH; depth++)
			letters[depth] = (char)('a' + hash_combine(number, depth) % 12);
		made_samples(profile, letters, 1 + number % 3, number * 100000);
	}
}

static void assert_doubled(const struct call_node *once, const struct call_node *twice,
			   unsigned levels) /* NOLINT(misc-no-recursion) */
{
	assert_int_equal(twice->id, once->id);
	assert_int_equal(twice->total.weight, 2 * once->total.weight);
	assert_int_equal(twice->self.weight, 2 * once->self.weight);
	assert_int_equal(call_node_child_count(twice), call_node_child_count(once));
	for (size_t i = 0; levels && i < call_node_child_count(once); i++)
		assert_doubled(call_node_child(once, i), call_node_child(twice, i), levels - 1);
}

TEST(a_large_profile_is_the_same_once_ordered_and_can_still_grow)
{
	struct profile *profile = made_profile();
	add_many_stacks(profile);
	struct snapshot *before = snapshot_create(profile, &(struct snapshot_query){0});
	size_t stack_count = profile->stacks.count;
	profile_order_stacks(profile);
	assert_true(profile->is_ordered);
	add_many_stacks(profile);
	assert_int_equal(profile->stacks.count, stack_count);
	struct snapshot *after =
		snapshot_create(profile, &(struct snapshot_query){.interactive = true});
	assert_doubled(call_tree_top_down(before), call_tree_top_down(after), 3);
	assert_doubled(call_tree_inverted(before), call_tree_inverted(after), 2);
	assert_doubled(call_tree_of_row(row_named(before, "c"), CALL_CALLERS),
		       call_tree_of_row(row_named(after, "c"), CALL_CALLERS), 2);
	snapshot_destroy(before);
	snapshot_destroy(after);
	profile_destroy(profile);
}
