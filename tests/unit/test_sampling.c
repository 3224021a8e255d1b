/* The parts of sampling that need no kernel: names, plans, rings, the queue and ordering. */
#include "base/memory.h"
#include "records/event_names.h"
#include "records/record_queue.h"
#include "records/record_sorter.h"
#include "sampling/event_plan.h"
#include "sampling/followed.h"
#include "sampling/rings.h"
#include "unit.h"

TEST(cpu_lists_come_out_sorted_or_are_refused)
{
	AUTO_VECTOR cpu_list cpus = {0};
	assert_true(cpu_list_parse("7,0-2,1", &cpus));
	const uint32_t expected[] = {0, 1, 2, 7};
	assert_int_equal(cpus.count, ARRAY_COUNT(expected));
	assert_memory_equal(cpus.items, expected, sizeof(expected));
	assert_false(cpu_list_has(&cpus, 3));

	const char *const wrong[] = {"", "1,", "3-1", "-1", "1-", "x", "1 2", "0-99999999999"};
	for (size_t i = 0; i < ARRAY_COUNT(wrong); i++) {
		AUTO_VECTOR cpu_list none = {0};
		assert_false(cpu_list_parse(wrong[i], &none));
	}
}

static struct perf_event_attr attr_named(const char *name)
{
	CLEANUP(event_spec_list_deinit) event_spec_list specs = {0};
	assert_no_error(event_spec_parse(name, &specs));
	const struct event_spec *spec = &vector_last(&specs);
	struct perf_event_attr attr = {.type = spec->encodings.items->type,
				       .config = spec->encodings.items->config[0]};
	if (attr.type != PERF_TYPE_RAW)
		attr.config &= PERF_HW_EVENT_MASK; /* without the kind of core */
	event_modifiers_apply(&spec->modifiers, &attr);
	return attr;
}

static struct error *refusal_of(const char *name)
{
	CLEANUP(event_spec_list_deinit) event_spec_list specs = {0};
	return event_spec_parse(name, &specs);
}

TEST(a_list_of_events_is_not_split_inside_groups_or_terms)
{
	CLEANUP(string_list_deinit) string_list events = {0};
	event_list_split("a:u, cpu/x=1,y=2/k,,{b,cpu/z,w/}:p,c", &events);
	const char *const expected[] = {"a:u", "cpu/x=1,y=2/k", "{b,cpu/z,w/}:p", "c"};
	assert_int_equal(events.count, ARRAY_COUNT(expected));
	for (size_t i = 0; i < events.count; i++)
		assert_string_equal(events.items[i], expected[i]);
}

TEST(a_terms_value_is_spread_over_the_bits_of_its_format)
{
	uint64_t config[PMU_CONFIG_WORDS] = {0xffff};
	assert_int_equal(pmu_format_apply("config:0-7,32-35", 0x1c0, config), FORMAT_SET);
	assert_int_equal(config[0], 0x10000ffc0);
	assert_int_equal(pmu_format_apply("config1:0-63", UINT64_MAX, config), FORMAT_SET);
	assert_int_equal(config[1], UINT64_MAX);
	assert_int_equal(pmu_format_apply("config2:18", 2, config), FORMAT_TOO_LARGE);
	assert_int_equal(pmu_format_apply("config3:0-7", 1, config), FORMAT_NOT_UNDERSTOOD);
	assert_int_equal(pmu_format_apply("config:7-64", 1, config), FORMAT_NOT_UNDERSTOOD);
}

