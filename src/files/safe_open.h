/*
 * The one way to open a file that a profiled process can influence: its binary, its JIT map, and
 * whatever their contents point at. Any thread may call.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"

/* Whose view of the files: a root directory and an owner. NULL is tui-top's own. */
struct file_access;

enum safe_open_flags {
	/* In tui-top's own root, though still only what the owner could read. */
	SAFE_OPEN_OUR_ROOT = 1 << 0,
	/* With tui-top's own rights. The caller must then prove that it is the file that ran. */
	SAFE_OPEN_OUR_RIGHTS = 1 << 1,
	SAFE_OPEN_NO_FINAL_SYMLINK = 1 << 2,
	SAFE_OPEN_NO_SYMLINKS = 1 << 3,
};

/*
 * Opens a regular file for reading, and never blocks on or touches any other kind. Symbolic links
 * and ".." stay inside the root. Files of /proc and /sys are refused. `status` may be NULL.
 * A file that is simply not there gives an error whose errnum is ENOENT.
 */
MUST_USE struct error *safe_open(struct file_access *access, const char *path, unsigned flags,
				 int *fd, struct stat *status);

/* The same for a link of /proc/PID to an open or mapped file, with tui-top's own rights. */
MUST_USE struct error *safe_open_link(const char *link, int *fd, struct stat *status);

/* Is its root another than ours, as in a container? */
bool file_access_has_own_root(const struct file_access *access);
uid_t file_access_owner(const struct file_access *access);
