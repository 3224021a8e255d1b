/* Allocation that never returns NULL. */
#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory_pressure.h"

#define UNTIL_GRANTED(allocation)                                                                  \
	({                                                                                         \
		void *memory_;                                                                     \
		for (unsigned failures_ = 1; !(memory_ = (allocation)); failures_++)               \
			memory_make_room(failures_);                                               \
		memory_;                                                                           \
	})

enum { LEAST_HUGE_BYTES = 8 << 20 };

/*
 * Tables this large are read at random, and in small pages most of that time goes on faults and
 * the TLB. The advice covers the block's whole mapping, or realloc could no longer move it.
 */
static void *with_huge_pages(void *block, size_t bytes)
{
	if (bytes >= LEAST_HUGE_BYTES) {
		size_t lead = (uintptr_t)block % (size_t)getpagesize();
		madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
	}
	return block;
}

static void advise_whole_pages(char *buffer, size_t bytes, size_t page_bytes, int advice)
{
	size_t lead = -(uintptr_t)buffer % page_bytes;
	if (bytes >= lead + page_bytes)
		madvise(buffer + lead, (bytes - lead) / page_bytes * page_bytes, advice);
}

void memory_prepare_to_fill(void *buffer, size_t bytes)
{
	/* MADV_POPULATE_WRITE came with Linux 5.14. An older one refuses it, which does no harm. */
	enum { LEAST_BYTES = 64 << 10, HUGE_PAGE_BYTES = 2 << 20, POPULATE_WRITE = 23 };
	if (bytes < LEAST_BYTES)
		return;
	advise_whole_pages(buffer, bytes, HUGE_PAGE_BYTES, MADV_HUGEPAGE);
	advise_whole_pages(buffer, bytes, (size_t)getpagesize(), POPULATE_WRITE);
}

void *xmalloc(size_t bytes)
{
	return UNTIL_GRANTED(malloc(MAX(bytes, 1)));
}

void *xcalloc(size_t count, size_t size)
{
	return with_huge_pages(UNTIL_GRANTED(calloc(MAX(count, 1), MAX(size, 1))), count * size);
}

void *xreallocarray(void *items, size_t count, size_t size)
{
	return with_huge_pages(UNTIL_GRANTED(reallocarray(items, MAX(count, 1), MAX(size, 1))),
			       count * size);
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);
	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
	return UNTIL_GRANTED(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return UNTIL_GRANTED(strndup(text, length));
}

static char *format_or_null(const char *format, va_list args)
{
	va_list copy;
	va_copy(copy, args);
	char *text;
	int length = vasprintf(&text, format, copy);
	va_end(copy);
	return length < 0 ? NULL : text;
}

char *xvasprintf(const char *format, va_list args)
{
	return UNTIL_GRANTED(format_or_null(format, args));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	return text;
}

char *xstrdup_or_null(const char *text)
{
	return text ? xstrdup(text) : NULL;
}
