/*
 * Allocation that never returns NULL: base/memory_pressure.h says what happens instead.
 * A size that comes from a file must be checked against a limit first.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include "base/macros.h"

NEVER_NULL void *xmalloc(size_t bytes);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *items, size_t count, size_t size);
NEVER_NULL void *xmemdup(const void *bytes, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1) char *xasprintf(const char *format, ...);
NEVER_NULL __attribute__((format(printf, 1, 0))) char *xvasprintf(const char *format, va_list args);
/* Copies an optional string: NULL stays NULL. */
char *xstrdup_or_null(const char *text);

/* Call before all of a large buffer is written: its pages then come at once, not a fault for each.
 */
void memory_prepare_to_fill(void *buffer, size_t bytes);
