/* Checks a target and lists its threads. */
#include "sampling/resolved_target.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "sampling/procfs.h"

enum { PASSWD_STRING_BYTES = 16384 };

static bool pid_list_has(const pid_list *list, pid_t pid)
{
	vector_for_each (listed, list)
		if (*listed == pid)
			return true;
	return false;
}

static struct error *explain_foreign_procfs(void)
{
	return error_advise(error_create(_("/proc does not show this PID namespace")),
			    _("Mount its own with: %s"), "mount -t proc proc /proc");
}

static struct error *choose_cpus(struct resolved_target *resolved, const char *typed,
				 struct notes *notes)
{
	if (!cpu_list_parse(typed, &resolved->only_cpus))
		return error_advise(error_usage(_("'%s' is not a list of CPUs"), typed),
				    _("Write it as in 0,2-5."));
	AUTO_VECTOR cpu_list online = {0};
	cpu_list_online(&online);
	size_t usable = 0;
	vector_for_each (cpu, &online)
		usable += cpu_list_has(&resolved->only_cpus, *cpu);
	if (!usable)
		return error_advise(
			error_create(_("cannot sample CPU %s: it is offline, or does not exist"),
				     typed),
			_("The CPUs are listed in %s."), "/sys/devices/system/cpu/online");
	if (usable < resolved->only_cpus.count)
		notes_add(notes,
			  error_create(_("some of CPUs %s are offline, and are skipped"), typed));
	return NULL;
}

static struct error *choose_cgroup(struct resolved_target *resolved, const char *typed)
{
	AUTO_FREE char *mount = procfs_cgroup_mount();
	if (!mount)
		return error_advise(
			error_create(_("cannot sample cgroup %s: no cgroups are mounted"), typed),
			_("Mount them with: %s"), "sudo mount -t cgroup2 none /sys/fs/cgroup");
	AUTO_FREE char *path = string_starts_with(typed, mount)
				       ? xstrdup(typed)
				       : xasprintf("%s/%s", mount, typed + (typed[0] == '/'));
	resolved->cgroup_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (resolved->cgroup_fd < 0)
		return error_advise(error_from_errno(errno, _("cannot open cgroup %s"), path),
				    _("A process's cgroup is shown in /proc/PID/cgroup."));
	resolved->name = xasprintf(_("cgroup %s"), typed);
	return NULL;
}

static struct error *choose_user(struct resolved_target *resolved, const char *typed)
{
	struct passwd entry, *found = NULL;
	char strings[PASSWD_STRING_BYTES];
	getpwnam_r(typed, &entry, strings, sizeof(strings), &found);
	uint64_t uid = found ? found->pw_uid : 0;
	if (!found && (!string_to_u64(typed, 10, &uid) || uid >= (uid_t)-1))
		return error_create(_("there is no user named '%s'"), typed);
	resolved->kind = TARGET_USER;
	resolved->uid = (uid_t)uid;
	resolved->name = xasprintf(_("user %s"), typed);
	return NULL;
}

static char *join_ids(const pid_list *ids)
{
	struct text joined = {0};
	vector_for_each (id, ids)
		text_printf(&joined, "%s%d", joined.count ? "," : "", *id);
	return text_take(&joined);
}

static struct error *choose_listed(struct resolved_target *resolved, const struct target *target)
{
	resolved->kind = TARGET_LISTED;
	vector_for_each (typed, &target->pids) {
		pid_t pid = procfs_process_of_thread(*typed);
		if (!pid)
			return error_create(_("cannot sample pid %d: there is no such process"),
					    *typed);
		vector_push(&resolved->pids, pid);
	}
	vector_for_each (tid, &target->tids) {
		if (!procfs_process_of_thread(*tid))
			return error_create(_("cannot sample tid %d: there is no such thread"),
					    *tid);
		vector_push(&resolved->tids, *tid);
	}
	AUTO_FREE char *pids = join_ids(&resolved->pids), *tids = join_ids(&resolved->tids);
	resolved->name = !*tids	  ? xasprintf(_("pid %s"), pids)
			 : !*pids ? xasprintf(_("tid %s"), tids)
				  : xasprintf(_("pid %s and tid %s"), pids, tids);
	return NULL;
}

