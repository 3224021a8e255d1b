/* Decodes arbitrary bytes as code of each architecture. No instruction may reach past them. */
#include <stdlib.h>

#include "arch/instruction.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct arch *const arches[] = {&arch_x86_64, &arch_i386, &arch_aarch64};
	for (size_t i = 0; i < sizeof(arches) / sizeof(arches[0]); i++) {
		struct arch_instruction found;
		for (size_t at = 0; at < size; at++)
			if (arches[i]->decode_instruction(data + at, size - at, at, &found) &&
			    (!found.bytes || found.bytes > size - at ||
			     found.move_count > sizeof(found.moves) / sizeof(found.moves[0])))
				abort();
	}
	return 0;
}
