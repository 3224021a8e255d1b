/* Parses arbitrary text as the value of -e, and as the format of a PMU's term. */
#include "base/memory.h"
#include "events/event_spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	CLEANUP(string_list_deinit) string_list events = {0};
	event_list_split(text, &events);
	vector_for_each (event, &events) {
		CLEANUP(event_spec_list_deinit) event_spec_list specs = {0};
		error_destroy(event_spec_parse(*event, &specs));
	}
	uint64_t config[PMU_CONFIG_WORDS] = {0};
	pmu_format_apply(text, size, config);
	return 0;
}
