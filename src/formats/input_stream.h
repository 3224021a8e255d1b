/* The bytes of a file or pipe, inflated if they are gzipped. */
#pragma once

#include "formats/load.h"

/* What a gzipped file may inflate to. */
#define INPUT_MAX_INFLATED_BYTES (UINT64_C(16) << 30)

struct input_stream {
	const struct load_source *source;
	/* The bytes at hand. The reader steps over those it has used. */
	const uint8_t *next;
	size_t left;
	bool has_ended;	   /* no more will come */
	bool is_cut_short; /* the gzip stream stopped before its end */
	struct input_state *state;
};

MUST_USE struct error *input_stream_init(struct input_stream *input,
					 const struct load_source *source);
void input_stream_deinit(struct input_stream *input);
/* Reads until `wanted` bytes are at hand, or there are no more. The bytes may move. */
MUST_USE struct error *input_stream_fill(struct input_stream *input, size_t wanted);
/* Asks the caller whether to go on, for work that takes long between reads. */
MUST_USE struct error *input_stream_check_progress(struct input_stream *input);

static inline void input_stream_skip(struct input_stream *input, size_t count)
{
	input->next += count;
	input->left -= count;
}
