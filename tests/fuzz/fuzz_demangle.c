/* Demangles arbitrary names, which must neither crash nor take long. */
#include <stdint.h>

#include "base/memory.h"
#include "elf/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *name = xstrndup((const char *)data, size);
	free(demangle(name, DEMANGLE_SHORT));
	free(demangle(name, DEMANGLE_FULL));
	free(name);
	return 0;
}
