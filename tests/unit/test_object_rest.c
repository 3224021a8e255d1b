/* An object's tables are freed only when that is safe, and come back when they are needed. */
#include "base/thread.h"
#include "objects/object_store.h"
#include "programs/programs.h"
#include "tests/unit/unit.h"

static const struct search_options no_search = {.no_debuginfod = true};

static void *name_of_entry_point(void *object)
{
	struct symbol symbol;
	object_find_symbol(object, object_entry_point(object), &symbol);
	return (void *)symbol.name;
}

TEST(names_and_unwind_data_come_back_after_a_rest)
{
	CLEANUP(object_store_destroy_at_exit)
	struct object_store *store = object_store_create(&no_search, NULL);
	struct object *object;
	assert_no_error(object_store_open_path(store, "/proc/self/exe", &object));
	for (int round = 0; round < 2; round++) {
		assert_string_equal(name_of_entry_point(object), "_start");
		assert_non_null(object_cfi(object, CFI_EH_FRAME));
		object_rest(object);
	}
}

TEST(a_name_that_another_thread_holds_survives_a_rest)
{
	CLEANUP(object_store_destroy_at_exit)
	struct object_store *store = object_store_create(&no_search, NULL);
	struct object *object;
	void *held;
	assert_no_error(object_store_open_path(store, "/proc/self/exe", &object));
	pthread_join(thread_start("borrower", name_of_entry_point, object), &held);
	object_rest(object);
	assert_string_equal(held, "_start");
	assert_ptr_equal(name_of_entry_point(object), held);
}
