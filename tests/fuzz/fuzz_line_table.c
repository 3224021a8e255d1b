/* Runs arbitrary bytes as a line table of each byte order. */
#include <stdlib.h>

#include "dwarf/dropped_rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int order = 0; order < 2; order++) {
		struct line_table table = {.big_endian = order};
		struct u64_map counts = {0};
		if (line_table_parse(cursor_over(data, size), &table))
			line_table_count_dropped_rows(&table, &counts);
		if (counts.count > size)
			abort();
		u64_map_deinit(&counts);
	}
	return 0;
}
