/* Reads a descriptor in pieces, through zlib if need be, and reports progress. */
#include "formats/input_stream.h"

#include <errno.h>
#include <poll.h>

#include "base/memory.h"
#include "base/vector.h"
#include "files/decompressor.h"

enum { CHUNK_BYTES = 128 * 1024, PROGRESS_INTERVAL_MS = 100 };

/* Deflate reaches 1,032 only on bytes that repeat without end, which no real profile does. */
enum { MAX_INFLATION = 900, INFLATION_JUDGED_FROM_BYTES = 64 << 20 };

typedef VECTOR(uint8_t) byte_buffer;

struct input_state {
	byte_buffer plain, packed;
	uint64_t bytes_read, bytes_inflated;
	bool file_has_ended, member_has_ended;
	struct decompressor *gzip;
	struct decompression step;
};

struct error *input_stream_check_progress(struct input_stream *input)
{
	const struct load_source *source = input->source;
	if (!source->progress || source->progress(source->context, input->state->bytes_read))
		return NULL;
	return error_with_kind(error_create(_("cancelled")), ERROR_CANCELLED);
}

/* Appends what the file has ready, which is nothing only at its end. */
static struct error *read_chunk(struct input_stream *input, byte_buffer *buffer)
{
	struct input_state *state = input->state;
	vector_reserve(buffer, buffer->count + CHUNK_BYTES);
	while (!state->file_has_ended) {
		TRY(input_stream_check_progress(input));
		struct pollfd ready = {.fd = input->source->fd, .events = POLLIN};
		if (poll(&ready, 1, PROGRESS_INTERVAL_MS) == 0)
			continue;
		ssize_t size = read(input->source->fd, buffer->items + buffer->count, CHUNK_BYTES);
		if (size < 0 && (errno == EINTR || errno == EAGAIN))
			continue;
		if (size < 0)
			return error_from_errno(errno, _("reading failed"));
		buffer->count += (size_t)size;
		state->bytes_read += (size_t)size;
		state->file_has_ended = size == 0;
		break;
	}
	return NULL;
}

static struct error *inflate_chunk(struct input_stream *input)
{
	struct input_state *state = input->state;
	struct decompression *step = &state->step;
	if (!step->input_left) {
		state->packed.count = 0;
		TRY(read_chunk(input, &state->packed));
		step->input = state->packed.items;
		step->input_left = state->packed.count;
	}
	/* Files joined with cat are one stream. Padding may follow the last. */
	for (; state->member_has_ended && step->input_left && !*step->input; step->input_left--)
		step->input++;
	if (state->member_has_ended && !step->input_left) {
		input->has_ended = state->file_has_ended;
		return NULL;
	}

	vector_reserve(&state->plain, state->plain.count + CHUNK_BYTES);
	step->output = state->plain.items + state->plain.count;
	step->output_left = CHUNK_BYTES;
	enum step_result result = decompressor_step(state->gzip, step);
	state->plain.count += CHUNK_BYTES - step->output_left;
	state->bytes_inflated += CHUNK_BYTES - step->output_left;
	state->member_has_ended = result == STEP_END;
	if (result == STEP_STUCK)
		input->has_ended = input->is_cut_short = state->file_has_ended;
	else if (result == STEP_DAMAGED)
		return error_create(_("its gzip data is damaged (%s)"),
				    decompressor_zlib_damage(state->gzip));
	if (state->bytes_inflated > INPUT_MAX_INFLATED_BYTES)
		return error_create(_("it inflates to more than the limit of %u GiB"),
				    (unsigned)(INPUT_MAX_INFLATED_BYTES >> 30));
	if (state->bytes_inflated > INFLATION_JUDGED_FROM_BYTES &&
	    state->bytes_inflated / MAX_INFLATION > state->bytes_read - step->input_left)
		return error_advise(error_create(_("it inflates to more than %d times its size"),
						 MAX_INFLATION),
				    _("If you trust it, unpack it with gzip -d."));
	return input_stream_check_progress(input);
}

struct error *input_stream_fill(struct input_stream *input, size_t wanted)
{
	struct input_state *state = input->state;
	while (input->left < wanted && !input->has_ended) {
		if (input->next != state->plain.items)
			memmove(state->plain.items, input->next, input->left);
		state->plain.count = input->left;
		struct error *err =
			state->gzip ? inflate_chunk(input) : read_chunk(input, &state->plain);
		input->next = state->plain.items;
		input->left = state->plain.count;
		if (err)
			return err;
		if (!state->gzip)
			input->has_ended = state->file_has_ended;
	}
	return NULL;
}

struct error *input_stream_init(struct input_stream *input, const struct load_source *source)
{
	struct input_state *state = xcalloc(1, sizeof(*state));
	vector_resize(&state->plain, source->head_size);
	if (source->head_size)
		memcpy(state->plain.items, source->head, source->head_size);
	state->bytes_read = source->head_size;
	state->file_has_ended = source->fd < 0;
	*input = (struct input_stream){
		.source = source,
		.next = state->plain.items,
		.left = source->head_size,
		.state = state,
	};
	TRY(input_stream_fill(input, 2));
	if (input->left < 2 || input->next[0] != 0x1f || input->next[1] != 0x8b)
		return NULL;

	state->gzip = decompressor_create(COMPRESSION_ZLIB);
	state->packed = state->plain;
	state->step.input = state->packed.items;
	state->step.input_left = state->packed.count;
	state->plain = (byte_buffer){0};
	vector_reserve(&state->plain, CHUNK_BYTES);
	*input =
		(struct input_stream){.source = source, .next = state->plain.items, .state = state};
	return NULL;
}

void input_stream_deinit(struct input_stream *input)
{
	if (!input->state)
		return;
	decompressor_destroy(input->state->gzip);
	vector_deinit(&input->state->plain);
	vector_deinit(&input->state->packed);
	free(input->state);
}
