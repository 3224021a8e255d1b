/* Inflates a little at a time, so that no input can make it use much memory. */
#include "perf_data/perf_inflate.h"

#include <stdint.h>
#include <string.h>
#include <zstd.h>

#include "base/memory.h"

struct perf_inflater {
	ZSTD_DStream *stream;
	ZSTD_inBuffer input;
	size_t start, end; /* of what is inflated and not yet given out */
	bool is_damaged;
	uint8_t compressed[UINT16_MAX];
	_Alignas(uint64_t) uint8_t inflated[4 * (UINT16_MAX + 1)];
};

struct perf_inflater *perf_inflater_create(void)
{
	struct perf_inflater *inflater = xcalloc(1, sizeof(*inflater));
	inflater->stream = ZSTD_createDStream();
	if (!inflater->stream)
		abort();
	return inflater;
}

void perf_inflater_destroy(struct perf_inflater *inflater)
{
	if (inflater)
		ZSTD_freeDStream(inflater->stream);
	free(inflater);
}

void perf_inflater_feed(struct perf_inflater *inflater, const void *bytes, size_t size)
{
	size = MIN(size, sizeof(inflater->compressed));
	inflater->input = (ZSTD_inBuffer){memcpy(inflater->compressed, bytes, size), size, 0};
}

/* False if that brought nothing. */
static bool inflate_more(struct perf_inflater *inflater)
{
	size_t kept = inflater->end - inflater->start, fed_before = inflater->input.pos;
	memmove(inflater->inflated, inflater->inflated + inflater->start, kept);
	ZSTD_outBuffer output = {inflater->inflated, sizeof(inflater->inflated), kept};
	inflater->is_damaged =
		ZSTD_isError(ZSTD_decompressStream(inflater->stream, &output, &inflater->input));
	inflater->start = 0;
	inflater->end = output.pos;
	return output.pos > kept || inflater->input.pos > fed_before;
}

const struct perf_event_header *perf_inflater_next(struct perf_inflater *inflater)
{
	while (!inflater->is_damaged) {
		const struct perf_event_header *record =
			(const void *)(inflater->inflated + inflater->start);
		size_t left = inflater->end - inflater->start;
		if (left >= sizeof(*record) && record->size <= left) {
			/* Only the kernel's records are compressed, and it pads them. */
			inflater->is_damaged = !record->size || record->size % sizeof(uint64_t);
			inflater->start += record->size;
			return inflater->is_damaged ? NULL : record;
		}
		if (!inflate_more(inflater))
			break;
	}
	return NULL;
}

bool perf_inflater_is_damaged(const struct perf_inflater *inflater)
{
	return inflater->is_damaged;
}

bool perf_inflater_has_leftover(const struct perf_inflater *inflater)
{
	return inflater->end > inflater->start;
}
