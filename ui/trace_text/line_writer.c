/* Queues text in pieces that a pipe takes whole or not at all. */
#include "trace_text/line_writer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>

#include "base/memory.h"
#include "base/thread.h"

struct piece {
	struct piece *next;
	struct text text;
	uint64_t hits;
};

struct line_writer {
	int fd, work_bell, idle_bell;
	pthread_t thread;
	struct piece *filling; /* the caller's own */
	struct line_writer *left_before;

	pthread_mutex_t lock; /* guards the rest */
	struct piece *first, **end;
	size_t queued_bytes;
	struct writer_status status;
	bool is_ending, is_writing;
};

static void piece_destroy(struct piece *piece)
{
	text_deinit(&piece->text);
	free(piece);
}

static struct piece *first_piece(struct line_writer *writer)
{
	LOCK_SCOPE(&writer->lock);
	writer->is_writing = writer->first && !writer->status.errnum && !writer->is_ending;
	return writer->is_writing ? writer->first : NULL;
}

static void finish_piece(struct line_writer *writer, int errnum)
{
	LOCK_SCOPE(&writer->lock);
	struct piece *piece = writer->first;
	writer->status.errnum = errnum;
	writer->is_writing = false;
	if (errnum)
		return;
	writer->first = piece->next;
	if (!writer->first)
		writer->end = &writer->first;
	writer->queued_bytes -= piece->text.count;
	writer->status.written_bytes += piece->text.count;
	writer->status.unwritten_hits -= piece->hits;
	piece_destroy(piece);
}

static void wait_for(int fd, short events)
{
	poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1);
}

static int write_piece(int fd, const struct piece *piece)
{
	for (size_t done = 0; done < piece->text.count;) {
		ssize_t count = write(fd, piece->text.items + done, piece->text.count - done);
		if (count >= 0)
			done += (size_t)count;
		else if (errno == EAGAIN)
			wait_for(fd, POLLOUT);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

static bool is_ending(struct line_writer *writer)
{
	LOCK_SCOPE(&writer->lock);
	return writer->is_ending;
}

static void *write_until_ended(void *argument)
{
	struct line_writer *writer = argument;
	while (!is_ending(writer)) {
		wait_for(writer->work_bell, POLLIN);
		bell_silence(writer->work_bell);
		for (const struct piece *piece; (piece = first_piece(writer));)
			finish_piece(writer, write_piece(writer->fd, piece));
		bell_ring(writer->idle_bell);
	}
	return NULL;
}

struct line_writer *line_writer_create(int fd)
{
	struct line_writer *writer = xcalloc(1, sizeof(*writer));
	writer->fd = fd;
	writer->work_bell = bell_create();
	writer->idle_bell = bell_create();
	writer->end = &writer->first;
	pthread_mutex_init(&writer->lock, NULL);
	writer->thread = thread_start("writer", write_until_ended, writer);
	return writer;
}

void line_writer_destroy(struct line_writer *writer)
{
	if (!writer)
		return;
	pthread_mutex_lock(&writer->lock);
	writer->is_ending = true;
	bool is_stuck = writer->is_writing;
	pthread_mutex_unlock(&writer->lock);
	bell_ring(writer->work_bell);
	if (is_stuck) {
		/* Where a leak checker still finds it, should the thread end after all. */
		static struct line_writer *left;
		writer->left_before = left;
		left = writer;
		pthread_detach(writer->thread);
		return;
	}
	pthread_join(writer->thread, NULL);
	*writer->end = writer->filling;
	for (struct piece *piece = writer->first, *next; piece; piece = next) {
		next = piece->next;
		piece_destroy(piece);
	}
	close(writer->work_bell);
	close(writer->idle_bell);
	pthread_mutex_destroy(&writer->lock);
	free(writer);
}

void line_writer_flush(struct line_writer *writer)
{
	struct piece *piece = TAKE(writer->filling);
	if (!piece)
		return;
	LOCK_SCOPE(&writer->lock);
	writer->status.unwritten_hits += piece->hits;
	if (writer->queued_bytes >= LINE_WRITER_QUEUE_BYTES) {
		piece_destroy(piece);
		return;
	}
	if (!writer->first)
		bell_ring(writer->work_bell);
	writer->queued_bytes += piece->text.count;
	*writer->end = piece;
	writer->end = &piece->next;
}

void line_writer_add(struct line_writer *writer, const struct text *lines, unsigned hits)
{
	if (writer->filling && writer->filling->text.count + lines->count >= PIPE_BUF)
		line_writer_flush(writer);
	if (!writer->filling)
		writer->filling = xcalloc(1, sizeof(struct piece));
	text_append_bytes(&writer->filling->text, lines->items, lines->count);
	writer->filling->hits += hits;
}

struct writer_status line_writer_status(struct line_writer *writer)
{
	bell_silence(writer->idle_bell);
	LOCK_SCOPE(&writer->lock);
	struct writer_status status = writer->status;
	status.is_idle = !writer->first || status.errnum;
	return status;
}

int line_writer_fd(const struct line_writer *writer)
{
	return writer->idle_bell;
}
