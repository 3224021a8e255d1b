/* Gives the three libraries one form. */
#include "files/decompressor.h"

#include <limits.h>
#include <lzma.h>
#include <stdbool.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"
#include "base/memory_pressure.h"

enum { XZ_MAX_MEMORY_BYTES = 256 << 20, ZLIB_OR_GZIP = MAX_WBITS + 32 };

struct decompressor {
	enum compression compression;
	z_stream zlib;
	int zlib_result;
	lzma_stream xz;
	ZSTD_DStream *zstd;
};

static bool decompressor_start(struct decompressor *decompressor)
{
	if (decompressor->compression == COMPRESSION_ZLIB)
		return inflateInit2(&decompressor->zlib, ZLIB_OR_GZIP) == Z_OK;
	if (decompressor->compression == COMPRESSION_XZ)
		return lzma_stream_decoder(&decompressor->xz, XZ_MAX_MEMORY_BYTES, 0) == LZMA_OK;
	return (decompressor->zstd = ZSTD_createDStream()) != NULL;
}

struct decompressor *decompressor_create(enum compression compression)
{
	struct decompressor *decompressor = xcalloc(1, sizeof(*decompressor));
	decompressor->compression = compression;
	for (unsigned failures = 1; !decompressor_start(decompressor); failures++)
		memory_make_room(failures);
	return decompressor;
}

void decompressor_destroy(struct decompressor *decompressor)
{
	if (!decompressor)
		return;
	inflateEnd(&decompressor->zlib);
	lzma_end(&decompressor->xz);
	ZSTD_freeDStream(decompressor->zstd);
	free(decompressor);
}

static enum step_result move_on(struct decompression *step, size_t taken, size_t given,
				bool has_ended)
{
	if (taken)
		step->input += taken;
	step->input_left -= taken;
	step->output += given;
	step->output_left -= given;
	return has_ended ? STEP_END : taken || given ? STEP_MORE : STEP_STUCK;
}

static enum step_result step_zlib(struct decompressor *decompressor, struct decompression *step)
{
	z_stream *stream = &decompressor->zlib;
	if (decompressor->zlib_result == Z_STREAM_END)
		inflateReset(stream);
	uInt offered = MIN(step->input_left, UINT_MAX), room = MIN(step->output_left, UINT_MAX);
	stream->next_in = step->input;
	stream->avail_in = offered;
	stream->next_out = step->output;
	stream->avail_out = room;
	int result = decompressor->zlib_result = inflate(stream, Z_NO_FLUSH);
	if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
		return STEP_DAMAGED;
	return move_on(step, offered - stream->avail_in, room - stream->avail_out,
		       result == Z_STREAM_END);
}

static enum step_result step_xz(lzma_stream *stream, struct decompression *step)
{
	stream->next_in = step->input;
	stream->avail_in = step->input_left;
	stream->next_out = step->output;
	stream->avail_out = step->output_left;
	lzma_ret result = lzma_code(stream, LZMA_RUN);
	if (result != LZMA_OK && result != LZMA_STREAM_END)
		return STEP_DAMAGED;
	return move_on(step, step->input_left - stream->avail_in,
		       step->output_left - stream->avail_out, result == LZMA_STREAM_END);
}

static enum step_result step_zstd(ZSTD_DStream *stream, struct decompression *step)
{
	ZSTD_inBuffer input = {step->input, step->input_left, 0};
	ZSTD_outBuffer output = {step->output, step->output_left, 0};
	size_t result = ZSTD_decompressStream(stream, &output, &input);
	return ZSTD_isError(result) ? STEP_DAMAGED
				    : move_on(step, input.pos, output.pos, result == 0);
}

enum step_result decompressor_step(struct decompressor *decompressor, struct decompression *step)
{
	if (decompressor->compression == COMPRESSION_ZLIB)
		return step_zlib(decompressor, step);
	if (decompressor->compression == COMPRESSION_XZ)
		return step_xz(&decompressor->xz, step);
	return step_zstd(decompressor->zstd, step);
}

const char *decompressor_zlib_damage(const struct decompressor *decompressor)
{
	return decompressor->zlib.msg ?: zError(decompressor->zlib_result);
}
