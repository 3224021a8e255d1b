/*
 * Reads a recording of `perf record`, from a file or a pipe, as records in time order. It streams:
 * memory does not grow with the file. One thread at a time calls everything here.
 *
 * A RECORD_MMAP carries the build ID that the recording holds for its file. Those of the kernel
 * are as perf wrote them: "[kernel.kallsyms]_text" with that symbol's address as the file offset,
 * and a module's path or "[name]".
 */
#pragma once

#include "base/notes.h"
#include "records/record.h"
#include "records/sampled_event.h"

enum { PERF_DATA_MAGIC_BYTES = 8 };

/* Do a file's first bytes announce perf.data, of whatever version or byte order? */
bool perf_data_has_magic(const void *bytes, size_t size);

struct perf_data_source {
	int fd;		  /* stays the caller's, and open */
	const char *name; /* for messages; must outlive the reader */
	/* What was already read from fd. Copied. */
	const void *sniffed;
	size_t sniffed_bytes;
	int cancel_fd; /* waiting for a pipe ends once this polls readable; -1 for none */
	const char *
		path; /* of fd, or NULL: a recording made with --threads has more files beside it */
};

struct perf_data;

/* Reads as far as the first record, so it can wait for a pipe. Warnings become notes. */
MUST_USE struct error *perf_data_open(const struct perf_data_source *source, struct notes *notes,
				      struct perf_data **data);
void perf_data_close(struct perf_data *data);

/* The events that can have samples; sample.event counts among these. At least one. */
uint32_t perf_data_event_count(const struct perf_data *data);
/* It lives as long as the reader. */
const struct sampled_event *perf_data_event(const struct perf_data *data, uint32_t event);
/* How the event's stacks were recorded. */
enum call_graph_mode perf_data_call_graph(const struct perf_data *data, uint32_t event);
/* Was it recorded with --switch-events? */
bool perf_data_has_switches(const struct perf_data *data);
/* Of the kernel that recorded it. Never NULL, but it may be arch_unknown. */
const struct arch *perf_data_arch(const struct perf_data *data);
/* 0 if the recording does not say. */
uint32_t perf_data_cpu_count(const struct perf_data *data);

/* False at the end, or when cancelled. A file that is cut short or damaged ends with a note. */
bool perf_data_next(struct perf_data *data, struct record *record);
/* NULL if the recording does not say. */
const char *perf_data_host(const struct perf_data *data);
/* The times of its first and last sample. False, and nothing is set, if it does not say. */
bool perf_data_sample_times(const struct perf_data *data, uint64_t *first_ns, uint64_t *last_ns);
uint64_t perf_data_bytes_done(const struct perf_data *data);
/* Of all its files; 0 for a pipe. */
uint64_t perf_data_bytes(const struct perf_data *data);

DEFINE_CLEANUP(struct perf_data, perf_data_close)
