/* Feeds a decompressor from a part of a file. */
#include "files/inflater.h"

#include <string.h>

#include "base/memory.h"

enum {
	INPUT_BYTES = 64 << 10,
	/* Real debug data shrinks to no less than about a twentieth. */
	INFLATE_MAX_RATIO = 100,
	INFLATE_ALWAYS_ALLOWED_BYTES = 64 << 20,
};

struct inflater {
	enum compression compression;
	enum step_result state;
	int fd;
	uint64_t offset, unread_bytes;
	struct decompressor *decompressor;
	struct decompression step;
	uint8_t bytes[INPUT_BYTES];
};

enum compression compression_of_file(int fd)
{
	uint8_t start[6] = {0};
	if (pread(fd, start, sizeof(start), 0) < 0)
		return COMPRESSION_NONE;
	if (memcmp(start, "\x1f\x8b", 2) == 0)
		return COMPRESSION_ZLIB;
	if (memcmp(start, "\3757zXZ", 6) == 0)
		return COMPRESSION_XZ;
	return memcmp(start, "\x28\xb5\x2f\xfd", 4) == 0 ? COMPRESSION_ZSTD : COMPRESSION_NONE;
}

uint64_t inflated_size_limit(uint64_t stored_bytes)
{
	return MAX(MIN(stored_bytes, UINT32_MAX) * INFLATE_MAX_RATIO, INFLATE_ALWAYS_ALLOWED_BYTES);
}

struct inflater *inflater_create(enum compression compression, int fd, uint64_t offset,
				 uint64_t size)
{
	struct inflater *inflater = xcalloc(1, sizeof(*inflater));
	inflater->compression = compression;
	inflater->fd = fd;
	inflater->offset = offset;
	inflater->unread_bytes = size;
	inflater->decompressor = decompressor_create(compression);
	return inflater;
}

void inflater_destroy(struct inflater *inflater)
{
	decompressor_destroy(inflater->decompressor);
	free(inflater);
}

static void refill(struct inflater *inflater)
{
	ssize_t got = pread(inflater->fd, inflater->bytes, MIN(inflater->unread_bytes, INPUT_BYTES),
			    (off_t)inflater->offset);
	inflater->step.input = inflater->bytes;
	inflater->step.input_left = MAX(got, 0);
	inflater->offset += inflater->step.input_left;
	inflater->unread_bytes -= inflater->step.input_left;
}

ssize_t inflater_read(struct inflater *inflater, void *buffer, size_t size)
{
	struct decompression *step = &inflater->step;
	step->output = buffer;
	step->output_left = size;
	while (step->output_left && inflater->state == STEP_MORE) {
		if (!step->input_left)
			refill(inflater);
		inflater->state = decompressor_step(inflater->decompressor, step);
		/* Linkers that compress in parallel write several frames, one after another. */
		if (inflater->state == STEP_END && inflater->compression == COMPRESSION_ZSTD &&
		    (step->input_left || inflater->unread_bytes))
			inflater->state = STEP_MORE;
	}
	bool is_sound = inflater->state == STEP_MORE || inflater->state == STEP_END;
	return is_sound ? (ssize_t)(size - step->output_left) : -1;
}
