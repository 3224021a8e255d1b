/*
 * Writes text on a thread of its own, so that a reader who does not read holds up nobody. What does
 * not fit in its queue is dropped, and counted. One thread calls everything here.
 */
#pragma once

#include "base/text.h"

enum { LINE_WRITER_QUEUE_BYTES = 64 << 20 };

struct line_writer;

struct line_writer *line_writer_create(int fd);
/* What is still queued is dropped. A thread in mid-write is left for the exit to end. */
void line_writer_destroy(struct line_writer *writer);

/* Whole lines, which are written or dropped together. They stand for so many hits. */
void line_writer_add(struct line_writer *writer, const struct text *lines, unsigned hits);
/* Lets the thread at what was added. */
void line_writer_flush(struct line_writer *writer);

struct writer_status {
	uint64_t written_bytes;
	uint64_t unwritten_hits; /* dropped, or still queued */
	bool is_idle;		 /* all is written, or nothing more can be */
	int errnum;
};

struct writer_status line_writer_status(struct line_writer *writer);
/* Polls readable when it has become idle. line_writer_status silences it. */
int line_writer_fd(const struct line_writer *writer);

DEFINE_CLEANUP(struct line_writer, line_writer_destroy)
