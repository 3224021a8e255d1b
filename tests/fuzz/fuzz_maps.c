/* Reads arbitrary bytes as /proc/PID/maps. The mappings must come out in order and apart. */
#include "base/memory.h"
#include "machine/address_space.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = xstrndup(size ? (const char *)bytes : "", size);
	CLEANUP(address_space_deinit) struct address_space space = {0};
	address_space_parse_maps(&space, text);
	uint64_t previous_end = 0;
	vector_for_each (region, &space.regions) {
		const struct mapping *mapping = &region->mapping;
		if (mapping->start < previous_end || mapping->end <= mapping->start ||
		    address_space_find(&space, mapping->end - 1) != region)
			abort();
		previous_end = mapping->end;
	}
	return 0;
}
