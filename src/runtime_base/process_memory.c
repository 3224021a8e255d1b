/* Reads another process's memory, within an allowance that bounds what it can cost us. */
#include "runtime_base/process_memory.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"

/* A read takes about a microsecond, and so does each page of a long one. */
enum { SMALLEST_PAGE_BYTES = 4096, MOST_ALLOWANCE = 100000, NS_PER_ALLOWED_READ = 5000 };

static ssize_t read_live(struct process_memory *memory, void *buffer, size_t size,
			 const struct iovec *pieces, size_t piece_count)
{
	const struct iovec local = {buffer, size};
	ssize_t got = process_vm_readv(memory->tid, &local, 1, pieces, piece_count, 0);
	if (got >= 0 || errno != ESRCH || memory->tid == memory->pid)
		return got;
	memory->tid = memory->pid;
	return process_vm_readv(memory->tid, &local, 1, pieces, piece_count, 0);
}

void process_memory_init(struct process_memory *memory, pid_t pid)
{
	*memory = (struct process_memory){
		.read = read_live, .pid = pid, .tid = pid, .allowance = MOST_ALLOWANCE};
}

void process_memory_begin_sample(struct process_memory *memory, pid_t tid, uint64_t time_ns)
{
	uint64_t earned = time_ns / NS_PER_ALLOWED_READ - memory->sample_ns / NS_PER_ALLOWED_READ;
	if (time_ns > memory->sample_ns)
		memory->allowance = MIN(memory->allowance + (int64_t)earned, MOST_ALLOWANCE);
	memory->tid = tid;
	memory->sample_ns = time_ns;
}

bool process_read_pieces(struct process_memory *memory, void *buffer, const struct iovec *pieces,
			 size_t piece_count)
{
	size_t size = 0;
	for (size_t i = 0; i < piece_count; i++)
		size += pieces[i].iov_len;
	if (!size)
		return true;
	if (memory->allowance <= 0) {
		memory->errnum = EAGAIN;
	} else {
		memory->allowance -= 1 + (int64_t)(size / SMALLEST_PAGE_BYTES);
		ssize_t got = memory->read(memory, buffer, size, pieces, piece_count);
		if (got == (ssize_t)size)
			return true;
		memory->errnum = got < 0 ? errno : EFAULT;
	}
	memset(buffer, 0, size);
	return false;
}

bool process_read(struct process_memory *memory, uint64_t address, void *buffer, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's pointer */
	const struct iovec piece = {(void *)(uintptr_t)address, size};
	return process_read_pieces(memory, buffer, &piece, 1);
}

uint64_t process_read_number(struct process_memory *memory, uint64_t address, size_t size)
{
	uint64_t number = 0;
	process_read(memory, address, &number, MIN(size, sizeof(number)));
	return number;
}

void *process_read_copy(struct process_memory *memory, uint64_t address, uint64_t size,
			size_t limit)
{
	if (size > limit || memory->allowance <= 0)
		return NULL;
	char *copy = xmalloc(size + 1);
	copy[size] = '\0';
	if (process_read(memory, address, copy, size))
		return copy;
	free(copy);
	return NULL;
}

bool process_read_string(struct process_memory *memory, uint64_t address, char *buffer, size_t size)
{
	/* The page after a string's last may not be there. */
	for (size_t done = 0, step; done < size; done += step) {
		step = MIN(size - done,
			   SMALLEST_PAGE_BYTES - (address + done) % SMALLEST_PAGE_BYTES);
		if (!process_read(memory, address + done, buffer + done, step))
			return false;
		if (memchr(buffer + done, '\0', step))
			break;
	}
	buffer[size - 1] = '\0';
	return true;
}

char *process_read_text(struct process_memory *memory, uint64_t address, size_t units,
			size_t unit_bytes)
{
	enum { MAX_UNITS = 1 << 16, MAX_UTF8_BYTES = 4 };
	size_t size = MIN(units, MAX_UNITS) * unit_bytes,
	       room = MIN(units, MAX_UNITS) * MAX_UTF8_BYTES;
	AUTO_FREE char *bytes = process_read_copy(memory, address, size, size);
	if (!bytes)
		return NULL;
	iconv_t converter = iconv_open("UTF-8", unit_bytes == 1	  ? "ISO-8859-1"
						: unit_bytes == 2 ? "UTF-16LE"
								  : "UTF-32LE");
	if ((intptr_t)converter == -1)
		return NULL;
	AUTO_FREE char *text = xcalloc(room + 1, 1);
	char *from = bytes, *to = text;
	bool is_text = iconv(converter, &from, &size, &to, &room) != (size_t)-1;
	iconv_close(converter);
	return is_text ? TAKE(text) : NULL;
}