TEST(event_names_give_type_config_and_exclusions)
{
	struct perf_event_attr attr = attr_named("faults:u");
	assert_int_equal(attr.type, PERF_TYPE_SOFTWARE);
	assert_int_equal(attr.config, PERF_COUNT_SW_PAGE_FAULTS);
	assert_true(attr.exclude_kernel && !attr.exclude_user);

	attr = attr_named("branch-misses:kpp");
	assert_int_equal(attr.type, PERF_TYPE_HARDWARE);
	assert_true(attr.exclude_user && attr.precise_ip == 2);

	attr = attr_named("LLC-store-misses");
	assert_int_equal(attr.type, PERF_TYPE_HW_CACHE);
	assert_int_equal(attr.config, PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
					      PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
	assert_int_equal(attr_named("r1a8").config, 0x1a8);

	attr = attr_named("{cpu-clock,faults:p}:uH");
	assert_true(attr.exclude_kernel && attr.exclude_guest && attr.precise_ip == 1);
	assert_false(attr_named("cycles").exclude_guest);

	assert_error_says(refusal_of("cycels:u"), "no event named");
	assert_error_says(refusal_of("cycles:x"), "unknown modifier");
	assert_error_says(refusal_of("{cycles,faults"), "not a group");
	assert_error_says(refusal_of("faults/period=7"), "closing slash");
	assert_error_says(refusal_of("faults/period=x/"), "not a number");
}

static struct event_plan plan_for_box(uint32_t cpu_count, uint64_t frequency_hz)
{
	char *clock = "cpu-clock";
	struct sampling_options options = {.events = {&clock, 1, 1}, .frequency_hz = frequency_hz};
	struct event_plan plan = {0};
	assert_no_error(event_plan_init(
		&plan, &options, &(struct resolved_target){.kind = TARGET_CPUS}, cpu_count, NULL));
	return plan;
}

TEST(a_large_box_gets_a_lower_rate_and_smaller_rings)
{
	CLEANUP(event_plan_deinit)
	struct event_plan small = plan_for_box(4, 0), large = plan_for_box(128, 0);
	assert_int_equal(small.events.items[0]->shown.frequency_hz, 999);
	assert_int_equal(small.ring_bytes, 4 << 20);
	assert_int_equal(large.events.items[0]->shown.frequency_hz, 63);
	assert_int_equal(large.ring_bytes, 2 << 20);
}

TEST(small_rings_lower_only_a_rate_that_the_user_left_open)
{
	CLEANUP(event_plan_deinit)
	struct event_plan open = plan_for_box(4, 0), set = plan_for_box(4, 500);
	event_plan_shrink_rings(&open, 512 << 10, 4, NULL);
	event_plan_shrink_rings(&set, 64 << 10, 4, NULL);
	assert_int_equal(open.events.items[0]->shown.frequency_hz, 239);
	assert_int_equal(set.events.items[0]->shown.frequency_hz, 500);
	assert_in_range(set.events.items[0]->attr.sample_stack_user, 8 << 10, 16 << 10);
}

struct timed_sample {
	struct perf_event_header header;
	uint64_t time_ns, period;
};

struct fake_ring {
	struct perf_event_mmap_page control;
	_Alignas(uint64_t) uint8_t data[128];
};

static struct ring fill_ring(struct fake_ring *fake, uint64_t tail, const uint64_t *times_ns)
{
	uint64_t head = tail;
	for (; *times_ns; times_ns++) {
		struct timed_sample sample = {
			{PERF_RECORD_SAMPLE, 0, sizeof(sample)}, *times_ns, *times_ns * 10};
		for (size_t i = 0; i < sizeof(sample); i++)
			fake->data[head++ % sizeof(fake->data)] = ((const uint8_t *)&sample)[i];
	}
	fake->control.data_head = head;
	return (struct ring){.control = &fake->control,
			     .data = fake->data,
			     .data_bytes = sizeof(fake->data),
			     .tail = tail};
}

static void take_in_sequence(void *context, const void *bytes)
{
	const struct timed_sample *sample = bytes;
	assert_int_equal(sample->time_ns, ++*(uint64_t *)context);
	assert_int_equal(sample->period, sample->time_ns * 10);
}

TEST(rings_merge_by_time_and_keep_what_is_too_new)
{
	struct fake_ring fakes[3] = {0};
	AUTO_VECTOR ring_list rings = {0};
	vector_push(&rings, fill_ring(&fakes[0], 0, (uint64_t[]){3, 4, 9, 0}));
	vector_push(&rings, fill_ring(&fakes[1], 96, (uint64_t[]){2, 5, 6, 0}));
	vector_push(&rings, fill_ring(&fakes[2], 120, (uint64_t[]){1, 7, 8, 0}));
	const struct record_layout layout = {.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD};
	uint64_t latest_ns = 0;
	rings_drain(&rings, &layout, 7, take_in_sequence, &latest_ns);
	assert_int_equal(latest_ns, 7);
	rings_drain(&rings, &layout, 100, take_in_sequence, &latest_ns);
	assert_int_equal(latest_ns, 9);
	for (size_t i = 0; i < ARRAY_COUNT(fakes); i++)
		assert_int_equal(fakes[i].control.data_tail, fakes[i].control.data_head);
}

TEST(a_full_queue_gives_up_stacks_then_samples_and_counts_all)
{
	enum { PUSHED = 20000 };
	static const uint8_t stack[8192] = {[8191] = 7};
	struct record_queue *queue = record_queue_create(2 << 20);
	struct record record = {.type = RECORD_SAMPLE,
				.sample = {.ip = 42, .stack = stack, .stack_bytes = sizeof(stack)}};
	for (unsigned i = 0; i < PUSHED; i++)
		record_queue_push(queue, &record);
	record_queue_push(queue, &(struct record){.type = RECORD_COMM, .comm.name = "late"});

	uint64_t whole = 0, leaves = 0, lost = 0;
	while (record_queue_pop(queue, &record) && record.type != RECORD_COMM) {
		if (record.type == RECORD_LOST) {
			lost += record.lost_count;
			continue;
		}
		assert_int_equal(record.sample.ip, 42);
		leaves += record.sample.stack_dropped;
		if (!record.sample.stack_dropped)
			whole += record.sample.stack[record.sample.stack_bytes - 1] == 7;
	}
	assert_string_equal(record.comm.name, "late");
	assert_in_range(whole, 200, 256);
	assert_true(leaves > whole && lost > 0);
	assert_int_equal(whole + leaves + lost, PUSHED);
	record_queue_destroy(queue);
}

static uint64_t take_time(struct record_sorter *sorter)
{
	AUTO_FREE struct held_record *held = record_sorter_take(sorter);
	return held ? held->record.time_ns : 0;
}

TEST(a_recorded_record_waits_for_one_more_round)
{
	CLEANUP(record_sorter_deinit) struct record_sorter sorter = {0};
	record_sorter_add(&sorter, &(struct record){.time_ns = 30});
	record_sorter_add(&sorter, &(struct record){.time_ns = 10});
	record_sorter_end_round(&sorter);
	assert_int_equal(take_time(&sorter), 0);
	record_sorter_add(&sorter, &(struct record){.time_ns = 40});
	record_sorter_add(&sorter, &(struct record){.time_ns = 20});
	record_sorter_end_round(&sorter);
	for (uint64_t time_ns = 10; time_ns <= 30; time_ns += 10)
		assert_int_equal(take_time(&sorter), time_ns);
	assert_int_equal(take_time(&sorter), 0);
	record_sorter_end_input(&sorter);
	assert_int_equal(take_time(&sorter), 40);
}

TEST(one_counter_speaks_for_a_thread_on_each_cpu)
{
	CLEANUP(followed_deinit) struct followed followed = {0};
	struct record sample = {.pid = 5, .tid = 6, .cpu = 0};
	assert_false(followed_is_duplicate(&followed, &sample, 100));
	assert_true(followed_is_duplicate(&followed, &sample, 200));
	assert_false(followed_is_duplicate(&followed, &sample, 100));
	sample.cpu = 1;
	assert_false(followed_is_duplicate(&followed, &sample, 201));

	followed_apply(&followed, &(struct record){.type = RECORD_EXIT, .pid = 5, .tid = 6});
	assert_false(followed_is_duplicate(&followed, &sample, 301));
}
