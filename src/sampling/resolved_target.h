/* Turns a target, as the user gave it, into the CPUs or the threads to open events on. */
#pragma once

#include "events/access.h"
#include "events/cpus.h"
#include "sampling/sampler.h"

enum resolved_target_kind {
	TARGET_CPUS, /* all that runs on them, or all of a cgroup */
	TARGET_LISTED,
	TARGET_USER,
	TARGET_COMMAND,
};

struct resolved_target {
	enum resolved_target_kind kind;
	char *name;
	cpu_list only_cpus; /* empty for all */
	int cgroup_fd;	    /* or -1 */
	pid_list pids, tids;
	uid_t uid;
};

/* The target needs resolved_target_deinit even after a failure. */
MUST_USE struct error *resolved_target_init(struct resolved_target *resolved,
					    const struct target *target,
					    const struct perf_access *access, struct notes *notes);
void resolved_target_deinit(struct resolved_target *resolved);

bool resolved_target_has_cpu(const struct resolved_target *resolved, uint32_t cpu);
/* Did the user name it, rather than an ancestor or an owner? */
bool resolved_target_names_task(const struct resolved_target *resolved, struct task_id task);
/* Appends the threads that are in the target now. Never our own. */
void resolved_target_list_tasks(const struct resolved_target *resolved, task_list *tasks);
