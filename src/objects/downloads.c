/* Fetches the debug files of objects that lack them, hottest first, on a background thread. */
#include "objects/downloads.h"

#include <errno.h>

#include "base/memory.h"
#include "base/thread.h"
#include "objects/debug_search.h"
#include "objects/download_thread.h"
#include "objects/store_internal.h"

enum download_state { DOWNLOAD_WAITING, DOWNLOAD_RUNNING, DOWNLOAD_DONE, DOWNLOAD_FAILED };

struct download {
	struct object *object;
	enum download_state state;
	uint64_t priority;
	struct error *failure;
};

struct downloads {
	bool is_enabled, is_turned_off;
	struct notes *notes;
	struct download_thread *downloader; /* the thread's own */

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	bool has_thread, is_stopping;
	pthread_t thread;
	struct u64_map by_object;
	struct download_progress progress;
	bool running_is_cancelled, retry_follows;
	struct error *hold; /* why nothing is asked for until a retry */
};

struct downloads *downloads_create(const struct search_options *options, struct notes *notes)
{
	struct downloads *downloads = xcalloc(1, sizeof(*downloads));
	/* The library takes its servers from nowhere else. */
	if (options->debuginfod_urls && !options->no_debuginfod &&
	    !string_equal(options->debuginfod_urls, getenv(DEBUGINFOD_URLS_VARIABLE)))
		setenv(DEBUGINFOD_URLS_VARIABLE, options->debuginfod_urls, true);
	const char *urls = getenv(DEBUGINFOD_URLS_VARIABLE);
	downloads->is_turned_off = options->no_debuginfod;
	downloads->is_enabled = debuginfod_is_built_in() && !options->no_debuginfod && urls &&
				urls[strspn(urls, " ")];
	downloads->notes = notes;
	pthread_mutex_init(&downloads->lock, NULL);
	pthread_cond_init(&downloads->changed, NULL);
	return downloads;
}

void downloads_stop(struct downloads *downloads)
{
	pthread_mutex_lock(&downloads->lock);
	downloads->is_stopping = true;
	pthread_cond_signal(&downloads->changed);
	pthread_mutex_unlock(&downloads->lock);
	if (downloads->has_thread)
		pthread_join(downloads->thread, NULL);
	download_thread_destroy(TAKE(downloads->downloader));
}

void downloads_destroy(struct downloads *downloads)
{
	downloads_stop(downloads);
	vector_for_each (entry, &downloads->by_object) {
		struct download *download = entry->pointer;
		error_destroy(download->failure);
		free(download);
	}
	u64_map_deinit(&downloads->by_object);
	error_destroy(downloads->hold);
	pthread_cond_destroy(&downloads->changed);
	pthread_mutex_destroy(&downloads->lock);
	free(downloads);
}

static bool record_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
	struct downloads *downloads = context;
	LOCK_SCOPE(&downloads->lock);
	downloads->progress.done_bytes = done_bytes;
	downloads->progress.total_bytes = total_bytes;
	return !downloads->is_stopping && !downloads->running_is_cancelled;
}

static struct error *fetch(struct downloads *downloads, const struct object *object,
			   enum fetch_kind kind, const struct build_id *id)
{
	{
		LOCK_SCOPE(&downloads->lock);
		if (downloads->hold)
			return error_copy(downloads->hold);
		snprintf(downloads->progress.name, sizeof(downloads->progress.name), "%s",
			 object->identity.name);
	}
	struct fetch_request request = {kind, *id, NULL, record_progress, downloads};
	AUTO_FREE char *path = NULL;
	return download_thread_run(&downloads->downloader, &request, &path);
}

static bool object_lacks(struct object *object, bool (*lacks)(struct object *))
{
	LOCK_SCOPE(&object->lock);
	return lacks && lacks(object);
}

void object_announce_debug_file(struct object *object)
{
	LOCK_SCOPE(&object->lock);
	if (object->ops->debug_arrived)
		object->ops->debug_arrived(object);
	object->generation++;
}

/* A debug file that dwz has processed is of little use without its supplement. */
static struct error *fetch_supplement(struct downloads *downloads, struct object *object,
				      bool *has_arrived)
{
	AUTO_ELF_FILE struct elf_file *source = NULL;
	AUTO_ELF_FILE struct elf_file *supplement = NULL;
	error_destroy(
		debug_search_run(object, &(struct debug_search){.need = NEED_DWARF}, &source));
	struct build_id id = {0};
	if (source)
		error_destroy(debug_search_supplement(object, source, &id, &supplement));
	if (supplement || !id.size)
		return NULL;
	TRY(fetch(downloads, object, FETCH_DEBUG_FILE, &id));
	*has_arrived = true;
	return NULL;
}

