/* Reads a build ID back from its text. */
#include <string.h>

#include "base/text.h"
#include "objects/object.h"

bool build_id_parse(const char *hex, struct build_id *id)
{
	size_t length = strlen(hex);
	if (length == 0 || length % 2 || length / 2 > BUILD_ID_MAX_BYTES)
		return false;
	*id = (struct build_id){.size = (uint8_t)(length / 2)};
	for (size_t i = 0; i < id->size; i++) {
		uint64_t byte;
		if (!string_to_u64((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, 16, &byte))
			return false;
		id->bytes[i] = (uint8_t)byte;
	}
	return true;
}
