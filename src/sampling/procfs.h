/* Reads what /proc says of processes and threads. Any thread may call. */
#pragma once

#include "sampling/sampler.h"

struct task_status {
	char name[64];
	pid_t parent_pid;
	char state; /* as ps shows it */
	bool is_kernel_thread, is_exiting;
	bool has_not_execed; /* since it was forked */
};

/* Does /proc number processes as we do? Not after `unshare --pid` without a new mount. */
bool procfs_is_ours(void);
bool procfs_is_in_first_pid_namespace(void);
/* These append. */
void procfs_list_processes(pid_list *pids);
void procfs_list_threads(pid_t pid, pid_list *tids);
/* Those of the cgroups below it too. */
void procfs_list_cgroup_threads(int cgroup_fd, pid_list *tids);
/* False if the thread is gone. */
bool procfs_read_task(pid_t pid, pid_t tid, struct task_status *status);
bool procfs_has_task(pid_t pid, pid_t tid);
/* 0 if there is no such thread. */
pid_t procfs_process_of_thread(pid_t tid);
bool procfs_read_owner(pid_t pid, uid_t *owner);
/* What the kernel's CLOCK_MONOTONIC lacks to be ours: 0 outside a time namespace. */
int64_t procfs_clock_offset_ns(void);

/* The CPU time of a process and of the children that it has collected; 0 if it is gone. */
uint64_t procfs_process_cpu_ns(pid_t pid);

struct idle_time {
	uint32_t number;
	uint64_t idle_ns; /* since boot, waiting for I/O included */
};
typedef VECTOR(struct idle_time) idle_time_list;
/* Appends one for each CPU that is online. */
void procfs_read_idle_times(idle_time_list *cpus);

/* Where the cgroups that perf events know are mounted, or NULL. The caller frees it. */
char *procfs_cgroup_mount(void);
/* The thread's cgroup in that hierarchy, or NULL. The caller frees it. */
char *procfs_read_cgroup(pid_t pid, pid_t tid);
