/* Reads arbitrary bytes as Go's function table. */
#include <stdlib.h>
#include <string.h>

#include "elf/go_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct go_table *table = go_table_parse(data, size, 0);
	if (!table)
		return 0;
	for (uint32_t i = 0; i < go_table_function_count(table) && i < 64; i++) {
		struct go_function function, found;
		if (!go_table_function_at(table, i, &function))
			continue;
		uint64_t address = function.start + (function.end - function.start) / 2;
		const char *file = "";
		uint32_t value;
		go_table_frame_bytes(table, &function, address, &value);
		if (go_table_line(table, &function, address, &file, &value) && strlen(file) >= size)
			abort();
		if (go_table_find(table, address, &found) &&
		    (address < found.start || address >= found.end))
			abort();
	}
	go_table_close(table);
	return 0;
}
