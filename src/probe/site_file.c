/*
 * Chooses the path for a uprobe. If another user could swap the file between our reading and the
 * kernel's look-up, the breakpoint would land inside an instruction of some other program.
 */
#include "probe/site_file.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "probe/kernel_syntax.h"

static bool only_root_can_redirect(const char *path)
{
	AUTO_FREE char *step = xstrdup(path);
	for (char *slash; *step && (slash = strrchr(step, '/')); *slash = '\0') {
		struct stat status;
		if (lstat(step, &status) < 0 || status.st_uid != 0 ||
		    ((status.st_mode & (S_IWGRP | S_IWOTH)) && !(status.st_mode & S_ISVTX)))
			return false;
	}
	return true;
}

/* With our number rather than "self", so that `probe --list` can follow it too. */
static char *path_through_proc(int fd)
{
	char self[32] = "self";
	ssize_t length = readlink("/proc/self", self, sizeof(self) - 1);
	if (length > 0)
		self[length] = '\0';
	return xasprintf("/proc/%s/fd/%d", self, fd);
}

struct error *site_file_path(site_file_list *files, struct object *object, const char **path)
{
	*path = NULL;
	vector_for_each (file, files) {
		if (file->object == object) {
			*path = file->path;
			return NULL;
		}
	}
	TRY(probe_check_object(object, false));
	struct site_file file = {.object = object, .fd = -1};
	if (probe_kind_of_object(object) == PROBE_USER) {
		TRY(object_open_file(object, &file.fd));
		AUTO_FREE char *named = kernel_syntax_path_of_fd(file.fd);
		file.path = named && only_root_can_redirect(named) ? TAKE(named)
								   : path_through_proc(file.fd);
	}
	vector_push(files, file);
	*path = file.path;
	return NULL;
}

void site_file_list_deinit(site_file_list *files)
{
	vector_for_each (file, files) {
		cleanup_close(&file->fd);
		free(file->path);
	}
	vector_deinit(files);
}
