/* One streaming interface to zlib, liblzma and libzstd. */
#include "files/inflater.h"

#include <limits.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"

enum {
	INPUT_BYTES = 64 << 10,
	XZ_MAX_MEMORY_BYTES = 256 << 20,
	/* Real debug data shrinks to no less than about a twentieth. */
	INFLATE_MAX_RATIO = 100,
	INFLATE_ALWAYS_ALLOWED_BYTES = 64 << 20,
};

enum step_result { STEP_MORE, STEP_END, STEP_DAMAGED };

struct inflater {
	enum compression compression;
	enum step_result state;
	int fd;
	uint64_t offset, unread_bytes;
	z_stream zlib;
	lzma_stream xz;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer input; /* the three share this form of a buffer with a position */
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
	enum { ZLIB_OR_GZIP = MAX_WBITS + 32 };
	struct inflater *inflater = xcalloc(1, sizeof(*inflater));
	inflater->compression = compression;
	inflater->fd = fd;
	inflater->offset = offset;
	inflater->unread_bytes = size;
	bool ready = false;
	if (compression == COMPRESSION_ZLIB)
		ready = inflateInit2(&inflater->zlib, ZLIB_OR_GZIP) == Z_OK;
	else if (compression == COMPRESSION_XZ)
		ready = lzma_stream_decoder(&inflater->xz, XZ_MAX_MEMORY_BYTES, 0) == LZMA_OK;
	else if (compression == COMPRESSION_ZSTD)
		ready = (inflater->zstd = ZSTD_createDStream()) != NULL;
	inflater->state = ready ? STEP_MORE : STEP_DAMAGED;
	return inflater;
}

void inflater_destroy(struct inflater *inflater)
{
	inflateEnd(&inflater->zlib);
	lzma_end(&inflater->xz);
	ZSTD_freeDStream(inflater->zstd);
	free(inflater);
}

static enum step_result step_zlib(struct inflater *inflater, ZSTD_outBuffer *output)
{
	z_stream *stream = &inflater->zlib;
	stream->next_in = inflater->bytes + inflater->input.pos;
	stream->avail_in = inflater->input.size - inflater->input.pos;
	stream->next_out = (uint8_t *)output->dst + output->pos;
	stream->avail_out = MIN(output->size - output->pos, UINT_MAX);
	int result = inflate(stream, Z_NO_FLUSH);
	inflater->input.pos = stream->next_in - inflater->bytes;
	output->pos = stream->next_out - (uint8_t *)output->dst;
	return result == Z_OK ? STEP_MORE : result == Z_STREAM_END ? STEP_END : STEP_DAMAGED;
}

static enum step_result step_xz(struct inflater *inflater, ZSTD_outBuffer *output)
{
	lzma_stream *stream = &inflater->xz;
	stream->next_in = inflater->bytes + inflater->input.pos;
	stream->avail_in = inflater->input.size - inflater->input.pos;
	stream->next_out = (uint8_t *)output->dst + output->pos;
	stream->avail_out = output->size - output->pos;
	lzma_ret result = lzma_code(stream, LZMA_RUN);
	inflater->input.pos = inflater->input.size - stream->avail_in;
	output->pos = output->size - stream->avail_out;
	return result == LZMA_OK ? STEP_MORE : result == LZMA_STREAM_END ? STEP_END : STEP_DAMAGED;
}

/* Linkers that compress in parallel write several frames, one after another. */
static enum step_result step_zstd(struct inflater *inflater, ZSTD_outBuffer *output)
{
	size_t result = ZSTD_decompressStream(inflater->zstd, output, &inflater->input);
	if (ZSTD_isError(result))
		return STEP_DAMAGED;
	bool all_read = inflater->input.pos == inflater->input.size && !inflater->unread_bytes;
	return result == 0 && all_read ? STEP_END : STEP_MORE;
}

static void refill(struct inflater *inflater)
{
	ssize_t got = pread(inflater->fd, inflater->bytes, MIN(inflater->unread_bytes, INPUT_BYTES),
			    (off_t)inflater->offset);
	inflater->input = (ZSTD_inBuffer){.src = inflater->bytes, .size = MAX(got, 0)};
	inflater->offset += inflater->input.size;
	inflater->unread_bytes -= inflater->input.size;
}

ssize_t inflater_read(struct inflater *inflater, void *buffer, size_t size)
{
	ZSTD_outBuffer output = {.dst = buffer, .size = size};
	while (output.pos < size && inflater->state == STEP_MORE) {
		if (inflater->input.pos == inflater->input.size)
			refill(inflater);
		size_t before = output.pos + inflater->input.pos;
		if (inflater->compression == COMPRESSION_ZLIB)
			inflater->state = step_zlib(inflater, &output);
		else if (inflater->compression == COMPRESSION_XZ)
			inflater->state = step_xz(inflater, &output);
		else
			inflater->state = step_zstd(inflater, &output);
		if (inflater->state == STEP_MORE && output.pos + inflater->input.pos == before)
			inflater->state = STEP_DAMAGED;
	}
	return inflater->state == STEP_DAMAGED ? -1 : (ssize_t)output.pos;
}
