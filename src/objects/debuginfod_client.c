/* Calls libdebuginfod, and checks and tidies up after it. */
#include "objects/debuginfod_client.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>

#include "base/memory.h"
#include "base/text.h"
#include "elf/elf_file.h"

static const char *const cache_names[] = {
	[FETCH_DEBUG_FILE] = "debuginfo",
	[FETCH_EXECUTABLE] = "executable",
	[FETCH_SOURCE] = "source",
};

/* The order is that of debuginfod-client-config(7). */
static char *cache_directory_of(const struct build_id *id)
{
	struct build_id_text name = build_id_format(id);
	const char *chosen = getenv("DEBUGINFOD_CACHE_PATH"), *caches = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME") ? getenv("HOME") : "";
	if (chosen)
		return xasprintf("%s/%s", chosen, name.hex);
	AUTO_FREE char *old_place = xasprintf("%s/.debuginfod_client_cache", home);
	if (access(old_place, F_OK) == 0)
		return xasprintf("%s/%s", old_place, name.hex);
	if (caches && *caches)
		return xasprintf("%s/debuginfod_client/%s", caches, name.hex);
	return xasprintf("%s/.cache/debuginfod_client/%s", home, name.hex);
}

char *debuginfod_cache_path(const struct build_id *id, enum fetch_kind kind)
{
	AUTO_FREE char *directory = cache_directory_of(id);
	return xasprintf("%s/%s", directory, cache_names[kind]);
}

/* The library notes a miss with an empty file, and takes a cancellation for a miss. */
void debuginfod_forget_misses(const struct fetch_request *request)
{
	AUTO_FREE char *path = cache_directory_of(&request->build_id);
	AUTO_CLOSEDIR DIR *directory = opendir(path);
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		struct stat status;
		if (string_starts_with(entry->d_name, cache_names[request->kind]) &&
		    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    status.st_size == 0)
			unlinkat(dirfd(directory), entry->d_name, 0);
	}
	rmdir(path);
}

#ifdef HAVE_DEBUGINFOD
#include <elfutils/debuginfod.h>

#define LIBRARY_FUNCTIONS(X)                                                                       \
	X(begin)                                                                                   \
	X(end)                                                                                     \
	X(find_debuginfo)                                                                          \
	X(find_executable)                                                                         \
	X(find_source)                                                                             \
	X(set_progressfn)

struct debuginfod_session {
	debuginfod_client *client;
#define DECLARE(name) __typeof__(debuginfod_##name) *(name);
	LIBRARY_FUNCTIONS(DECLARE)
#undef DECLARE
};

struct transfer {
	const struct fetch_request *request;
	bool was_cancelled;
};

/* The library's own slot for a context can only be read through a session, which is in here. */
static _Thread_local struct transfer *current_transfer;

bool debuginfod_is_built_in(void)
{
	return true;
}

static int report_progress(UNUSED debuginfod_client *client, long done, long total)
{
	const struct fetch_request *request = current_transfer->request;
	/* Without a total, the first number may merely count the library's turns. */
	bool has_sizes = total > 0 && done >= 0;
	if (!request->progress(request->context, has_sizes ? done : 0, has_sizes ? total : 0))
		current_transfer->was_cancelled = true;
	return current_transfer->was_cancelled;
}

/* The library stays loaded: curl and its TLS libraries do not all survive being unloaded. */
static struct error *session_open(struct debuginfod_session **session)
{
	AUTO_FREE struct debuginfod_session *opened = xcalloc(1, sizeof(*opened));
	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_LOCAL);
	bool is_whole = library != NULL;
#define LOOK_UP(name) is_whole = is_whole && (opened->name = dlsym(library, "debuginfod_" #name));
	LIBRARY_FUNCTIONS(LOOK_UP)
#undef LOOK_UP
	if (!is_whole)
		return error_advise(error_create(_("cannot load libdebuginfod: %s"), dlerror()),
				    _("Install it (Debian package libdebuginfod1)."));
	if (!(opened->client = opened->begin()))
		return error_create(_("cannot start libdebuginfod"));
	opened->set_progressfn(opened->client, report_progress);
	*session = TAKE(opened);
	return NULL;
}

void debuginfod_session_close(struct debuginfod_session *session)
{
	if (session)
		session->end(session->client);
	free(session);
}

struct error *debuginfod_check_library(void)
{
	struct debuginfod_session *session = NULL;
	struct error *err = session_open(&session);
	debuginfod_session_close(session);
	return err;
}

/* The library reports this as a file that no server has. */
static struct error *check_cache(const struct fetch_request *request)
{
	AUTO_FREE char *path = cache_directory_of(&request->build_id);
	*strrchr(path, '/') = '\0';
	if (access(path, W_OK) == 0)
		return NULL;
	return error_advise(error_create(_("libdebuginfod cannot make its cache in %s"), path),
			    _("Name a directory that it can write to in DEBUGINFOD_CACHE_PATH."));
}

/* Takes the descriptor. The library caches whatever a server sends. */
static struct error *check_download(const struct fetch_request *request, int fd, const char *path)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	AUTO_ERROR struct error *err = elf_file_from_fd(fd, path, &file);
	if (!err && build_id_equal(&request->build_id, &file->build_id))
		return NULL;
	unlink(path);
	debuginfod_forget_misses(request);
	return error_create(_("the server sent a file that is not of this build"));
}

static int call_library(const struct debuginfod_session *session, struct transfer *transfer,
			char **path)
{
	const struct fetch_request *request = transfer->request;
	const struct build_id *id = &request->build_id;
	current_transfer = transfer;
	int result = request->kind == FETCH_SOURCE
			     ? session->find_source(session->client, id->bytes, id->size,
						    request->source_path, path)
			     : (request->kind == FETCH_EXECUTABLE ? session->find_executable
								  : session->find_debuginfo)(
				       session->client, id->bytes, id->size, path);
	current_transfer = NULL;
	return result;
}

struct error *debuginfod_fetch(struct debuginfod_session **session,
			       const struct fetch_request *request, char **path)
{
	if (!*session)
		TRY(session_open(session));
	struct transfer transfer = {.request = request};
	AUTO_FREE char *cached = NULL;
	int result = call_library(*session, &transfer, &cached);
	if (result < 0) {
		if (transfer.was_cancelled || result != -ENOENT)
			debuginfod_forget_misses(request);
		if (transfer.was_cancelled)
			return error_with_kind(error_create(_("the download was cancelled")),
					       ERROR_CANCELLED);
		TRY(check_cache(request));
		struct error *err = result == -ENOENT ? error_create(_("no server has the file"))
				    : result == -ETIME
					    ? error_create(_("no server answered in time"))
					    : error_from_errno(-result, _("the request failed"));
		err->errnum = -result;
		return err;
	}
	if (request->kind == FETCH_SOURCE)
		close(result);
	else
		TRY(check_download(request, result, cached));
	*path = TAKE(cached);
	return NULL;
}

#else

bool debuginfod_is_built_in(void)
{
	return false;
}

struct error *debuginfod_check_library(void)
{
	return error_create(_("this tui-top was built without debuginfod"));
}

struct error *debuginfod_fetch(UNUSED struct debuginfod_session **session,
			       UNUSED const struct fetch_request *request, UNUSED char **path)
{
	return debuginfod_check_library();
}

void debuginfod_session_close(UNUSED struct debuginfod_session *session)
{
}

#endif
