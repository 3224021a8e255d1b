/* Fuzzes loading from seeds of gperftools' profiles. */
#include "load_profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	load_and_use(data, size);
	return 0;
}
