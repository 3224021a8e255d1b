/* Finds a thread that still has its process's memory. */
#include "files/process_directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/memory.h"

static bool has_lost_memory(pid_t tid)
{
	AUTO_FREE char *program = xasprintf("/proc/%d/exe", tid);
	char first;
	return readlink(program, &first, 1) < 0 && errno == ENOENT;
}

static pid_t find_living_thread(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
	AUTO_CLOSEDIR DIR *tasks = opendir(path);
	for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (tid > 0 && !has_lost_memory(tid))
			return tid;
	}
	return pid;
}

/* /proc/TID is not listed, but it is there, and unlike /proc/PID/task/TID it has map_files. */
char *process_file_path(pid_t pid, const char *name)
{
	return xasprintf("/proc/%d/%s", has_lost_memory(pid) ? find_living_thread(pid) : pid, name);
}

bool process_read_once(pid_t pid, uint64_t address, void *buffer, size_t size)
{
	AUTO_FREE char *path = process_file_path(pid, "mem");
	AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
	return memory >= 0 && pread(memory, buffer, size, (off_t)address) == (ssize_t)size;
}
