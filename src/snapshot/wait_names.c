/* Lists of the functions that all programs wait through. They choose rows, and change no sum. */
#include "snapshot/wait_names.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"

/* How far from the kernel a function still tells what the wait is for. */
enum { TELLING_USER_FRAMES = 12 };

typedef const char *const pattern_list[];

static pattern_list system_libraries = {
	"libc.so*", "libc-*",	 "libpthread*", "ld-*",	    "librt[.-]*", "libstdc++*",
	"libc++*",  "libgcc_s*", "libgomp*",	"libomp*",  "libaio*",	  "liburing*",
	"libasan*", "libtsan*",	 "[[]vdso*",	"libstd-*", NULL,
};

/* As static programs, inlining and folded stacks show them. Leading underscores do not count. */
static pattern_list user_primitives = {
	/* The C library */
	"GI_*",
	"libc_*",
	"pthread_*",
	"futex*",
	"lll_*",
	"*syscall*",
	"kernel_vsyscall",
	"sem_*",
	"new_sem_*",
	"do_futex_wait*",
	"*nanosleep*",
	"sleep",
	"usleep",
	"pause",
	"read",
	"write",
	"readv",
	"writev",
	"pread",
	"pread64",
	"pwrite",
	"pwrite64",
	"recv",
	"recvfrom",
	"recvmsg",
	"send",
	"sendto",
	"sendmsg",
	"accept",
	"accept4",
	"connect",
	"open",
	"open64",
	"close",
	"poll",
	"ppoll",
	"select",
	"pselect",
	"epoll_*",
	"fsync",
	"fdatasync",
	"flock",
	"fcntl",
	"ioctl",
	"wait4",
	"waitpid",
	"vfork",
	"sched_yield",
	"sig*wait*",
	"gthread_*",
	"timedwait*",
	/* C++, Rust, Go, Java, Python and Node */
	"std::*",
	"core::*",
	"<std::*",
	"parking_lot*",
	"runtime.*",
	"runtime/*",
	"internal/*",
	"os.*",
	"java.util.concurrent.*",
	"java.lang.Object.wait*",
	"java.lang.Thread.sleep*",
	"jdk.internal.*",
	"sun.nio.*",
	"Condition.wait",
	"Event.wait",
	"uv__io_poll",
	/* PostgreSQL waits for locks, clients and timers through the same two. */
	"WaitEventSetWait*",
	"WaitLatch*",
	"PGSemaphoreLock",
	NULL,
};

static pattern_list scheduler = {
	"schedule",
	"schedule_*",
	"preempt_schedule*",
	"cond_resched*",
	"context_switch",
	"finish_task_switch*",
	NULL,
};

static pattern_list kernel_primitives = {
	"io_schedule*",	 "*wait_for_co*", "wait_on_*",	 "*bit_wait*", "out_of_line_wait*",
	"mutex_lock*",	 "rwsem_*",	  "down",	 "down_*",     "msleep*",
	"usleep_range*", "folio_wait*",	  "folio_lock*", "wait_woken", NULL,
};

static pattern_list waking = {
	"*wake_up*", "*wake_function*", "ttwu_*", "complete*", "pollwake", "wake_page*", NULL,
};

static pattern_list interrupt_entry = {
	"*irq*", "*sysvec*", "*common_interrupt", "el[01]*", "gic_*", "call_on_*", NULL,
};

static pattern_list waiting_for_work = {
	"*cond_wait*",
	"*cond_timedwait*",
	"*cond_clockwait*",
	"epoll_*wait*",
	"ep_poll",
	"accept",
	"accept4",
	"sig*wait*",
	"sigsuspend",
	"runtime.note*sleep*",
	"*io_getevents",
	"io_cqring_wait",
	"*Condvar::wait*",
	"kthread",
	NULL,
};

/* These wait for work, through something that is named as a lock. */
static pattern_list queues = {"Condition.wait", "*Queue.get", "*ConditionObject.await*", NULL};

static bool name_matches(const char *name, const char *const *patterns)
{
	name += strspn(name, "_");
	for (; *patterns; patterns++)
		if ((**patterns == *name || **patterns == '*' || **patterns == '[') &&
		    fnmatch(*patterns, name, 0) == 0)
			return true;
	return false;
}

static bool is_in_kernel(const struct snapshot_function *function)
{
	return code_kind_is_kernel(function->object->kind);
}

static bool is_in_system_library(const struct snapshot_function *function)
{
	return name_matches(function->object->name, system_libraries);
}

static bool is_unnamed(const struct snapshot_function *function)
{
	return function->name[0] == '[';
}