static struct error *choose_kind(struct resolved_target *resolved, const struct target *target,
				 const struct perf_access *access, struct notes *notes)
{
	bool is_listed = target->pids.count || target->tids.count;
	if (is_listed + !!target->user + !!target->cgroup > 1 || (is_listed && target->whole_box))
		return error_usage(_("choose one target: -a, -u, -G, or -p and -t"));
	if ((is_listed || target->user) && !procfs_is_ours())
		return explain_foreign_procfs();
	if (is_listed)
		return choose_listed(resolved, target);
	if (target->user)
		return choose_user(resolved, target->user);

	bool needs_cpus = target->whole_box || target->cpus || target->cgroup;
	if (!needs_cpus && target->launched_pid) {
		resolved->kind = TARGET_COMMAND;
		vector_push(&resolved->pids, target->launched_pid);
		resolved->name = xasprintf(_("pid %d"), target->launched_pid);
		return NULL;
	}
	struct error *refusal = perf_access_explain(access, PERF_RIGHT_WHOLE_BOX);
	if (refusal && needs_cpus)
		return refusal;
	if (refusal) {
		notes_add(notes, error_wrap(refusal, _("showing only your own processes")));
		resolved->kind = TARGET_USER;
		resolved->uid = geteuid();
		resolved->name = xstrdup(_("your processes"));
		return procfs_is_ours() ? NULL : explain_foreign_procfs();
	}
	if (target->cgroup)
		return choose_cgroup(resolved, target->cgroup);
	if (!procfs_is_ours())
		notes_add(notes, error_wrap(explain_foreign_procfs(),
					    _("processes that already run will have no names")));
	resolved->name = xstrdup(_("whole box"));
	return NULL;
}

struct error *resolved_target_init(struct resolved_target *resolved, const struct target *target,
				   const struct perf_access *access, struct notes *notes)
{
	*resolved = (struct resolved_target){.kind = TARGET_CPUS, .cgroup_fd = -1};
	if (target->cpus)
		TRY(choose_cpus(resolved, target->cpus, notes));
	TRY(choose_kind(resolved, target, access, notes));
	if (target->cpus) {
		AUTO_FREE char *name = resolved->name;
		resolved->name = xasprintf(
			PLURAL("%s on CPU %s", "%s on CPUs %s", resolved->only_cpus.count), name,
			target->cpus);
	}
	return NULL;
}

void resolved_target_deinit(struct resolved_target *resolved)
{
	free(resolved->name);
	vector_deinit(&resolved->only_cpus);
	vector_deinit(&resolved->pids);
	vector_deinit(&resolved->tids);
	cleanup_close(&resolved->cgroup_fd);
}

bool resolved_target_has_cpu(const struct resolved_target *resolved, uint32_t cpu)
{
	return !resolved->only_cpus.count || cpu_list_has(&resolved->only_cpus, cpu);
}

bool resolved_target_names_task(const struct resolved_target *resolved, struct task_id task)
{
	return pid_list_has(&resolved->pids, task.pid) || pid_list_has(&resolved->tids, task.tid);
}

static void list_threads(pid_t pid, task_list *tasks)
{
	AUTO_VECTOR pid_list tids = {0};
	procfs_list_threads(pid, &tids);
	vector_for_each (tid, &tids)
		vector_push(tasks, (struct task_id){pid, *tid});
}

static void list_families(const pid_list *roots, const pid_list *processes, task_list *tasks)
{
	struct u64_map parents = {0};
	struct task_status status;
	vector_for_each (pid, processes)
		if (*pid != getpid() && procfs_read_task(*pid, *pid, &status))
			u64_map_insert(&parents, (uint64_t)*pid)->value =
				(uint64_t)status.parent_pid;

	vector_for_each (process, &parents) {
		const struct u64_map_entry *ancestor = process;
		/* A number that was reused while /proc was read can close a circle. */
		for (size_t steps = 0; ancestor && steps < parents.count; steps++) {
			if (pid_list_has(roots, (pid_t)ancestor->value)) {
				list_threads((pid_t)process->key, tasks);
				break;
			}
			ancestor = u64_map_find(&parents, ancestor->value);
		}
	}
	u64_map_deinit(&parents);
	vector_for_each (root, roots)
		list_threads(*root, tasks);
}

void resolved_target_list_tasks(const struct resolved_target *resolved, task_list *tasks)
{
	if (resolved->kind == TARGET_COMMAND) {
		vector_push(tasks,
			    (struct task_id){resolved->pids.items[0], resolved->pids.items[0]});
		return;
	}
	vector_for_each (tid, &resolved->tids)
		vector_push(tasks, (struct task_id){procfs_process_of_thread(*tid), *tid});

	AUTO_VECTOR pid_list processes = {0};
	if (resolved->pids.count || resolved->kind == TARGET_USER)
		procfs_list_processes(&processes);
	if (resolved->kind != TARGET_USER) {
		list_families(&resolved->pids, &processes, tasks);
		return;
	}
	uid_t owner;
	vector_for_each (pid, &processes)
		if (*pid != getpid() && procfs_read_owner(*pid, &owner) && owner == resolved->uid)
			list_threads(*pid, tasks);
}
