/*
 * Writes a file with no name beside the destination, so that being killed leaves nothing, and then
 * names and renames it, so that an older file survives any failure.
 */
#include "formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "files/file.h"

enum {
	BUFFER_BYTES = 64 * 1024,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS,
	GZIP_MEMORY_LEVEL = 8,
	/* Higher levels take much longer, and gain little on a profile. */
	GZIP_LEVEL = 3,
	FIFO_WAIT_MS = 5000,
	FIFO_RETRY_MS = 20,
};

struct output {
	int fd, errnum;
	char *name;	     /* for messages */
	char *destination;   /* NULL when writing in place */
	char *temporary;     /* NULL while the file has no name */
	struct text *memory; /* in place of fd, or NULL */
	struct text buffer;
	bool is_gzip, is_stdout, lacks_reader;
	z_stream zlib;
};

static struct error *output_error(const struct output *output, int errnum)
{
	if (errnum == ENXIO && output->lacks_reader)
		return error_create(_("cannot write %s: it is a FIFO that nothing reads"),
				    output->name);
	struct error *err = error_from_errno(errnum, _("cannot write %s"), output->name);
	if (errnum == ENOSPC || errnum == EDQUOT)
		return error_advise(err, _("Free some space, or name another file."));
	if (errnum == EPIPE && output->is_stdout)
		return err;
	/* Only the reader of stdout may leave early without it being a failure. */
	if (errnum == EPIPE)
		err->errnum = 0;
	return error_advise(err, _("Name another file."));
}

static int open_stdout(struct output *output)
{
	output->is_stdout = true;
	output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (output->fd < 0)
		return errno;
	return (fcntl(output->fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? EBADF : 0;
}

/* A FIFO refuses until it has a reader, who gets a little while to come. */
static int open_in_place(struct output *output, const char *path, bool is_fifo)
{
	for (int waited_ms = 0;; waited_ms += FIFO_RETRY_MS) {
		output->fd = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		if (output->fd >= 0)
			return fcntl(output->fd, F_SETFL, 0) < 0 ? errno : 0;
		output->lacks_reader = errno == ENXIO && is_fifo;
		if (!output->lacks_reader || waited_ms >= FIFO_WAIT_MS)
			return errno;
		poll(NULL, 0, FIFO_RETRY_MS);
	}
}

/* The name is cut if need be, so that the suffix fits. */
static char *path_with_suffix(const char *path, const char *suffix)
{
	const char *name = path_basename(path);
	size_t kept = (size_t)(name - path) + MIN(strlen(name), NAME_MAX - strlen(suffix));
	return xasprintf("%.*s%s", (int)kept, path, suffix);
}

static int open_temporary(struct output *output, const char *path, bool exists)
{
	/* A link is followed only as far as the kernel's own rules let us write through it. */
	if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) < 0)
		return errno;
	output->destination = exists ? realpath(path, NULL) : xstrdup(path);
	if (!output->destination)
		return errno;
	int folder_length = (int)(path_basename(output->destination) - output->destination);
	AUTO_FREE char *folder = xasprintf("%.*s.", folder_length, output->destination);
	output->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (output->fd >= 0)
		return 0;
	/* NFS, for one, has no such files. What a kill leaves there is at least in plain sight. */
	AUTO_FREE char *temporary = path_with_suffix(output->destination, ".XXXXXX.part");
	output->fd = mkostemps(temporary, strlen(".part"), O_CLOEXEC);
	if (output->fd < 0)
		return errno;
	output->temporary = TAKE(temporary);
	return 0;
}

static bool is_stdout(const struct stat *file)
{
	struct stat out;
	return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev &&
	       out.st_ino == file->st_ino;
}

static int open_path(struct output *output, const char *path, bool check_only)
{
	struct stat file;
	if (stat(path, &file) < 0) {
		int errnum = errno;
		bool is_new = errnum == ENOENT && *path_basename(path) && lstat(path, &file) < 0;
		return is_new ? open_temporary(output, path, false) : errnum;
	}
	if (is_stdout(&file))
		return open_stdout(output);
	if (S_ISREG(file.st_mode))
		return open_temporary(output, path, true);
	if (S_ISFIFO(file.st_mode) && check_only)
		return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) < 0 ? errno : 0;
	if (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode))
		return open_in_place(output, path, S_ISFIFO(file.st_mode));
	/* A profile written over a disk is never what was meant. */
	return S_ISDIR(file.st_mode) ? EISDIR : ENOTSUP;
}

