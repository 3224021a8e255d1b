/*
 * Times what the screen asks of a snapshot, on a profile of many distinct stacks.
 * Usage: million_stacks bushy|tangled STACKS. Prints lines of "MILLISECONDS operation", in CPU
 * time.
 */
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/vector.h"
#include "profile/profile_internal.h"
#include "snapshot/baseline.h"
#include "snapshot/heat.h"

enum {
	FUNCTIONS = 20000,
	SHARED_FRAMES = 6, /* at the root of every stack, and again at the leaf of tangled ones */
	VARIED_FRAMES = 10,
	SCREEN_ROWS = 50,
	SCREEN_COLUMNS = 200,
};

static double cpu_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define TIMED(operation, ...)                                                                      \
	do {                                                                                       \
		double start_ms = cpu_ms();                                                        \
		__VA_ARGS__;                                                                       \
		printf("%.3f %s\n", cpu_ms() - start_ms, operation);                               \
	} while (0)

static void add_functions(struct profile *profile)
{
	profile_add_event(profile, &(struct profile_event){.name = "cycles"});
	profile_add_object(profile, &(struct profile_object){.name = "app"});
	for (uint64_t i = 0; i < FUNCTIONS; i++) {
		char name[32];
		snprintf(name, sizeof(name), "function_%u", (unsigned)i);
		struct profile_function function = {.name = name, .start = i + 1};
		struct frame_line line = {profile_intern_function(profile, &function), "app.c", 1};
		profile_name_frame(profile, profile_add_frame(profile, 0, i + 1), &line, 1);
	}
}

/*
 * Each varied frame calls one of four functions, so stack N spells N in base 4. Tangled stacks then
 * all end in the same calls, which is the worst for callers: each has a million places in the tree.
 */
static struct profile *make_profile(bool tangled, uint64_t stacks)
{
	struct profile *profile = profile_create();
	profile_set_ceiling(profile, PROFILE_FILE_CEILING_BYTES);
	add_functions(profile);
	for (uint64_t number = 0; number < stacks; number++) {
		stack_id stack = STACK_COMPLETE;
		frame_id frame = 0;
		for (; frame < SHARED_FRAMES; frame++)
			stack = stacks_child(profile, stack, frame);
		uint64_t digits = number * 2654435761U;
		for (unsigned depth = 0; depth < VARIED_FRAMES; depth++, digits /= 4) {
			frame = 16 + (hash_u64(frame) + digits % 4) % (FUNCTIONS - 16);
			stack = stacks_child(profile, stack, frame);
		}
		for (frame = SHARED_FRAMES; tangled && frame < 2 * SHARED_FRAMES; frame++)
			stack = stacks_child(profile, stack, frame);
		struct profile_thread thread = {1, (int32_t)(number % 64), "app", NULL};
		struct profile_sample sample = {
			.time_ns = number * NS_PER_MS,
			.stack = stack,
			.thread = profile_intern_thread(profile, &thread),
			.count = 1,
			.weight = 1,
		};
		profile_add_sample(profile, &sample);
	}
	return profile;
}

static void follow_hottest(const struct call_node *node)
{
	while (call_node_child_count(node))
		node = call_node_child(node, 0);
}

static void open_rows(const struct snapshot *snapshot, enum call_direction direction)
{
	struct snapshot_rows rows = snapshot_functions(snapshot);
	for (size_t i = 0; i < MIN(rows.count, SCREEN_ROWS); i++)
		follow_hottest(call_tree_of_row(rows.by_total[i], direction));
}

static void draw_flame(const struct call_node *root, const struct snapshot *baseline)
{
	AUTO_VECTOR VECTOR(const struct call_node *) pending = {0};
	vector_push(&pending, root);
	while (pending.count) {
		const struct call_node *node = pending.items[--pending.count];
		if (node->total.weight * SCREEN_COLUMNS < root->total.weight)
			continue;
		if (baseline)
			baseline_of_node(baseline, node);
		for (size_t i = 0; i < call_node_child_count(node); i++)
			vector_push(&pending, call_node_child(node, i));
	}
}

static bool name_has_77(const struct snapshot_function *function, UNUSED void *context)
{
	return strstr(function->name, "77");
}

static void time_keys(const struct snapshot *snapshot, const struct snapshot *baseline)
{
	TIMED("rows of all four kinds", snapshot_functions(snapshot), snapshot_objects(snapshot),
	      snapshot_threads(snapshot), snapshot_processes(snapshot));
	TIMED("hottest callers of 50 rows", open_rows(snapshot, CALL_CALLERS));
	TIMED("hottest callees of 50 rows", open_rows(snapshot, CALL_CALLEES));
	TIMED("flame graph", draw_flame(call_tree_top_down(snapshot), NULL));
	TIMED("inverted flame graph", draw_flame(call_tree_inverted(snapshot), NULL));
	TIMED("flame graph with a baseline", draw_flame(call_tree_inverted(snapshot), baseline));
	TIMED("share of a search", snapshot_matching(snapshot, name_has_77, NULL));
	const struct snapshot_row *hottest = snapshot_functions(snapshot).by_self[0];
	struct line_heat *lines;
	TIMED("heat by line", heat_by_line(snapshot, hottest->id, &lines));
	free(lines);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	struct profile *profile =
		make_profile(strcmp(argv[1], "tangled") == 0, strtoull(argv[2], NULL, 10));
	struct snapshot_query query = {.interactive = true};
	struct snapshot *baseline = snapshot_create(profile, &query), *snapshot;
	TIMED("(engine) snapshot of everything", snapshot = snapshot_create(profile, &query));
	time_keys(snapshot, baseline);
	TIMED("(engine) destroying the snapshot", snapshot_destroy(snapshot));
	query.window_ns = 10 * NS_PER_SECOND;
	TIMED("(engine) snapshot of 10,000 samples", snapshot = snapshot_create(profile, &query));
	snapshot_destroy(snapshot);
	snapshot_destroy(baseline);
	profile_destroy(profile);
	return 0;
}
