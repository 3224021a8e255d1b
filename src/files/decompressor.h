/* One step of zlib, liblzma or libzstd, from bytes that the caller brings to room that it gives. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* COMPRESSION_ZLIB reads gzip too. */
enum compression { COMPRESSION_NONE, COMPRESSION_ZLIB, COMPRESSION_XZ, COMPRESSION_ZSTD };

/* A step moves both sides on by what it has used. */
struct decompression {
	const uint8_t *input;
	size_t input_left;
	uint8_t *output;
	size_t output_left;
};

enum step_result {
	STEP_MORE,
	STEP_END,   /* of a stream or a frame; a further step starts on the next one */
	STEP_STUCK, /* it took nothing and gave nothing */
	STEP_DAMAGED,
};

struct decompressor;

struct decompressor *decompressor_create(enum compression compression);
void decompressor_destroy(struct decompressor *decompressor);

enum step_result decompressor_step(struct decompressor *decompressor, struct decompression *step);
/* zlib's own words, after it gave STEP_DAMAGED. */
const char *decompressor_zlib_damage(const struct decompressor *decompressor);
