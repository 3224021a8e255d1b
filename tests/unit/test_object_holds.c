/* An object's tables, its file and the object itself go when nothing holds them, and no sooner. */
#include "base/memory.h"
#include "pipeline/namer.h"
#include "programs/programs.h"
#include "tests/unit/unit.h"

static const struct search_options no_search = {.no_debuginfod = true};
#define STORE(name)                                                                                \
	CLEANUP(object_store_destroy_at_exit)                                                      \
	struct object_store *(name) = object_store_create(&no_search, NULL)

static const char *name_of_entry_point(struct object *object)
{
	struct symbol symbol;
	object_find_symbol(object, object_entry_point(object), &symbol);
	return symbol.name;
}

static size_t count_objects(struct object_store *store)
{
	CLEANUP(object_list_release) object_list objects = {0};
	object_store_list(store, &objects);
	return objects.count;
}

static struct object *missing_program(struct object_store *store, size_t number)
{
	AUTO_FREE char *path = xasprintf("/nowhere/program-%zu", number);
	return object_store_get_mapped(store, &(struct mapped_file){.path = path});
}

TEST(tables_stay_while_held_and_come_back_after_a_rest)
{
	STORE(store);
	struct object *object;
	assert_no_error(object_store_open_path(store, "/proc/self/exe", &object));
	for (int round = 0; round < 2; round++) {
		object_hold(object_hold(object, HOLD_TABLES), HOLD_TABLES);
		const char *name = name_of_entry_point(object);
		assert_non_null(object_cfi(object, CFI_EH_FRAME));
		uint64_t epoch = object_epoch(object);

		object_release(object, HOLD_TABLES);
		object_store_collect(store);
		assert_int_equal(object_epoch(object), epoch);
		assert_string_equal(name, "_start");

		object_release(object, HOLD_TABLES);
		object_store_collect(store);
		assert_int_not_equal(object_epoch(object), epoch);
	}
}

TEST(an_unheld_object_goes_and_leaves_its_number_to_the_next)
{
	STORE(store);
	struct object *first = missing_program(store, 1);
	assert_ptr_equal(missing_program(store, 1), first);
	uint32_t number = object_identity(first)->number;
	uint64_t epoch = object_epoch(first);
	for (size_t holds = 2; holds > 0; holds--) {
		assert_int_equal(count_objects(store), 1);
		object_release(first, HOLD_IDENTITY);
		object_store_collect(store);
	}
	assert_int_equal(count_objects(store), 0);
	struct object *second = missing_program(store, 2);
	assert_int_equal(object_identity(second)->number, number);
	assert_int_not_equal(object_epoch(second), epoch);
}

static void count_change(void *count, UNUSED struct object *object)
{
	++*(size_t *)count;
}

/* Gives a frame to each of so many programs. Returns how many of them were put to rest. */
static size_t name_programs(struct object_store *store, struct profile *profile, size_t count,
			    bool are_running, size_t *objects_left)
{
	size_t rested = 0;
	struct namer_options options = {.bell = -1, .changed = count_change, .context = &rested};
	struct namer *namer = namer_create(profile, store, &options);
	for (size_t i = 0; i < count; i++) {
		struct object *object = missing_program(store, i);
		if (are_running)
			object_hold(object, HOLD_FILE);
		namer_frame(namer, (struct code_location){object, 0x1000}, true);
		object_release(object, HOLD_IDENTITY);
	}
	namer_refresh(namer);
	*objects_left = count_objects(store);
	namer_destroy(namer);
	return rested;
}

TEST(running_programs_rest_only_past_the_bound)
{
	STORE(store);
	struct profile *profile = profile_create();
	size_t count = NAMER_MAX_AWAKE_OBJECTS + 30, left;
	assert_int_equal(name_programs(store, profile, count, true, &left), 30);
	assert_int_equal(left, count);
	profile_destroy(profile);
}

TEST(exited_programs_go_but_their_frames_stay)
{
	STORE(store);
	struct profile *profile = profile_create();
	size_t count = (size_t)3 * NAMER_MAX_EXITED_OBJECTS, left;
	assert_in_range(name_programs(store, profile, count, false, &left), count - 4, count);
	assert_in_range(left, NAMER_MAX_EXITED_OBJECTS, NAMER_MAX_EXITED_OBJECTS + 4);
	assert_int_equal(profile_frame_count(profile), count);
	assert_string_equal(profile_object_at(profile, 0)->name, "program-0");

	/* No sample is in any of them. */
	profile_sweep(profile);
	assert_int_equal(profile_add_object(profile, &(struct profile_object){.name = "next"}), 0);
	profile_destroy(profile);
}