static struct error *fetch_for_object(struct downloads *downloads, struct object *object)
{
	const struct build_id *id = &object->identity.build_id;
	if (object_lacks(object, object->ops->lacks_code)) {
		TRY(fetch(downloads, object, FETCH_EXECUTABLE, id));
		object_announce_debug_file(object);
	}
	bool has_arrived = object_lacks(object, object->ops->lacks_debug);
	if (has_arrived)
		TRY(fetch(downloads, object, FETCH_DEBUG_FILE, id));
	struct error *err = fetch_supplement(downloads, object, &has_arrived);
	if (has_arrived)
		object_announce_debug_file(object);
	return err;
}

static struct download *wait_for_download(struct downloads *downloads)
{
	LOCK_SCOPE(&downloads->lock);
	while (!downloads->is_stopping && !downloads->progress.waiting)
		pthread_cond_wait(&downloads->changed, &downloads->lock);
	if (downloads->is_stopping)
		return NULL;
	struct download *hottest = NULL;
	vector_for_each (entry, &downloads->by_object) {
		struct download *download = entry->pointer;
		if (download->state == DOWNLOAD_WAITING &&
		    (!hottest || download->priority > hottest->priority))
			hottest = download;
	}
	hottest->state = DOWNLOAD_RUNNING;
	downloads->running_is_cancelled = false;
	downloads->retry_follows = false;
	return hottest;
}

static void finish_download(struct downloads *downloads, struct download *download,
			    struct error *failure)
{
	LOCK_SCOPE(&downloads->lock);
	downloads->progress = (struct download_progress){.waiting = downloads->progress.waiting};
	error_destroy(download->failure);
	download->failure = failure;
	if (failure && downloads->retry_follows) {
		download->state = DOWNLOAD_WAITING;
		return;
	}
	download->state = failure ? DOWNLOAD_FAILED : DOWNLOAD_DONE;
	downloads->progress.waiting--;
	/* It cannot be destroyed before downloads_forget has had the lock. */
	object_release(download->object, HOLD_FILE);
	if (!failure || failure->kind == ERROR_CANCELLED || failure->errnum == ENOENT)
		return;
	/* Each further object would cost the same long wait. */
	if (failure->errnum == ETIME && !downloads->hold)
		downloads->hold = error_copy(failure);
	struct error *note = error_copy(failure);
	if (failure->errnum)
		error_wrap(note, _("cannot download debug files from %s"),
			   getenv(DEBUGINFOD_URLS_VARIABLE));
	else
		error_wrap(note, _("cannot download the debug file of %s"),
			   download->object->identity.name);
	notes_add(downloads->notes, note);
}

static void *download_all(void *argument)
{
	struct downloads *downloads = argument;
	for (struct download *download; (download = wait_for_download(downloads));)
		finish_download(downloads, download, fetch_for_object(downloads, download->object));
	return NULL;
}

bool object_store_can_download(const struct object_store *store)
{
	return store->downloads->is_enabled;
}

void object_store_request_download(struct object_store *store, struct object *object,
				   uint64_t priority)
{
	struct downloads *downloads = store->downloads;
	if (!downloads->is_enabled || !object->ops->lacks_debug || !object->identity.build_id.size)
		return;
	LOCK_SCOPE(&downloads->lock);
	struct u64_map_entry *entry =
		u64_map_insert(&downloads->by_object, object->identity.number);
	struct download *download = entry->pointer;
	if (!download) {
		download = entry->pointer = xcalloc(1, sizeof(*download));
		download->object = object_hold(object, HOLD_FILE);
		downloads->progress.waiting++;
		pthread_cond_signal(&downloads->changed);
	}
	download->priority = priority;
	if (!downloads->has_thread)
		downloads->thread = thread_start("downloads", download_all, downloads);
	downloads->has_thread = true;
}

