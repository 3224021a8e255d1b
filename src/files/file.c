/* Whole reads and writes. */
#include "files/file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/memory.h"
#include "base/vector.h"

enum { READ_BYTES = 4096, MAX_KERNEL_FILE_BYTES = 256 << 20 };

struct error *fd_read_all(int fd, const char *name, size_t max_bytes, struct text *contents)
{
	for (size_t total = 0; total <= max_bytes;) {
		vector_reserve(contents, contents->count + READ_BYTES + 1);
		char *end = contents->items + contents->count;
		ssize_t got =
			TEMP_FAILURE_RETRY(read(fd, end, contents->capacity - contents->count - 1));
		end[MAX(got, 0)] = '\0';
		if (got < 0)
			return error_from_errno(errno, _("cannot read %s"), name);
		if (got == 0)
			return NULL;
		contents->count += (size_t)got;
		total += (size_t)got;
	}
	return error_create(_("cannot read %s: it is larger than the limit of %zu MiB"), name,
			    max_bytes >> 20);
}

int fd_write_all(int fd, const void *bytes, size_t size)
{
	for (const char *next = bytes; size > 0;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, next, size));
		if (written < 0)
			return errno;
		next += written;
		size -= (size_t)written;
	}
	return 0;
}

struct error *file_read(const char *path, struct text *contents)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_from_errno(errno, _("cannot open %s"), path);
	return fd_read_all(fd, path, MAX_KERNEL_FILE_BYTES, contents);
}

char *file_read_line(const char *path_format, ...)
{
	va_list args;
	va_start(args, path_format);
	AUTO_FREE char *path = xvasprintf(path_format, args);
	va_end(args);

	AUTO_TEXT struct text contents = {0};
	AUTO_ERROR struct error *err = file_read(path, &contents);
	if (err)
		return NULL;
	const char *line = text_string(&contents);
	return xstrndup(line, strcspn(line, "\n"));
}

int64_t file_read_number(const char *path, int64_t fallback)
{
	AUTO_FREE char *line = file_read_line("%s", path);
	if (!line)
		return fallback;
	char *end;
	int64_t number = strtoll(line, &end, 10);
	return end == line ? fallback : number;
}
