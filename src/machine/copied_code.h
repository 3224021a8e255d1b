/* Knows a file's code again after it was moved to other memory, as for the sake of huge pages. */
#pragma once

#include "machine/address_space.h"

/*
 * Does `copy` hold the code of `object` at the addresses for which that was loaded? `neighbor` is a
 * mapping of the object. `live_pid` is 0 for a recording.
 */
bool copied_code_find_bias(const struct mapping_origin *copy, const struct mapping_origin *neighbor,
			   struct object *object, pid_t live_pid, uint64_t *bias);
