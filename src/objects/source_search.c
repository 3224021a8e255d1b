/* Looks for a source file in each place where it may be, and checks it against the binary. */
#include <errno.h>
#include <limits.h>

#include "base/memory.h"
#include "files/file.h"
#include "files/safe_open.h"
#include "objects/source_file_internal.h"

/* From libiberty, which installs no header for it. */
void *md5_buffer(const char *bytes, size_t size, void *digest);

enum { MAX_PATH_ENDINGS = 32 };

struct search {
	const struct source_request *request;
	const struct object_identity *identity;
	struct file_access *access;
	char *full_path; /* as it was compiled; relative in a reproducible build */
	struct source_file *found;
	bool is_settled; /* what was found is not known to be wrong */
	string_list tried;
	struct text places; /* for the message */
};

static char *join(const char *dir, const char *path)
{
	while (string_starts_with(path, "./") || path[0] == '/')
		path += path[0] == '/' ? 1 : 2;
	if (string_equal(dir, "."))
		return xstrdup(path);
	return xasprintf("%s%s%s", dir, string_ends_with(dir, "/") ? "" : "/", path);
}

static bool is_newer_than_object(const struct search *search, const struct stat *source)
{
	time_t built = search->identity->modified;
	/* Image builders and Nix set every file's time to about 0. */
	return built > 1 && source->st_mtime > built;
}

/* Sets the file's warning. Returns false if it is surely not what was compiled. */
static bool check_match(const struct search *search, struct source_file *file,
			const struct text *contents, const struct stat *status)
{
	const struct source_request *request = search->request;
	const char *name = path_basename(file->path);
	const char *object = search->identity->name;
	if (request->md5) {
		uint32_t digest[SOURCE_MD5_BYTES / sizeof(uint32_t)];
		md5_buffer(text_string(contents), contents->count, digest);
		if (memcmp(digest, request->md5, SOURCE_MD5_BYTES) != 0)
			file->warning = xasprintf(
				_("%s does not match %s: its checksum has changed since the build"),
				name, object);
		return !file->warning;
	}
	if (request->last_line > source_file_line_count(file)) {
		file->warning = xasprintf(_("%s does not match %s: it ends before line %u"), name,
					  object, request->last_line);
		return false;
	}
	if (status && is_newer_than_object(search, status))
		file->warning = xasprintf(_("%s may not match %s: it was changed after the build"),
					  name, object);
	return true;
}

static struct error *read_candidate(struct search *search, int fd, const char *path,
				    const struct stat *status, bool is_in_other_root)
{
	AUTO_TEXT struct text contents = {0};
	if (status && status->st_size > SOURCE_MAX_BYTES)
		return error_create(_("%s is larger than %d MiB"), path, SOURCE_MAX_BYTES >> 20);
	TRY(fd_read_all(fd, path, SOURCE_MAX_BYTES, &contents));
	struct source_file *file = source_file_parse(path, text_string(&contents), contents.count);
	file->is_in_other_root = is_in_other_root;
	search->is_settled = check_match(search, file, &contents, status);
	if (search->found && !search->is_settled) {
		source_file_close(file);
		return NULL;
	}
	source_file_close(search->found);
	search->found = file;
	return NULL;
}

static void note_place(struct search *search, const char *place)
{
	text_append(&search->places, "\n  ");
	text_append_printable(&search->places, place);
}

static bool is_first_try(struct search *search, const char *place)
{
	vector_for_each (earlier, &search->tried)
		if (string_equal(*earlier, place))
			return false;
	vector_push(&search->tried, xstrdup(place));
	return true;
}

enum try_flags { IN_TARGET_ROOT = 1 << 0, UNLISTED_IF_ABSENT = 1 << 1 };

static void try_path(struct search *search, const char *path, unsigned flags)
{
	if (search->is_settled)
		return;
	char current[PATH_MAX];
	AUTO_FREE char *absolute = path[0] != '/' && getcwd(current, sizeof(current))
					   ? join(current, path)
					   : xstrdup(path);
	bool is_other_root = flags & IN_TARGET_ROOT && search->access &&
			     file_access_has_own_root(search->access);
	AUTO_FREE char *place =
		is_other_root ? xasprintf(_("%s, in the target's mount namespace"), absolute)
			      : xstrdup(absolute);
	if (!is_first_try(search, place))
		return;

	AUTO_CLOSE int fd = -1;
	struct stat status;
	AUTO_ERROR struct error *err = safe_open(
		search->access, absolute, is_other_root ? 0 : SAFE_OPEN_OUR_ROOT, &fd, &status);
	if (!err)
		err = read_candidate(search, fd, absolute, &status, is_other_root);
	if (err && err->errnum != ENOENT && err->errnum != ENOTDIR)
		note_place(search, err->message);
	else if (!(flags & UNLISTED_IF_ABSENT))
		note_place(search, place);
}