struct error *output_open(const char *path, bool check_only, struct output **result)
{
	CLEANUP(output_destroy_at_exit) struct output *output = xcalloc(1, sizeof(*output));
	bool to_stdout = strcmp(path, "-") == 0;
	output->fd = -1;
	output->name = xstrdup(to_stdout ? _("standard output") : *path ? path : "''");
	int errnum = to_stdout ? open_stdout(output) : open_path(output, path, check_only);
	/* An empty file needs no space, so only a write shows that the disk is full. */
	if (!errnum && check_only && output->destination)
		errnum = fd_write_all(output->fd, "", 1);
	if (errnum)
		return output_error(output, errnum);
	*result = TAKE(output);
	return NULL;
}

struct output *output_to_memory(struct text *bytes)
{
	return xmemdup(&(struct output){.fd = -1, .memory = bytes}, sizeof(struct output));
}

void output_destroy(struct output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	if (output->temporary)
		unlink(output->temporary);
	if (output->is_gzip)
		deflateEnd(&output->zlib);
	text_deinit(&output->buffer);
	free(output->name);
	free(output->destination);
	free(output->temporary);
	free(output);
}

bool output_is_terminal(const struct output *output)
{
	return output->fd >= 0 && isatty(output->fd);
}

void output_compress(struct output *output)
{
	output->is_gzip = deflateInit2(&output->zlib, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
				       GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
	if (!output->is_gzip)
		output->errnum = ENOMEM;
}

static void output_emit(struct output *output, const void *bytes, size_t size)
{
	if (output->memory)
		text_append_bytes(output->memory, bytes, size);
	else
		output->errnum = fd_write_all(output->fd, bytes, size);
}

static void output_flush(struct output *output, bool is_last)
{
	const char *bytes = text_string(&output->buffer);
	size_t size = output->buffer.count;
	text_clear(&output->buffer);
	if (!output->is_gzip && !output->errnum)
		output_emit(output, bytes, size);
	z_stream *zlib = &output->zlib;
	zlib->next_in = (const uint8_t *)bytes;
	zlib->avail_in = (uInt)size;
	zlib->avail_out = 0;
	uint8_t packed[BUFFER_BYTES / 2];
	while (output->is_gzip && !output->errnum && !zlib->avail_out) {
		zlib->next_out = packed;
		zlib->avail_out = sizeof(packed);
		deflate(zlib, is_last ? Z_FINISH : Z_NO_FLUSH);
		output_emit(output, packed, sizeof(packed) - zlib->avail_out);
	}
	zlib->next_out = NULL;
}

void output_write(struct output *output, const void *bytes, size_t size)
{
	text_append_bytes(&output->buffer, bytes, size);
	if (output->buffer.count >= BUFFER_BYTES)
		output_flush(output, false);
}

/* A link cannot replace a file, so the way to the destination is through another name. */
static int name_temporary(struct output *output)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", output->fd);
	for (unsigned number = 0; !output->temporary; number++) {
		AUTO_FREE char *suffix = xasprintf(".%u.part", number);
		AUTO_FREE char *path = path_with_suffix(output->destination, suffix);
		if (linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ||
		    (errno == ENOENT && linkat(output->fd, "", AT_FDCWD, path, AT_EMPTY_PATH) == 0))
			output->temporary = TAKE(path);
		else if (errno != EEXIST)
			return errno;
	}
	return 0;
}

/* With a link, where the file system has them, the destination is never missing. */
static struct error *keep_older(const struct output *output, const char *suffix)
{
	struct stat older;
	if (lstat(output->destination, &older) < 0 || !older.st_size)
		return NULL;
	AUTO_FREE char *path = path_with_suffix(output->destination, suffix);
	unlink(path);
	if (link(output->destination, path) == 0 || rename(output->destination, path) == 0)
		return NULL;
	return error_advise(
		error_from_errno(errno, _("cannot keep the older %s as %s"), output->name, path),
		_("Name another file."));
}

struct error *output_commit(struct output *output, const char *older_suffix)
{
	output_flush(output, true);
	if (output->errnum)
		return output_error(output, output->errnum);
	if (!output->destination)
		return NULL;
	int errnum = fsync(output->fd) < 0 ? errno : name_temporary(output);
	if (errnum || close(take_fd(&output->fd)) < 0)
		return output_error(output, errnum ?: errno);
	TRY(keep_older(output, older_suffix));
	if (rename(output->temporary, output->destination) < 0)
		return output_error(output, errno);
	free(TAKE(output->temporary));
	return NULL;
}
