/* Reads a descriptor in pieces, through zlib if need be, and reports progress. */
#include "formats/input_stream.h"

#include <errno.h>
#include <poll.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "base/vector.h"

enum { CHUNK_BYTES = 128 * 1024, PROGRESS_INTERVAL_MS = 100, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

/* Deflate reaches 1,032 only on bytes that repeat without end, which no real profile does. */
enum { MAX_INFLATION = 900, INFLATION_JUDGED_FROM_BYTES = 64 << 20 };

typedef VECTOR(uint8_t) byte_buffer;

struct input_state {
	byte_buffer plain, packed;
	uint64_t bytes_read, bytes_inflated;
	bool is_gzip, file_has_ended, member_has_ended;
	z_stream zlib;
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
	z_stream *zlib = &state->zlib;
	if (!zlib->avail_in) {
		state->packed.count = 0;
		TRY(read_chunk(input, &state->packed));
		zlib->next_in = state->packed.items;
		zlib->avail_in = (uInt)state->packed.count;
	}
	/* Files joined with cat are one stream. Padding may follow the last. */
	for (; state->member_has_ended && zlib->avail_in && !*zlib->next_in; zlib->avail_in--)
		zlib->next_in++;
	if (state->member_has_ended && !zlib->avail_in) {
		input->has_ended = state->file_has_ended;
		return NULL;
	}
	if (state->member_has_ended)
		inflateReset(zlib);

	vector_reserve(&state->plain, state->plain.count + CHUNK_BYTES);
	zlib->next_out = state->plain.items + state->plain.count;
	zlib->avail_out = CHUNK_BYTES;
	int result = inflate(zlib, Z_NO_FLUSH);
	state->plain.count += CHUNK_BYTES - zlib->avail_out;
	state->bytes_inflated += CHUNK_BYTES - zlib->avail_out;
	state->member_has_ended = result == Z_STREAM_END;
	if (result == Z_BUF_ERROR)
		input->has_ended = input->is_cut_short = state->file_has_ended;
	else if (result != Z_OK && result != Z_STREAM_END)
		return error_create(_("its gzip data is damaged (%s)"),
				    zlib->msg ?: zError(result));
	if (state->bytes_inflated > INPUT_MAX_INFLATED_BYTES)
		return error_create(_("it inflates to more than the limit of %u GiB"),
				    (unsigned)(INPUT_MAX_INFLATED_BYTES >> 30));
	if (state->bytes_inflated > INFLATION_JUDGED_FROM_BYTES &&
	    state->bytes_inflated / MAX_INFLATION > state->bytes_read - zlib->avail_in)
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
			state->is_gzip ? inflate_chunk(input) : read_chunk(input, &state->plain);
		input->next = state->plain.items;
		input->left = state->plain.count;
		if (err)
			return err;
		if (!state->is_gzip)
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

	if (inflateInit2(&state->zlib, GZIP_WINDOW_BITS) != Z_OK)
		return error_from_errno(ENOMEM, _("reading failed"));
	state->is_gzip = true;
	state->packed = state->plain;
	state->zlib.next_in = state->packed.items;
	state->zlib.avail_in = (uInt)state->packed.count;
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
	if (input->state->is_gzip)
		inflateEnd(&input->state->zlib);
	vector_deinit(&input->state->plain);
	vector_deinit(&input->state->packed);
	free(input->state);
}
