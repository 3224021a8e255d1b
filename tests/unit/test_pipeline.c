/* The clock of a profile that is fed by records. */
#include "base/clock.h"
#include "pipeline/pipeline.h"
#include "tests/unit/unit.h"

TEST(records_from_before_the_start_get_time_of_their_own)
{
	const struct search_options search = {.no_debuginfod = true};
	struct pipeline_setup setup = {
		.profile = profile_create(),
		.store = object_store_create(&search, NULL),
		.arch = &arch_x86_64,
		.bell = -1,
	};
	struct pipeline *pipeline = pipeline_create(&setup);
	pipeline->start_ns = 500 * NS_PER_MS;
	for (uint64_t ms = 470; ms <= 510; ms += 20)
		pipeline_take(pipeline,
			      &(struct record){.type = RECORD_THROTTLE, .time_ns = ms * NS_PER_MS});
	assert_int_equal(pipeline->latest_ns, 40 * NS_PER_MS);

	/* Once time has passed, the start stays where it is. */
	pipeline_take(pipeline, &(struct record){.type = RECORD_THROTTLE, .time_ns = NS_PER_MS});
	assert_int_equal(pipeline->start_ns, 470 * NS_PER_MS);
	pipeline_destroy(pipeline);
	profile_destroy(setup.profile);
	object_store_destroy(setup.store);
}
