/*
 * The bytes of a recording, by offset. A file can be read anywhere, a pipe only forward.
 * Nothing is mapped, so a file that shrinks meanwhile just ends early.
 */
#pragma once

#include "perf_data/perf_data.h"

struct perf_input {
	const char *name;
	int fd, cancel_fd;
	int spool_fd;  /* our copy of a pipe, or -1 */
	bool can_seek; /* then `size` is known */
	uint64_t base, size;
	uint64_t modified_ns; /* since the epoch; 0 for a pipe */
	size_t read_ahead;    /* the most to fetch from a file beyond what is asked for */
	int errnum;	      /* of a failed read; ECANCELED once cancelled */

	uint8_t *window, *former_window;
	uint64_t window_offset;
	size_t window_bytes;
};

enum { PERF_INPUT_WINDOW_BYTES = 128 << 10 };

void perf_input_init(struct perf_input *input, const struct perf_data_source *source);
void perf_input_deinit(struct perf_input *input);

/* False unless all the bytes are there. */
bool perf_input_read(struct perf_input *input, uint64_t offset, void *destination, size_t size);
/* How much can be read there with no system call. */
size_t perf_input_bytes_at_hand(const struct perf_input *input, uint64_t offset);
/* Where those bytes of a file are. They outlast the next move of the window, but no more. */
const uint8_t *perf_input_at_hand(const struct perf_input *input, uint64_t offset);
/* Like perf_input_read for a file, straight to the destination, and leaving the window alone. */
bool perf_input_read_aside(struct perf_input *input, uint64_t offset, void *destination,
			   size_t size);
/* Copies the rest of a pipe, behind the `head` that was read of it, to a file that has no name. */
MUST_USE struct error *perf_input_spool(struct perf_input *input, const void *head,
					size_t head_bytes);
