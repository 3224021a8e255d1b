/* Reads the names of generated code from a jitdump file, as that grows. A zeroed one is at the
 * start. */
#pragma once

#include "programs/jit_map.h"

struct jit_dump {
	uint64_t offset; /* of the first record that has not been read */
	uint32_t record_count;
	bool has_own_clock; /* its times are a processor's counter, and not the samples' */
	bool is_damaged;    /* or past the limit: nothing more is read */
};

/* Is it named as the file that a runtime maps, for profilers to find? */
bool path_is_jit_dump(const char *path);
/* Adds the whole records that are new. `since_ns` stands in for times that cannot be used. */
void jit_dump_read(struct jit_dump *dump, int fd, struct jit_map *map, uint64_t since_ns);
