/* Names and prunes the files of a run that never ends. It removes only what it wrote. */
#include "fleet/period_files.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"

void period_files_deinit(struct period_files *files)
{
	string_list_deinit(&files->kept);
	free(files->last_name);
}

/* A folder before the first code is the user's, and must be there. */
static size_t fixed_length(const struct period_files *files)
{
	return strcspn(files->pattern, "%");
}

/* If one cannot be made, saving says so. */
static void make_folders(const struct period_files *files, char *path)
{
	for (char *slash = path + MIN(fixed_length(files), strlen(path));
	     (slash = strchr(slash, '/')); slash++) {
		*slash = '\0';
		mkdir(path, ACCESSPERMS);
		*slash = '/';
	}
}

static void remove_empty_folders(const struct period_files *files, char *path)
{
	size_t fixed = fixed_length(files);
	if (strncmp(path, files->pattern, fixed) != 0)
		return;
	for (char *slash; (slash = strrchr(path + fixed, '/'));) {
		*slash = '\0';
		if (rmdir(path) < 0)
			return;
	}
}

/* `.pb.gz` counts as one suffix, and the dots of a date or a host's name as none. */
static size_t length_without_suffix(const char *path)
{
	const char *name = path_basename(path);
	size_t length = strlen(name) - (string_ends_with(name, ".gz") ? strlen(".gz") : 0);
	const char *dot = memrchr(name, '.', length);
	return (size_t)((dot && isalpha((uint8_t)dot[1]) ? dot : name + length) - path);
}

char *period_files_next(struct period_files *files, time_t start)
{
	char name[PATH_MAX];
	struct tm date;
	name[strftime(name, sizeof(name), files->pattern, localtime_r(&start, &date))] = '\0';
	make_folders(files, name);
	files->repeats = string_equal(name, files->last_name) ? files->repeats + 1 : 0;
	free(files->last_name);
	files->last_name = xstrdup(name);
	struct stat there;
	bool is_stream =
		string_equal(name, "-") || (stat(name, &there) == 0 && !S_ISREG(there.st_mode));
	if (!files->repeats || is_stream)
		return xstrdup(name);
	size_t stem = length_without_suffix(name);
	return xasprintf("%.*s_%u%s", (int)stem, name, files->repeats + 1, name + stem);
}

struct error *period_files_add(struct period_files *files, const char *path)
{
	struct stat file;
	if (!files->keep || string_equal(path, "-") || lstat(path, &file) < 0 ||
	    !S_ISREG(file.st_mode))
		return NULL;
	/* A name such as %H comes round again, and what was written under it is then the older
	 * file. */
	vector_for_each (earlier, &files->kept) {
		if (string_equal(*earlier, path)) {
			free(*earlier);
			*earlier = xasprintf("%s.old", path);
		}
	}
	vector_push(&files->kept, xstrdup(path));
	if (files->kept.count <= files->keep)
		return NULL;
	AUTO_FREE char *oldest = files->kept.items[0];
	vector_remove(&files->kept, 0);
	vector_for_each (later, &files->kept)
		if (string_equal(*later, oldest))
			return NULL;
	if (unlink(oldest) < 0 && errno != ENOENT)
		return error_from_errno(errno, _("cannot remove %s"), oldest);
	remove_empty_folders(files, oldest);
	return NULL;
}