static struct function_path kernel_part(struct function_path path)
{
	size_t count = 0;
	while (count < path.count && is_in_kernel(path.functions[count]))
		count++;
	return (struct function_path){path.functions, count};
}

static struct function_path path_from(struct function_path path, size_t first)
{
	return (struct function_path){path.functions + first, path.count - first};
}

/* Helpers that were inlined go with the function that they are in. */
static struct function_path path_without(struct function_path path, const char *const *patterns)
{
	size_t first = 0;
	for (size_t i = 0; i < path.count; i++) {
		if (path.functions[i]->is_inlined)
			continue;
		if (!name_matches(path.functions[i]->name, patterns))
			return path_from(path, i);
		first = i + 1;
	}
	return path_from(path, first);
}

/* The site at that place, and the named function nearest to it that it calls. */
static struct wait_place place_at(struct function_path path, size_t site)
{
	struct wait_place place = {.site = path.functions[site]};
	for (size_t i = site; !place.call && i-- > 0;)
		if (!is_unnamed(path.functions[i]))
			place.call = path.functions[i];
	return place;
}

/* Code with no name gives way to a caller in the same program that has one. */
static struct wait_place user_place(struct function_path user)
{
	size_t site = 0, fallback = user.count;
	for (; site < user.count; site++) {
		const struct snapshot_function *function = user.functions[site];
		bool is_system = is_in_system_library(function);
		bool has_passed_unnamed = fallback < site && is_unnamed(user.functions[fallback]);
		if (is_system && has_passed_unnamed)
			break;
		if (!is_system && !is_unnamed(function) &&
		    !name_matches(function->name, user_primitives))
			return place_at(user, site);
		if (!is_system && fallback == user.count)
			fallback = site;
	}
	return place_at(user, fallback < user.count ? fallback : 0);
}

struct wait_place wait_place_of(struct function_path path, enum thread_state state)
{
	if (!path.count)
		return (struct wait_place){0};
	struct function_path kernel = kernel_part(path), user = path_from(path, kernel.count);
	bool is_asleep = state == THREAD_SLEEPING || state == THREAD_UNINTERRUPTIBLE;
	kernel = state == THREAD_RUNNING ? kernel : path_without(kernel, scheduler);
	struct wait_place place = {.site = path.functions[0]};
	if (user.count) {
		place = user_place(user);
		if (kernel.count && (state == THREAD_UNINTERRUPTIBLE || !place.call))
			place.kernel = kernel.functions[0];
	} else if (kernel.count) {
		size_t site = kernel.count - path_without(kernel, kernel_primitives).count;
		place = place_at(kernel, MIN(site, kernel.count - 1));
	}
	return is_asleep ? place : (struct wait_place){.site = place.site};
}

struct wait_place waker_place_of(struct function_path path)
{
	struct function_path kernel = kernel_part(path), user = path_from(path, kernel.count);
	if (user.count)
		return user_place(user);
	kernel = path_without(kernel, waking);
	if (!kernel.count)
		return (struct wait_place){.site = path.count ? path.functions[0] : NULL};
	/* An interrupt is known by its handler, which is the first that is not the way in. */
	size_t handler = kernel.count - 1;
	while (handler && (kernel.functions[handler]->is_inlined ||
			   name_matches(kernel.functions[handler]->name, interrupt_entry)))
		handler--;
	if (!handler || handler == kernel.count - 1)
		return (struct wait_place){.site = kernel.functions[0]};
	return (struct wait_place){.site = kernel.functions[handler], .call = kernel.functions[0]};
}

/* By its last part: a class named for locks also has methods that wait for other things. */
static bool takes_lock(const char *name)
{
	const char *last = name;
	for (const char *at = name; *at; at++)
		if ((*at == ':' || *at == '.') && at[1] && !isdigit((unsigned char)at[1]))
			last = at + 1;
	for (const char *at = last; (at = strcasestr(at, "lock")); at++)
		if (*at == 'L' || at == last || !strchr("cCbBn", at[-1]))
			return true;
	return string_starts_with(name, "ObjectMonitor::enter");
}

enum wait_purpose wait_purpose_of(struct function_path path)
{
	bool is_for_lock = false, is_for_work = false;
	size_t count = MIN(path.count, kernel_part(path).count + TELLING_USER_FRAMES);
	for (size_t i = 0; i < count; i++) {
		const char *name = path.functions[i]->name;
		if (name_matches(name, queues))
			return WAITS_FOR_WORK;
		is_for_lock |= takes_lock(name);
		is_for_work |= name_matches(name, waiting_for_work);
	}
	if (is_for_lock)
		return WAITS_FOR_LOCK;
	return is_for_work ? WAITS_FOR_WORK : WAITS_FOR_ANYTHING;
}
