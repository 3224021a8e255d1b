/* Reads pprof. */
#include "formats/codecs.h"

bool pprof_recognize(UNUSED const uint8_t *bytes, UNUSED size_t size)
{
	return false;
}

struct error *pprof_read(UNUSED struct profile *profile, UNUSED struct input *input)
{
	return error_create("pprof is not supported yet");
}

void pprof_write(UNUSED struct profile *profile, UNUSED const struct snapshot_query *query,
		 UNUSED struct output *output)
{
	abort();
}
