/* Turns a target, as the user gave it, into the CPUs or the threads to open events on. */
#pragma once

#include "sampling/access.h"
#include "sampling/cpus.h"
#include "sampling/sampler.h"

enum scope_kind {
	SCOPE_CPUS, /* all that runs on them, or all of a cgroup */
	SCOPE_LISTED,
	SCOPE_USER,
	SCOPE_COMMAND,
};

struct scope {
	enum scope_kind kind;
	char *name;
	cpu_list only_cpus; /* empty for all */
	int cgroup_fd;	    /* or -1 */
	pid_list pids, tids;
	uid_t uid;
};

/* The scope needs scope_deinit even after a failure. */
MUST_USE struct error *scope_init(struct scope *scope, const struct target *target,
				  const struct perf_access *access, struct notes *notes);
void scope_deinit(struct scope *scope);

bool scope_has_cpu(const struct scope *scope, uint32_t cpu);
/* Did the user name it, rather than an ancestor or an owner? */
bool scope_names_task(const struct scope *scope, struct task_id task);
/* Appends the threads that are in the scope now. Never our own. */
void scope_list_tasks(const struct scope *scope, task_list *tasks);