bool downloads_forget(struct downloads *downloads, const struct object *object)
{
	LOCK_SCOPE(&downloads->lock);
	struct download *download = u64_map_pointer(&downloads->by_object, object->identity.number);
	if (!download)
		return true;
	if (download->state == DOWNLOAD_WAITING || download->state == DOWNLOAD_RUNNING)
		return false;
	u64_map_remove(&downloads->by_object, object->identity.number);
	error_destroy(download->failure);
	free(download);
	return true;
}

struct download_progress object_store_download_progress(struct object_store *store)
{
	LOCK_SCOPE(&store->downloads->lock);
	struct download_progress progress = store->downloads->progress;
	progress.is_cancelled =
		store->downloads->hold && store->downloads->hold->kind == ERROR_CANCELLED;
	return progress;
}

/* What still waits then fails at once, as does whatever is asked for later. */
void object_store_cancel_downloads(struct object_store *store)
{
	struct downloads *downloads = store->downloads;
	LOCK_SCOPE(&downloads->lock);
	downloads->running_is_cancelled = true;
	downloads->retry_follows = false;
	if (!downloads->hold)
		downloads->hold = error_with_kind(error_create(_("the download was cancelled")),
						  ERROR_CANCELLED);
}

void object_store_retry_downloads(struct object_store *store)
{
	struct downloads *downloads = store->downloads;
	LOCK_SCOPE(&downloads->lock);
	error_destroy(TAKE(downloads->hold));
	downloads->retry_follows = true;
	vector_for_each (entry, &downloads->by_object) {
		struct download *download = entry->pointer;
		if (download->state == DOWNLOAD_FAILED) {
			download->state = DOWNLOAD_WAITING;
			object_hold(download->object, HOLD_FILE);
			downloads->progress.waiting++;
		}
	}
	pthread_cond_signal(&downloads->changed);
}

static const char *how_to_enable(const struct downloads *downloads)
{
	if (!debuginfod_is_built_in())
		return _("To download debug files, build tui-top without --without-debuginfod.");
	if (downloads->is_turned_off)
		return _("To download debug files, leave out --no-debuginfod.");
	if (getenv("SUDO_USER"))
		return _(
			"To download debug files, name a server in DEBUGINFOD_URLS. sudo drops that "
			"variable: use sudo --preserve-env=DEBUGINFOD_URLS, or --debuginfod-urls.");
	return _("To download debug files, name a server in DEBUGINFOD_URLS or with "
		 "--debuginfod-urls.");
}

struct error *object_store_check_downloads(const struct object_store *store)
{
	if (store->downloads->is_enabled)
		return debuginfod_check_library();
	return error_advise(error_create(_("no debuginfod server is in use")), "%s",
			    how_to_enable(store->downloads));
}

void downloads_advise(struct downloads *downloads, const struct object *object, struct error *err)
{
	if (!downloads->is_enabled) {
		error_advise(err, "%s", how_to_enable(downloads));
		return;
	}
	LOCK_SCOPE(&downloads->lock);
	const struct download *download =
		u64_map_pointer(&downloads->by_object, object->identity.number);
	if (!download)
		error_advise(err, _("debuginfod is asked for it when it is needed."));
	else if (download->state == DOWNLOAD_FAILED)
		error_advise(err, _("debuginfod did not supply it: %s."),
			     download->failure->message);
	else if (download->state != DOWNLOAD_DONE)
		error_advise(err, _("debuginfod is being asked for it."));
}

static bool is_not_cancelled(void *cancel, UNUSED uint64_t done_bytes, UNUSED uint64_t total_bytes)
{
	return !cancel || !*(const atomic_bool *)cancel;
}

struct error *object_store_fetch_source(struct object_store *store, struct object *object,
					const char *path, const atomic_bool *cancel, int *fd)
{
	if (!store->downloads->is_enabled)
		return error_wrap(object_store_check_downloads(store), _("cannot download %s"),
				  path);
	if (!object->identity.build_id.size || path[0] != '/')
		return error_create(
			_("debuginfod cannot be asked for %s: that takes a build ID and an "
			  "absolute path"),
			path);
	struct fetch_request request = {FETCH_SOURCE, object->identity.build_id, path,
					is_not_cancelled, (void *)cancel};
	CLEANUP(download_thread_destroy_at_exit) struct download_thread *downloader = NULL;
	AUTO_FREE char *cached = NULL;
	struct error *err = download_thread_run(&downloader, &request, &cached);
	if (err)
		return error_wrap(err, _("cannot download %s"), path);
	return safe_open(NULL, cached, 0, fd, NULL);
}
