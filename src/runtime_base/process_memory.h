/*
 * Reads a running process's memory, without stopping it. What comes back is untrusted, and may be
 * torn or newer than the sample. One thread calls.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

struct process_memory {
	/* As process_vm_readv, into one buffer. */
	ssize_t (*read)(struct process_memory *memory, void *buffer, size_t size,
			const struct iovec *pieces, size_t piece_count);
	pid_t tid; /* of the sample: a process's first thread may be gone */
	pid_t pid;
	uint64_t sample_ns; /* when the sample in hand was taken */
	int64_t allowance;  /* of reads; it grows back with time */
	int errnum;	    /* of the last read that failed */
};

void process_memory_init(struct process_memory *memory, pid_t pid);
void process_memory_begin_sample(struct process_memory *memory, pid_t tid, uint64_t time_ns);

/* All of it, or zeros and false. */
bool process_read(struct process_memory *memory, uint64_t address, void *buffer, size_t size);
bool process_read_pieces(struct process_memory *memory, void *buffer, const struct iovec *pieces,
			 size_t piece_count);
/* A little-endian number of up to 8 bytes; 0 if it cannot be read. */
uint64_t process_read_number(struct process_memory *memory, uint64_t address, size_t size);
/* A copy that the caller frees, with a NUL after it; NULL if it is unreadable or over `limit`. */
void *process_read_copy(struct process_memory *memory, uint64_t address, uint64_t size,
			size_t limit);
/* A C string, cut to fit the buffer. */
bool process_read_string(struct process_memory *memory, uint64_t address, char *buffer,
			 size_t size);
/* Latin-1, UTF-16 or UTF-32, by the size of a unit, as UTF-8 that the caller frees; or NULL. */
char *process_read_text(struct process_memory *memory, uint64_t address, size_t units,
			size_t unit_bytes);

static inline uint64_t process_read_word(struct process_memory *memory, uint64_t address)
{
	return process_read_number(memory, address, sizeof(uint64_t));
}
