/* Whole reads and writes, for the kernel's own files and those that the user names. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

/* Appends the rest of fd to `contents`; fails past max_bytes. `name` is for the message. */
MUST_USE struct error *fd_read_all(int fd, const char *name, size_t max_bytes,
				   struct text *contents);
/* Returns 0 or an errno value. */
int fd_write_all(int fd, const void *bytes, size_t size);

/* For /proc and /sys. A path that a profiled process chose goes through files/safe_open.h. */
MUST_USE struct error *file_read(const char *path, struct text *contents);
/* The first line, without its newline, or NULL if unreadable. The caller frees it. */
PRINTF_LIKE(1) char *file_read_line(const char *path_format, ...);
/* A file that holds one decimal number, such as a sysctl; `fallback` if unreadable. */
int64_t file_read_number(const char *path, int64_t fallback);
