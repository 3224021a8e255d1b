/* Reads arbitrary text as the value of every flag that takes one. */
#include "base/memory.h"
#include "options/option_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	for (size_t i = 0; i < option_spec_count; i++) {
		const struct option_spec *spec = &option_specs[i];
		if (!spec->value_name)
			continue;
		CLEANUP(options_deinit) struct options options = {0};
		AUTO_ERROR struct error *err =
			spec->parse(&options, (char *)&options + spec->field_offset, text);
		struct time_range range = options.engine.time_range;
		if (err || !range.kind)
			continue;
		err = time_range_resolve(&range, 1000, UINT64_C(1) << 50);
		if (!err && (range.from_ns < 1000 || range.from_ns > range.to_ns))
			abort();
	}
	return 0;
}
