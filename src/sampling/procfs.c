/* Small readers for /proc. */
#include "sampling/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "files/file.h"

/* Bits of the flags in /proc/PID/stat, from the kernel's sched.h. */
enum {
	TASK_FLAG_EXITING = 0x4,
	TASK_FLAG_FORKED_NO_EXEC = 0x40,
	TASK_FLAG_KERNEL_THREAD = 0x200000
};
enum { PATH_BYTES = 64 };

static bool read_whole(const char *path, struct text *contents)
{
	AUTO_ERROR struct error *err = file_read(path, contents);
	return !err;
}

/* What follows `label` in the file, or NULL. */
static const char *read_after(const char *path, const char *label, struct text *contents)
{
	const char *found = read_whole(path, contents) ? strstr(contents->items, label) : NULL;
	return found ? found + strlen(label) : NULL;
}

bool procfs_is_ours(void)
{
	char link[PATH_BYTES] = {0};
	uint64_t pid;
	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       string_to_u64(link, 10, &pid) && pid == (uint64_t)getpid();
}

bool procfs_is_in_first_pid_namespace(void)
{
	const ino_t first_namespace = 0xeffffffc; /* the kernel's PROC_PID_INIT_INO */
	struct stat status;
	return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == first_namespace;
}

static void list_numbers(const char *path, pid_list *numbers)
{
	AUTO_CLOSEDIR DIR *dir = opendir(path);
	uint64_t number;
	for (struct dirent *entry; dir && (entry = readdir(dir));)
		if (string_to_u64(entry->d_name, 10, &number))
			vector_push(numbers, (pid_t)number);
}

void procfs_list_processes(pid_list *pids)
{
	list_numbers("/proc", pids);
}

void procfs_list_threads(pid_t pid, pid_list *tids)
{
	char path[PATH_BYTES];
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	list_numbers(path, tids);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes a descriptor, and those run out first. */
void procfs_list_cgroup_threads(int cgroup_fd, pid_list *tids)
{
	AUTO_CLOSE int list = openat(cgroup_fd, "cgroup.threads", O_RDONLY | O_CLOEXEC);
	if (list < 0)
		list = openat(cgroup_fd, "tasks", O_RDONLY | O_CLOEXEC);
	AUTO_TEXT struct text numbers = {0};
	AUTO_ERROR struct error *err = fd_read_all(list, "", SIZE_MAX, &numbers);
	uint64_t tid;
	for (char *rest = err ? NULL : numbers.items, *line; (line = strsep(&rest, "\n"));)
		if (string_to_u64(line, 10, &tid) && tid)
			vector_push(tids, (pid_t)tid);

	AUTO_CLOSEDIR DIR *dir =
		fdopendir(openat(cgroup_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		if (entry->d_type != DT_DIR || string_equal(entry->d_name, ".") ||
		    string_equal(entry->d_name, ".."))
			continue;
		AUTO_CLOSE int child = openat(cgroup_fd, entry->d_name, O_PATH | O_CLOEXEC);
		if (child >= 0)
			procfs_list_cgroup_threads(child, tids);
	}
}

bool procfs_read_task(pid_t pid, pid_t tid, struct task_status *status)
{
	char path[PATH_BYTES];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, tid);
	AUTO_TEXT struct text contents = {0};
	/* The name may hold anything, parentheses and newlines too. */
	const char *name = read_after(path, "(", &contents);
	const char *end = name ? strrchr(name, ')') : NULL;
	unsigned flags;
	if (!end || sscanf(end, ") %c %d %*d %*d %*d %*d %u", &status->state, &status->parent_pid,
			   &flags) != 3)
		return false;
	snprintf(status->name, sizeof(status->name), "%.*s", (int)(end - name), name);
	status->is_kernel_thread = flags & TASK_FLAG_KERNEL_THREAD;
	status->has_not_execed = flags & TASK_FLAG_FORKED_NO_EXEC;
	status->is_exiting = flags & TASK_FLAG_EXITING;
	return true;
}

bool procfs_has_task(pid_t pid, pid_t tid)
{
	char path[PATH_BYTES];
	snprintf(path, sizeof(path), "/proc/%d/task/%d", pid, tid);
	return access(path, F_OK) == 0;
}

pid_t procfs_process_of_thread(pid_t tid)
{
	char path[PATH_BYTES];
	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	AUTO_TEXT struct text contents = {0};
	const char *pid = read_after(path, "\nTgid:", &contents);
	return pid ? (pid_t)strtol(pid, NULL, 10) : 0;
}

bool procfs_read_owner(pid_t pid, uid_t *owner)
{
	char path[PATH_BYTES];
	snprintf(path, sizeof(path), "/proc/%d", pid);
	struct stat status;
	if (stat(path, &status) != 0)
		return false;
	*owner = status.st_uid;
	return true;
}

int64_t procfs_clock_offset_ns(void)
{
	AUTO_TEXT struct text contents = {0};
	const char *offset = read_after("/proc/self/timens_offsets", "monotonic", &contents);
	if (!offset)
		return 0;
	char *rest;
	int64_t seconds = strtoll(offset, &rest, 10);
	return seconds * (int64_t)NS_PER_SECOND + strtoll(rest, NULL, 10);
}

static uint64_t ticks_to_ns(unsigned long long ticks)
{
	return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t procfs_process_cpu_ns(pid_t pid)
{
	/* A thread's file has the children's times too, and does not add up all threads first. */
	char path[PATH_BYTES];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, pid);
	AUTO_TEXT struct text contents = {0};
	const char *end = read_whole(path, &contents) ? strrchr(text_string(&contents), ')') : NULL;
	unsigned long long user, system;
	clockid_t clock;
	struct timespec own;
	if (!end ||
	    sscanf(end, ") %*c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu %llu", &user,
		   &system) != 2 ||
	    clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &own) != 0)
		return 0;
	return timespec_ns(own) + ticks_to_ns(user + system);
}

void procfs_read_idle_times(idle_time_list *cpus)
{
	AUTO_TEXT struct text contents = {0};
	if (!read_whole("/proc/stat", &contents))
		return;
	/* The first line is the sum of all. */
	char *rest = contents.items;
	strsep(&rest, "\n");
	unsigned number;
	unsigned long long idle, waiting;
	while (rest && sscanf(strsep(&rest, "\n"), "cpu%u %*s %*s %*s %llu %llu", &number, &idle,
			      &waiting) == 3)
		vector_push(cpus, {number, ticks_to_ns(idle + waiting)});
}

char *procfs_cgroup_mount(void)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	if (!mounts)
		return NULL;
	char *found = NULL;
	struct mntent mount;
	char strings[2 * PATH_MAX];
	while (getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		/* A first-version mount takes the controller away from the unified hierarchy. */
		if ((strcmp(mount.mnt_type, "cgroup") == 0 && hasmntopt(&mount, "perf_event")) ||
		    (strcmp(mount.mnt_type, "cgroup2") == 0 && !found)) {
			free(found);
			found = xstrdup(mount.mnt_dir);
		}
	}
	endmntent(mounts);
	return found;
}

char *procfs_read_cgroup(pid_t pid, pid_t tid)
{
	char path[PATH_BYTES];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/cgroup", pid, tid);
	AUTO_TEXT struct text contents = {0};
	if (!read_whole(path, &contents))
		return NULL;
	/* Lines are NUMBER:CONTROLLERS:PATH, and the unified hierarchy's comes last. */
	for (char *rest = contents.items, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		if (line && (!*controllers || strstr(controllers, "perf_event")))
			return xstrdup(line);
	}
	return NULL;
}
