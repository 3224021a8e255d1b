/* Pairing of calls, percentiles, value counts, and the kernel's lists of probes. */
#include "probe/kernel_syntax.h"
#include "tracing/open_calls.h"
#include "tracing/timing.h"
#include "unit.h"
#include "values/value_summary.h"

struct pairing {
	struct open_calls calls;
	uint64_t ended, by_jump, latest_ns, longest_ns;
};

static void note_end(void *context, const struct open_call *call)
{
	struct pairing *pairing = context;
	pairing->ended++;
	pairing->by_jump += call->latest_role != SITE_RETURN;
	pairing->latest_ns = call->latest_ns - call->entry_ns;
	pairing->longest_ns = MAX(pairing->longest_ns, pairing->latest_ns);
}

/* The duration of the call that it ends, or 0. */
static uint64_t reach(struct pairing *pairing, enum site_role role, uint64_t owner,
		      uint64_t position, uint64_t time_ns)
{
	pairing->calls.ended = note_end;
	pairing->calls.context = pairing;
	pairing->latest_ns = 0;
	open_calls_reach(&pairing->calls, role, (struct call_key){owner, position}, time_ns);
	return pairing->latest_ns;
}

static struct pairing_report finish(struct pairing *pairing)
{
	open_calls_finish(&pairing->calls);
	struct pairing_report report = open_calls_report(&pairing->calls);
	open_calls_forget(&pairing->calls);
	return report;
}

TEST(recursive_calls_of_two_threads_pair_by_position)
{
	struct pairing pairing = {0};
	for (uint64_t depth = 1; depth <= 100; depth++) {
		reach(&pairing, SITE_ENTRY, 1, depth, depth);
		reach(&pairing, SITE_ENTRY, 2, depth, 200 + depth);
	}
	for (uint64_t depth = 100; depth >= 1; depth--) {
		assert_int_equal(reach(&pairing, SITE_RETURN, 1, depth, 1000), 1000 - depth);
		assert_int_equal(reach(&pairing, SITE_RETURN, 2, depth, 1000), 800 - depth);
	}
	assert_int_equal(finish(&pairing).open_calls, 0);
	assert_int_equal(pairing.ended, 200);
}

TEST(a_thrown_call_does_not_lengthen_the_next)
{
	struct pairing pairing = {0};
	reach(&pairing, SITE_RETURN, 1, 8, 5);
	reach(&pairing, SITE_LATER_RETURN, 1, 8, 6);
	reach(&pairing, SITE_ENTRY, 1, 8, 10);
	reach(&pairing, SITE_ENTRY, 1, 8, 500);
	assert_int_equal(reach(&pairing, SITE_RETURN, 1, 8, 507), 7);
	struct pairing_report report = finish(&pairing);
	assert_int_equal(report.abandoned, 1);
	assert_int_equal(report.unpaired_exits, 1);
}

TEST(an_uncertain_jump_counts_only_if_no_exit_follows)
{
	struct pairing pairing = {0};
	reach(&pairing, SITE_ENTRY, 1, 8, 0);
	reach(&pairing, SITE_POSSIBLE_TAIL_JUMP, 1, 8, 3);
	assert_int_equal(reach(&pairing, SITE_RETURN, 1, 8, 9), 9);
	reach(&pairing, SITE_ENTRY, 1, 8, 100);
	reach(&pairing, SITE_POSSIBLE_TAIL_JUMP, 1, 8, 120);
	finish(&pairing);
	assert_int_equal(pairing.ended, 2);
	assert_int_equal(pairing.by_jump, 1);
	assert_int_equal(pairing.longest_ns, 20);
}

TEST(a_jump_back_to_the_entry_is_the_same_call)
{
	struct pairing pairing = {0};
	reach(&pairing, SITE_ENTRY, 1, 8, 0);
	reach(&pairing, SITE_RESTART, 1, 8, 3);
	reach(&pairing, SITE_ENTRY, 1, 8, 4);
	assert_int_equal(reach(&pairing, SITE_RETURN, 1, 8, 9), 9);
	assert_int_equal(finish(&pairing).abandoned, 0);
}

TEST(open_calls_are_bounded)
{
	struct pairing pairing = {0};
	for (uint64_t i = 0; i < 3 * MAX_OPEN_CALLS; i++)
		reach(&pairing, SITE_ENTRY, 1, i, i);
	struct pairing_report report = finish(&pairing);
	assert_true(report.open_calls <= MAX_OPEN_CALLS);
	assert_int_equal(report.open_calls + report.abandoned, 3 * MAX_OPEN_CALLS);
}

TEST(percentiles_are_within_a_step)
{
	struct timing timing = {0};
	for (uint64_t us = 1; us <= 1000; us++)
		timing_add(&timing, 1000 * us);
	struct timing_report report;
	timing_report(&timing, &report);
	assert_in_range(report.p50_ns, 500000 - 8000, 500000 + 8000);
	assert_in_range(report.p99_ns, 990000 - 15840, 990000 + 15840);
	assert_int_equal(report.max_ns, 1000000);
	assert_int_equal(report.total_ns, 500500000);
	assert_int_equal(report.octaves[10], 1);
}

static void add_signed(struct value_summary *summary, int64_t number)
{
	AUTO_TEXT struct text text = {0};
	value_append_number(&text, VALUE_SIGNED, (uint64_t)number);
	value_summary_add(summary, &(struct probe_value){.text = text_string(&text),
							 .is_number = true,
							 .format = VALUE_SIGNED,
							 .bits = (uint64_t)number});
}

TEST(a_common_value_is_found_after_many_rare_ones)
{
	CLEANUP(value_summary_deinit) struct value_summary summary = {0};
	for (int64_t number = -5000; number < 0; number++)
		add_signed(&summary, number);
	for (int i = 0; i < 10; i++)
		add_signed(&summary, 4096);
	CLEANUP(value_report_deinit) struct value_report report;
	value_summary_report(&summary, "count", &report);
	assert_string_equal(report.common[0].text, "4096");
	assert_int_equal(report.common[0].count, 10);
	assert_true(report.counts_are_lower_bounds);
	assert_string_equal(report.least, "-5000");
	assert_string_equal(report.greatest, "4096");
}

TEST(the_kernels_lists_are_parsed)
{
	CLEANUP(probe_event_list_deinit) probe_event_list list = {0};
	probe_events_parse(
		PROBE_KERNEL,
		"r16:g/back md4:md4_update+12 a=$retval\nnonsense\np:g/bare 0xffffffff81000010\n",
		&list);
	probe_events_parse(PROBE_USER, "p:g/user /a:b/c:0x0000000000001140(0x20)\n", &list);
	assert_int_equal(list.count, 3);
	assert_true(list.items[0].is_return);
	assert_string_equal(list.items[0].module, "md4");
	assert_string_equal(list.items[0].place, "md4_update");
	assert_int_equal(list.items[0].offset, 12);
	assert_string_equal(list.items[0].arguments, "a=$retval");
	assert_null(list.items[1].place);
	assert_string_equal(list.items[2].place, "/a:b/c");
	assert_int_equal(list.items[2].offset, 0x1140);
}

TEST(field_names_are_unique_and_never_reserved)
{
	CLEANUP(string_list_deinit) string_list taken = {0};
	assert_string_equal(kernel_syntax_field_name("file->f_mode", &taken), "file_f_mode");
	assert_string_equal(kernel_syntax_field_name("file.f_mode", &taken), "file_f_mode_1");
	assert_string_equal(kernel_syntax_field_name("common->pid", &taken), "common_pid_1");
	assert_string_equal(kernel_syntax_field_name("~0", &taken), "_0");
}
