/* Reads arbitrary bytes as a JIT map. */
#include "programs/jit_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_map map = {0};
	size_t used = jit_map_parse(&map, (const char *)data, size / 2, 1);
	jit_map_parse_unfinished(&map, (const char *)data + used, size / 2 - used, 1);
	jit_map_parse(&map, (const char *)data + used, size - used, 2);
	if (map.entries.count) {
		const struct jit_entry *last = &vector_last(&map.entries);
		if (jit_map_find(&map, last->start + last->size - 1, 2) != last || !*last->name)
			abort();
	}
	jit_map_deinit(&map);
	return 0;
}
