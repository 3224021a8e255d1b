/* Which module a sample is charged to, as modules come and go. */
#include "machine/kernel_module_history.h"
#include "tests/unit/unit.h"

enum { BASE = 0x10000, INIT = 0x20000, BYTES = 0x1000 };

#define AUTO_HISTORY CLEANUP(module_history_deinit)
#define LISTED(...) LIST_OF(loaded_module_list, struct loaded_module, __VA_ARGS__)
#define EVENTS(...) LIST_OF(module_event_list, struct module_event, __VA_ARGS__)
#define LIST_OF(list, item, ...)                                                                   \
	&(list)                                                                                    \
	{                                                                                          \
		.items = (item[]){__VA_ARGS__}, .count = ARRAY_COUNT(((item[]){__VA_ARGS__}))      \
	}

static const loaded_module_list nothing_listed;
static const module_event_list no_events;

/* Gives each new life an object of its own, text at its base, and init code at INIT. */
static void scan(struct module_history *history, const loaded_module_list *listed,
		 const module_event_list *events, uint64_t now_ns)
{
	static uint64_t objects[256];
	size_t begun = module_history_scan(history, listed, events, now_ns);
	for (size_t i = history->lives.count - begun; i < history->lives.count; i++) {
		struct module_life *life = &history->lives.items[i];
		life->object = (struct object *)&objects[(uint8_t)life->listed.name[0]];
		vector_push(&life->ranges,
			    (struct code_range){life->listed.base, life->listed.size, 0, false});
		vector_push(&life->ranges, (struct code_range){INIT, BYTES, 1ULL << 32, true});
	}
}

static const char *holder(const struct module_history *history, uint64_t address, uint64_t time_ns)
{
	uint64_t inside;
	const struct module_life *life = module_history_find(history, address, time_ns, &inside);
	return life ? life->listed.name : "unknown";
}

TEST(events_divide_an_address_between_two_modules)
{
	AUTO_HISTORY struct module_history history = {0};
	scan(&history, LISTED({"a", BASE, BYTES, false}), &no_events, 100);
	scan(&history, LISTED({"b", BASE, BYTES, false}),
	     EVENTS({120, false, "a"}, {130, true, "c"}, {140, false, "c"}, {150, true, "b"}), 200);
	assert_string_equal(holder(&history, BASE, 110), "a");
	assert_string_equal(holder(&history, BASE, 135), "unknown");
	assert_string_equal(holder(&history, BASE, 151), "b");
	assert_string_equal(holder(&history, BASE + BYTES, 151), "unknown");
}

TEST(polling_blames_neither_for_the_time_between_scans)
{
	AUTO_HISTORY struct module_history history = {0};
	scan(&history, LISTED({"a", BASE, BYTES, false}), &no_events, 100);
	scan(&history, LISTED({"b", BASE, BYTES, false}), &no_events, 200);
	assert_string_equal(holder(&history, BASE, 99), "a");
	assert_string_equal(holder(&history, BASE, 150), "unknown");
	assert_string_equal(holder(&history, BASE, 201), "b");
}

TEST(polling_keeps_the_first_and_last_samples_of_a_module)
{
	AUTO_HISTORY struct module_history history = {0};
	scan(&history, &nothing_listed, &no_events, 100);
	scan(&history, LISTED({"a", BASE, BYTES, false}), &no_events, 200);
	scan(&history, &nothing_listed, &no_events, 300);
	assert_string_equal(holder(&history, BASE, 101), "a");
	assert_string_equal(holder(&history, BASE, 299), "a");
	assert_string_equal(holder(&history, BASE, 301), "unknown");
	module_history_forget_before(&history, 301);
	assert_int_equal(history.lives.count, 0);
}

TEST(init_memory_passes_to_the_next_module)
{
	AUTO_HISTORY struct module_history history = {0};
	scan(&history, &nothing_listed, &no_events, 100);
	scan(&history, LISTED({"a", BASE, BYTES, true}), EVENTS({110, true, "a"}), 200);
	assert_string_equal(holder(&history, INIT, 220), "a");
	scan(&history, LISTED({"a", BASE, BYTES, false}, {"b", INIT, BYTES, false}),
	     EVENTS({250, true, "b"}), 300);
	assert_string_equal(holder(&history, INIT, 220), "a");
	assert_string_equal(holder(&history, INIT, 310), "b");
}

TEST(init_memory_of_a_module_that_was_there_first_is_not_its_own)
{
	AUTO_HISTORY struct module_history history = {0};
	scan(&history, LISTED({"a", BASE, BYTES, false}), &no_events, 100);
	assert_string_equal(holder(&history, INIT, 110), "unknown");
}

TEST(a_range_that_runs_on_yields_to_its_neighbour)
{
	AUTO_HISTORY struct module_history history = {0};
	scan(&history, LISTED({"a", BASE, 4UL * BYTES, false}, {"b", BASE + BYTES, BYTES, false}),
	     &no_events, 100);
	assert_string_equal(holder(&history, BASE, 110), "a");
	assert_string_equal(holder(&history, BASE + BYTES, 110), "b");
}

TEST(a_module_that_is_being_freed_does_not_come_back)
{
	AUTO_HISTORY struct module_history history = {0};
	scan(&history, LISTED({"a", BASE, BYTES, false}), &no_events, 100);
	scan(&history, LISTED({"a", BASE, BYTES, false}), EVENTS({190, false, "a"}), 200);
	assert_string_equal(holder(&history, BASE, 210), "unknown");
}
