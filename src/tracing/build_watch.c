/* Follows a probed module through its loads, and a probed file through its rebuilds. */
#include "tracing/build_watch.h"

#include <sys/epoll.h>
#include <sys/inotify.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "files/file.h"
#include "kernel/kernel.h"

/* A file that a linker is still writing is no build yet. */
#define SETTLING_NS (150 * NS_PER_MS)

static void wake_on(const struct build_alarms *alarms, int fd)
{
	epoll_ctl(alarms->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

void build_alarms_init(struct build_alarms *alarms, int epoll)
{
	*alarms = (struct build_alarms){.epoll = epoll,
					.inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
	wake_on(alarms, alarms->inotify);
}

void build_alarms_deinit(struct build_alarms *alarms)
{
	cleanup_close(&alarms->inotify);
	if (alarms->modules)
		module_events_close(alarms->modules);
	vector_deinit(&alarms->events);
}

void build_alarms_collect(struct build_alarms *alarms)
{
	char ignored[4096];
	while (read(alarms->inotify, ignored, sizeof(ignored)) > 0)
		continue;
	alarms->events.count = 0;
	if (alarms->modules)
		module_events_take(alarms->modules, &alarms->events);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_same_content(const struct stat *a, const struct stat *b)
{
	return is_same_file(a, b) && a->st_size == b->st_size &&
	       timespec_ns(a->st_mtim) == timespec_ns(b->st_mtim);
}

static bool watch_file(struct build_watch *watch, struct build_alarms *alarms)
{
	AUTO_ERROR struct error *err = object_open_file(watch->object, &watch->fd);
	if (err)
		return false;
	fstat(watch->fd, &watch->opened);
	const char *path = object_identity(watch->object)->path;
	if (path && stat(path, &watch->known) == 0 && is_same_file(&watch->known, &watch->opened))
		watch->path = xstrdup(path);
	AUTO_FREE char *own_path = xasprintf("/proc/self/fd/%d", watch->fd);
	inotify_add_watch(alarms->inotify, own_path, IN_MODIFY);
	return true;
}

bool build_watch_init(struct build_watch *watch, struct build_alarms *alarms, struct object *object)
{
	*watch = (struct build_watch){.object = object, .checked_ns = clock_now_ns(), .fd = -1};
	enum object_kind kind = object_identity(object)->kind;
	if (kind != OBJECT_MODULE)
		return kind == OBJECT_FILE && watch_file(watch, alarms);
	if (!alarms->has_tried_modules && (alarms->modules = module_events_open()))
		wake_on(alarms, module_events_fd(alarms->modules));
	alarms->has_tried_modules = true;
	watch->module_serial = module_read_serial(kernel_module_name(object));
	return true;
}

void build_watch_deinit(struct build_watch *watch)
{
	cleanup_close(&watch->fd);
	free(watch->path);
}

static bool is_module_live(const char *name)
{
	AUTO_FREE char *path = xasprintf("/sys/module/%s/initstate", name);
	AUTO_TEXT struct text state = {0};
	AUTO_ERROR struct error *err = file_read(path, &state);
	return string_starts_with(text_string(&state), "live");
}

static enum build_change check_module(struct build_watch *watch, const struct build_alarms *alarms,
				      uint64_t now_ns)
{
	const char *name = kernel_module_name(watch->object);
	uint64_t serial = module_read_serial(name);
	if (watch->gone_ns) {
		if (watch->has_successor || serial == watch->module_serial || !is_module_live(name))
			return BUILD_UNCHANGED;
		watch->module_serial = serial;
		if (!kernel_object_is_running(watch->object))
			return BUILD_OTHER;
		watch->gone_ns = 0;
		return BUILD_BACK;
	}
	vector_for_each (event, &alarms->events)
		if (!watch->gone_ns && !event->is_load && string_equal(event->name, name))
			watch->gone_ns = event->time_ns;
	/* Without the tracepoint's time, all hits since the last look are in doubt. */
	if (!watch->gone_ns && serial != watch->module_serial)
		watch->gone_ns = alarms->modules && !serial ? now_ns : watch->checked_ns;
	return watch->gone_ns ? BUILD_GONE : BUILD_UNCHANGED;
}

static uint64_t monotonic_time_of(struct timespec date, uint64_t now_ns)
{
	struct timespec today;
	clock_gettime(CLOCK_REALTIME, &today);
	uint64_t age_ns = timespec_ns(today) - MIN(timespec_ns(date), timespec_ns(today));
	return now_ns - MIN(age_ns, now_ns - 1);
}

static enum build_change check_file(struct build_watch *watch, uint64_t now_ns)
{
	struct stat status;
	if (!watch->gone_ns && fstat(watch->fd, &status) == 0 &&
	    !is_same_content(&status, &watch->opened)) {
		watch->gone_ns = MAX(monotonic_time_of(status.st_ctim, now_ns), watch->checked_ns);
		return BUILD_GONE;
	}
	if (!watch->path || watch->has_successor || stat(watch->path, &status) != 0 ||
	    !status.st_size || is_same_content(&status, &watch->known))
		return BUILD_UNCHANGED;
	if (!is_same_content(&status, &watch->changing)) {
		watch->changing = status;
		watch->changing_since_ns = now_ns;
	}
	if (now_ns - watch->changing_since_ns < SETTLING_NS)
		return BUILD_UNCHANGED;
	watch->known = status;
	return watch->gone_ns ? BUILD_OTHER : BUILD_REPLACED;
}

enum build_change build_watch_check(struct build_watch *watch, const struct build_alarms *alarms,
				    uint64_t now_ns)
{
	enum build_change change =
		watch->fd < 0 ? check_module(watch, alarms, now_ns) : check_file(watch, now_ns);
	watch->checked_ns = now_ns;
	return change;
}
