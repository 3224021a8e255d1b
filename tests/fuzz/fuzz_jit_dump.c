/* Reads arbitrary bytes as a jitdump file that is written in two halves. */
#include <sys/mman.h>
#include <unistd.h>

#include "programs/jit_dump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_map map = {0};
	struct jit_dump dump = {0};
	int fd = memfd_create("dump", 0);
	for (size_t written = 0, half = 1; half <= 2; half++) {
		written += (size_t)write(fd, data + written, size * half / 2 - written);
		jit_dump_read(&dump, fd, &map, half);
	}
	if (map.entries.count) {
		const struct jit_entry *last = &vector_last(&map.entries);
		if (jit_map_find(&map, last->start, UINT64_MAX) != last || !*last->name)
			abort();
	}
	jit_map_deinit(&map);
	close(fd);
	return 0;
}
