/* Allocation that never returns NULL. */
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static void *allocation_check(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

void *xmalloc(size_t bytes)
{
	return allocation_check(malloc(MAX(bytes, 1)));
}

void *xcalloc(size_t count, size_t size)
{
	return allocation_check(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
	return allocation_check(reallocarray(items, MAX(count, 1), MAX(size, 1)));
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);
	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
	return allocation_check(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return allocation_check(strndup(text, length));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;
	if (vasprintf(&text, format, args) < 0)
		abort();
	return text;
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
