/* Reads a recording through one window. */
#include "perf_data/perf_input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "files/file.h"

void perf_input_init(struct perf_input *input, const struct perf_data_source *source)
{
	*input = (struct perf_input){
		.name = source->name,
		.fd = source->fd,
		.cancel_fd = source->cancel_fd,
		.spool_fd = -1,
		.read_ahead = PERF_INPUT_WINDOW_BYTES,
		.window = xmalloc(MAX(PERF_INPUT_WINDOW_BYTES, source->sniffed_bytes)),
		.former_window = xmalloc(PERF_INPUT_WINDOW_BYTES),
		.window_bytes = source->sniffed_bytes,
	};
	if (source->sniffed_bytes)
		memcpy(input->window, source->sniffed, source->sniffed_bytes);
	struct stat file;
	off_t position = lseek(source->fd, 0, SEEK_CUR);
	if (fstat(source->fd, &file) == 0 && S_ISREG(file.st_mode) &&
	    position >= (off_t)source->sniffed_bytes && position <= file.st_size) {
		input->modified_ns = timespec_ns(file.st_mtim);
		input->can_seek = true;
		input->base = (uint64_t)position - source->sniffed_bytes;
		input->size = (uint64_t)file.st_size - input->base;
	}
}

void perf_input_deinit(struct perf_input *input)
{
	cleanup_close(&input->spool_fd);
	free(input->window);
	free(input->former_window);
}

static size_t read_file(struct perf_input *input, uint64_t offset, void *destination, size_t size)
{
	if (offset >= input->size)
		return 0;
	ssize_t got = TEMP_FAILURE_RETRY(
		pread(input->fd, destination, size, (off_t)(input->base + offset)));
	if (got < 0)
		input->errnum = errno;
	return (size_t)MAX(got, 0);
}

/* Replaces the window with what follows it. False at the end. */
static bool advance_pipe(struct perf_input *input)
{
	input->window_offset += input->window_bytes;
	input->window_bytes = 0;
	while (!input->errnum) {
		struct pollfd polled[] = {{input->fd, POLLIN, 0}, {input->cancel_fd, POLLIN, 0}};
		if (poll(polled, ARRAY_COUNT(polled), -1) <= 0)
			continue;
		if (polled[1].revents) {
			input->errnum = ECANCELED;
			break;
		}
		ssize_t got = read(input->fd, input->window, PERF_INPUT_WINDOW_BYTES);
		if (got >= 0) {
			input->window_bytes = (size_t)got;
			break;
		}
		if (errno != EINTR && errno != EAGAIN)
			input->errnum = errno;
	}
	return input->window_bytes;
}

static bool move_window(struct perf_input *input, uint64_t offset, size_t wanted)
{
	if (!input->can_seek)
		return offset >= input->window_offset && advance_pipe(input);
	SWAP(input->window, input->former_window);
	input->window_offset = offset;
	input->window_bytes = read_file(input, offset, input->window,
					MIN(wanted + input->read_ahead, PERF_INPUT_WINDOW_BYTES));
	return input->window_bytes;
}

size_t perf_input_bytes_at_hand(const struct perf_input *input, uint64_t offset)
{
	uint64_t skipped = offset - input->window_offset;
	bool is_inside = offset >= input->window_offset && skipped < input->window_bytes;
	return is_inside ? input->window_bytes - (size_t)skipped : 0;
}

const uint8_t *perf_input_at_hand(const struct perf_input *input, uint64_t offset)
{
	return input->window +
	       (perf_input_bytes_at_hand(input, offset) ? offset - input->window_offset : 0);
}

bool perf_input_read(struct perf_input *input, uint64_t offset, void *destination, size_t size)
{
	while (size) {
		size_t part = MIN(size, perf_input_bytes_at_hand(input, offset));
		if (!part) {
			if (!move_window(input, offset, size))
				return false;
			continue;
		}
		destination =
			mempcpy(destination, input->window + (offset - input->window_offset), part);
		offset += part;
		size -= part;
	}
	return true;
}

bool perf_input_read_aside(struct perf_input *input, uint64_t offset, void *destination,
			   size_t size)
{
	return read_file(input, offset, destination, size) == size;
}

static int open_nameless_file(const char *directory)
{
	AUTO_FREE char *path = xasprintf("%s/tui-top.XXXXXX", directory);
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

struct error *perf_input_spool(struct perf_input *input, const void *head, size_t head_bytes)
{
	const char *directory = secure_getenv("TMPDIR");
	if (!directory || !*directory)
		directory = "/var/tmp";
	input->spool_fd = open_nameless_file(directory);
	int errnum = input->spool_fd < 0 ? errno : fd_write_all(input->spool_fd, head, head_bytes);
	for (size_t done = head_bytes - (size_t)input->window_offset; !errnum; done = 0) {
		errnum = fd_write_all(input->spool_fd, input->window + done,
				      input->window_bytes - done);
		if (!advance_pipe(input))
			break;
	}
	if (errnum)
		return error_advise(
			error_from_errno(errnum, _("cannot keep a copy in %s"), directory),
			_("Name the file instead of piping it, or set TMPDIR."));
	input->fd = input->spool_fd;
	input->can_seek = true;
	input->size = input->window_offset;
	return NULL;
}
