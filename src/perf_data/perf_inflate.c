/* Inflates a little at a time, so that no input can make it use much memory. */
#include "perf_data/perf_inflate.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "files/decompressor.h"

struct perf_inflater {
	struct decompressor *decompressor;
	struct decompression step;
	size_t start, end; /* of what is inflated and not yet given out */
	bool is_damaged;
	uint8_t compressed[UINT16_MAX];
	_Alignas(uint64_t) uint8_t inflated[4 * (UINT16_MAX + 1)];
};

struct perf_inflater *perf_inflater_create(void)
{
	struct perf_inflater *inflater = xcalloc(1, sizeof(*inflater));
	inflater->decompressor = decompressor_create(COMPRESSION_ZSTD);
	return inflater;
}

void perf_inflater_destroy(struct perf_inflater *inflater)
{
	if (inflater)
		decompressor_destroy(inflater->decompressor);
	free(inflater);
}

void perf_inflater_feed(struct perf_inflater *inflater, const void *bytes, size_t size)
{
	size = MIN(size, sizeof(inflater->compressed));
	inflater->step.input = memcpy(inflater->compressed, bytes, size);
	inflater->step.input_left = size;
}

/* False if that brought nothing. */
static bool inflate_more(struct perf_inflater *inflater)
{
	struct decompression *step = &inflater->step;
	size_t kept = inflater->end - inflater->start;
	memmove(inflater->inflated, inflater->inflated + inflater->start, kept);
	step->output = inflater->inflated + kept;
	step->output_left = sizeof(inflater->inflated) - kept;
	enum step_result result = decompressor_step(inflater->decompressor, step);
	inflater->is_damaged = result == STEP_DAMAGED;
	inflater->start = 0;
	inflater->end = sizeof(inflater->inflated) - step->output_left;
	return result == STEP_MORE || result == STEP_END;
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