static void try_under(struct search *search, const char *dir, const char *path, unsigned flags)
{
	AUTO_FREE char *joined = join(dir, path);
	try_path(search, joined, flags);
}

/* The tree may have moved as a whole or in part, so try every ending of the path, longest first. */
static void try_endings(struct search *search, const char *dir)
{
	try_under(search, dir, search->request->path, 0);
	const char *ending = search->full_path;
	for (int i = 0; ending && i < MAX_PATH_ENDINGS; i++) {
		const char *next = ending[0] ? strchr(ending + 1, '/') : NULL;
		try_under(search, dir, ending, next ? UNLISTED_IF_ABSENT : 0);
		ending = next;
	}
}

static void try_map(struct search *search, const char *map, const char *path)
{
	const char *equals = strchr(map, '=');
	size_t length = equals ? (size_t)(equals - map) : 0;
	if (!length || strncmp(path, map, length) != 0)
		return;
	if (!path[length])
		try_path(search, equals + 1, 0);
	else if (path[length] == '/' || map[length - 1] == '/')
		try_under(search, equals + 1, path + length, 0);
}

static void try_beside_object(struct search *search)
{
	const char *object_path = search->identity->path;
	const char *slash = object_path ? strrchr(object_path, '/') : NULL;
	if (!slash)
		return;
	AUTO_FREE char *dir = xstrndup(object_path, slash + 1 - object_path);
	const char *path = search->request->path, *built_in = search->request->compilation_dir;
	if (built_in && string_starts_with(path, built_in) && path[strlen(built_in)] == '/')
		path += strlen(built_in) + 1;
	if (path[0] != '/')
		try_under(search, dir, path, IN_TARGET_ROOT);
}

static void try_download(struct search *search)
{
	const struct source_request *request = search->request;
	if (search->is_settled || !request->may_download || search->full_path[0] != '/' ||
	    !search->identity->build_id.size)
		return;
	struct object_store *store = object_store_of(request->object);
	if (!object_store_can_download(store))
		return;
	AUTO_CLOSE int fd = -1;
	AUTO_ERROR struct error *err = object_store_fetch_source(
		store, request->object, search->full_path, request->cancel, &fd);
	if (!err) {
		AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
		AUTO_FREE char *cached = realpath(link, NULL);
		err = read_candidate(search, fd, cached ? cached : search->full_path, NULL, false);
	}
	if (err)
		note_place(search, err->message);
}

struct error *source_file_open(const struct search_options *options,
			       const struct source_request *request, struct source_file **file)
{
	const char *dir = request->compilation_dir;
	bool is_whole =
		request->path[0] == '/' || !dir || !dir[0] ||
		(string_starts_with(request->path, dir) && request->path[strlen(dir)] == '/');
	const struct object_identity no_object = {.name = _("the profile")};
	struct search search = {
		.request = request,
		.identity = request->object ? object_identity(request->object) : &no_object,
		.access = request->object ? object_access(request->object) : NULL,
		.full_path = is_whole ? xstrdup(request->path) : join(dir, request->path),
	};

	vector_for_each (map, &options->source_maps) {
		try_map(&search, *map, search.full_path);
		try_map(&search, *map, request->path);
	}
	vector_for_each (source_dir, &options->source_dirs)
		try_endings(&search, *source_dir);
	if (options->symfs)
		try_under(&search, options->symfs, search.full_path, 0);
	if (search.full_path[0] == '/')
		try_path(&search, search.full_path, IN_TARGET_ROOT);
	try_path(&search, search.full_path, 0);
	try_beside_object(&search);
	try_download(&search);

	struct error *err = NULL;
	if (!search.found) {
		AUTO_FREE char *name = string_printable(request->path);
		err = error_create(_("cannot find the source file %s"), name);
		error_advise(err, _("Looked for:%s"), text_string(&search.places));
	}
	*file = search.found;
	free(search.full_path);
	string_list_deinit(&search.tried);
	text_deinit(&search.places);
	return err;
}
