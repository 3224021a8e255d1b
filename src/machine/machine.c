/* Follows processes and threads through records, and reads /proc for those that came before. */
#include "machine/machine.h"

#include "base/clock.h"
#include "base/memory.h"
#include "files/file.h"
#include "files/process_directory.h"
#include "machine/address_space.h"
#include "machine/cgroups.h"
#include "machine/copied_code.h"
#include "programs/jit_dump.h"
#include "programs/programs.h"
#include "sampling/procfs.h"

enum {
	NAME_BYTES = 64,
	MAX_NAME_POOL_BYTES = 16 << 20,
	MIN_TASKS_TO_SWEEP = 1024,
	SWEEP_INTERVAL_MS = 2000,
	MAX_INHERITED_MAPPINGS = 4 << 20, /* of all processes together */
	/* A thread is still sampled for a while after its exit record, as it frees its memory. */
	EXIT_GRACE_MS = 2000,
	REREAD_INTERVAL_MS = 1000,
	UNSEEN_CHECK_MS = 30000,
};

#define UNKNOWN_NAME "[unknown]"

struct process {
	pid_t pid;
	uint32_t references; /* its tasks, and the machine's table */
	uint32_t running_tasks;
	struct address_space space;
	size_t inherited_mappings;
	/* Each with a HOLD_FILE, which outlasts the exit: a map can come that late. */
	struct object *jit, *parent_jit;
	uint64_t forked_ns;
	pid_t forked_from; /* before the run, until parent_jit has been looked for */
	uint64_t losses_seen, reread_at_ns;
	bool missed_address;
};

struct task {
	struct thread thread; /* its name is set once it is sampled */
	char name[NAME_BYTES];
	uint64_t seen_at_ns, failed_cgroup_id;
	bool has_exited, may_be_in_exec;
};

struct machine {
	struct object_store *store;
	const struct arch *arch;
	bool reads_proc, is_live;
	struct u64_map tasks, processes;
	size_t sweep_at_count, inherited_mappings;
	uint64_t now_ns, swept_ns, losses;
	struct string_pool names;
	struct cgroups cgroups;
	/* For samples with no number of their own: of the idle task, and of what we cannot see. */
	struct process no_process;
	struct thread idle, unnumbered, in_exec;
};

struct machine *machine_create(struct object_store *store, const struct arch *arch, bool live)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));
	machine->store = store;
	machine->arch = arch;
	machine->is_live = live;
	machine->reads_proc = live && procfs_is_ours();
	machine->sweep_at_count = MIN_TASKS_TO_SWEEP;
	machine->idle = (struct thread){0, 0, "swapper", &machine->no_process, true};
	machine->unnumbered = (struct thread){.process = &machine->no_process};
	return machine;
}

static void process_release(struct machine *machine, struct process *process)
{
	if (--process->references)
		return;
	machine->inherited_mappings -= process->inherited_mappings;
	address_space_deinit(&process->space);
	object_release(process->jit, HOLD_FILE);
	object_release(process->parent_jit, HOLD_FILE);
	free(process);
}

static void task_end(struct task *task)
{
	struct process *process = task->thread.process;
	if (!task->has_exited && --process->running_tasks == 0)
		address_space_release_objects(&process->space);
	task->has_exited = true;
}

static void task_remove(struct machine *machine, pid_t tid)
{
	struct task *task = u64_map_pointer(&machine->tasks, (uint64_t)tid);
	if (!task)
		return;
	task_end(task);
	struct process *process = task->thread.process;
	if (process->references == 2 &&
	    u64_map_pointer(&machine->processes, (uint64_t)process->pid) == process) {
		u64_map_remove(&machine->processes, (uint64_t)process->pid);
		process->references--;
	}
	process_release(machine, process);
	u64_map_remove(&machine->tasks, (uint64_t)tid);
	free(task);
}

void machine_destroy(struct machine *machine)
{
	if (!machine)
		return;
	while (machine->tasks.count)
		task_remove(machine, (pid_t)vector_last(&machine->tasks).key);
	u64_map_deinit(&machine->tasks);
	u64_map_deinit(&machine->processes);
	string_pool_deinit(&machine->names);
	cgroups_deinit(&machine->cgroups);
	free(machine);
}

/* An empty process, in place of any that had the number. It must be given a task at once. */
static struct process *process_add(struct machine *machine, pid_t pid)
{
	struct process *process = xcalloc(1, sizeof(*process));
	process->pid = pid;
	process->references = 1;
	process->losses_seen = machine->losses;
	struct u64_map_entry *entry = u64_map_insert(&machine->processes, (uint64_t)pid);
	if (entry->pointer)
		process_release(machine, entry->pointer);
	entry->pointer = process;
	return process;
}

static void task_rename(struct task *task, const char *name)
{
	snprintf(task->name, sizeof(task->name), "%s", name);
	task->thread.name = NULL;
}

static struct task *task_add(struct machine *machine, struct process *process, pid_t tid,
			     const char *name)
{
	struct task *task = xcalloc(1, sizeof(*task));
	task->thread = (struct thread){.pid = process->pid, .tid = tid, .process = process};
	task->seen_at_ns = machine->now_ns;
	task_rename(task, name);
	process->references++;
	process->running_tasks++;
	task_remove(machine, tid);
	u64_map_insert(&machine->tasks, (uint64_t)tid)->pointer = task;
	return task;
}

static void process_read_maps(struct machine *machine, struct process *process)
{
	process->losses_seen = machine->losses;
	AUTO_FREE char *path = process_file_path(process->pid, "maps");
	AUTO_TEXT struct text maps = {0};
	AUTO_ERROR struct error *err = file_read(path, &maps);
	if (!err)
		address_space_parse_maps(&process->space, maps.items);
}

/* The task, which is added from what can still be found out if no record introduced it. */
static struct task *task_get(struct machine *machine, pid_t pid, pid_t tid)
{
	struct task *task = u64_map_pointer(&machine->tasks, (uint64_t)tid);
	if (task && task->thread.pid == pid) {
		task->seen_at_ns = machine->now_ns;
		return task;
	}
	struct task_status status = {0};
	bool is_there = machine->reads_proc && (procfs_read_task(pid, tid, &status) ||
						procfs_read_task(pid, pid, &status));
	const struct task *leader = u64_map_pointer(&machine->tasks, (uint64_t)pid);
	struct process *process = u64_map_pointer(&machine->processes, (uint64_t)pid);
	if (!process) {
		process = process_add(machine, pid);
		if (is_there && !status.is_kernel_thread)
			process_read_maps(machine, process);
		if (is_there && status.has_not_execed)
			process->forked_from = status.parent_pid;
	}
	bool has_leader = leader && leader->thread.pid == pid;
	task = task_add(machine, process, tid,
			is_there     ? status.name
			: has_leader ? leader->name
				     : UNKNOWN_NAME);
	task->thread.is_kernel_thread = status.is_kernel_thread;
	return task;
}

/* In place of the hold that the store gave it with. */
static struct object *hold_as_mapped(struct object *object)
{
	object_hold(object, HOLD_FILE);
	object_release(object, HOLD_IDENTITY);
	return object;
}

static struct object *process_jit(struct machine *machine, struct process *process)
{
	if (process->jit)
		return process->jit;
	process->jit = hold_as_mapped(
		object_store_add_jit(machine->store, process->pid, machine->is_live));
	if (process->parent_jit)
		object_inherit_jit_map(process->jit, process->parent_jit, process->forked_ns);
	/* A file that was mapped before the fork is the parent's. */
	vector_for_each (region, &process->space.regions)
		if (!process->parent_jit && path_is_jit_dump(region->origin->path))
			object_add_jit_dump(process->jit, region->origin->path);
	return process->jit;
}

/* Most children call exec at once, so theirs is made only when it is needed. */
static void process_inherit_jit_map(struct machine *machine, struct process *child,
				    struct process *parent, uint64_t forked_ns)
{
	child->forked_ns = forked_ns;
	if (parent->space.has_had_anonymous_code && !child->parent_jit)
		child->parent_jit = object_hold(process_jit(machine, parent), HOLD_FILE);
}

static void process_inherit(struct machine *machine, struct process *child, struct process *parent)
{
	process_inherit_jit_map(machine, child, parent, machine->now_ns);
	child->losses_seen = parent->losses_seen;
	if (machine->inherited_mappings >= MAX_INHERITED_MAPPINGS)
		return;
	address_space_copy(&child->space, &parent->space);
	child->inherited_mappings = child->space.regions.count;
	machine->inherited_mappings += child->inherited_mappings;
}

static void apply_fork(struct machine *machine, const struct record *record)
{
	/* Its own name and mappings follow, and its parent's are none of its business. */
	if (record->fork.happened_earlier)
		return;
	if (record->fork.parent_pid <= 0 || record->fork.parent_tid <= 0) {
		task_remove(machine, record->tid);
		return;
	}
	const struct task *parent =
		task_get(machine, record->fork.parent_pid, record->fork.parent_tid);
	bool is_kernel_thread = parent->thread.is_kernel_thread;
	struct process *process = parent->thread.process;
	if (record->pid != record->fork.parent_pid) {
		process = process_add(machine, record->pid);
		process_inherit(machine, process, parent->thread.process);
	}
	task_add(machine, process, record->tid, parent->name)->thread.is_kernel_thread =
		is_kernel_thread;
}

static void apply_comm(struct machine *machine, const struct record *record)
{
	if (record->comm.is_exec)
		task_add(machine, process_add(machine, record->pid), record->tid, record->comm.name)
			->may_be_in_exec = true;
	else
		task_rename(task_get(machine, record->pid, record->tid), record->comm.name);
}

static void apply_exit(struct machine *machine, const struct record *record)
{
	struct task *task = u64_map_pointer(&machine->tasks, (uint64_t)record->tid);
	if (task) {
		task_end(task);
		task->seen_at_ns = machine->now_ns;
	}
}

static bool task_is_gone(struct machine *machine, struct task *task)
{
	uint64_t unseen_ms = (machine->now_ns - task->seen_at_ns) / NS_PER_MS;
	if (task->has_exited)
		return unseen_ms >= EXIT_GRACE_MS;
	/* Its exit record can have been lost, or have come before it was first heard of. */
	if (!machine->reads_proc || unseen_ms < UNSEEN_CHECK_MS)
		return false;
	task->seen_at_ns = machine->now_ns;
	if (!procfs_has_task(task->thread.pid, task->thread.tid))
		task_end(task);
	return false;
}

static void sweep_tasks(struct machine *machine)
{
	for (size_t i = machine->tasks.count; i-- > 0;) {
		struct task *task = machine->tasks.items[i].pointer;
		if (task_is_gone(machine, task))
			task_remove(machine, task->thread.tid);
	}
	machine->swept_ns = machine->now_ns;
	machine->sweep_at_count =
		machine->tasks.count + machine->tasks.count / 4 + MIN_TASKS_TO_SWEEP;
}

void machine_advance(struct machine *machine, uint64_t time_ns)
{
	machine->now_ns = MAX(machine->now_ns, time_ns);
	if (machine->tasks.count >= machine->sweep_at_count ||
	    machine->now_ns - machine->swept_ns >= SWEEP_INTERVAL_MS * NS_PER_MS)
		sweep_tasks(machine);
}

static void apply_mapping(struct machine *machine, const struct record *record)
{
	struct process *process = task_get(machine, record->pid, record->tid)->thread.process;
	address_space_map(&process->space, record);
	if (path_is_jit_dump(record->mmap.path))
		object_add_jit_dump(process_jit(machine, process), record->mmap.path);
}

void machine_apply(struct machine *machine, const struct record *record)
{
	machine_advance(machine, record->time_ns);
	if (record->type == RECORD_LOST)
		machine->losses++;
	if (record->type == RECORD_CGROUP)
		cgroups_add(&machine->cgroups, record->cgroup.id, record->cgroup.path);
	/* All tasks outside our PID namespace have the number 0. */
	if (record->pid <= 0 || record->tid <= 0)
		return;

	if (record->type == RECORD_MMAP && !record->mmap.in_kernel)
		apply_mapping(machine, record);
	else if (record->type == RECORD_COMM)
		apply_comm(machine, record);
	else if (record->type == RECORD_FORK)
		apply_fork(machine, record);
	else if (record->type == RECORD_EXIT)
		apply_exit(machine, record);
	else if (record->type == RECORD_RUNNING)
		task_get(machine, record->pid, record->tid);
}

/* An address in no mapping, after records were lost: one of them may have been an mmap. */
static void make_up_for_losses(struct machine *machine, struct task *task)
{
	struct process *process = task->thread.process;
	process->missed_address = false;
	struct task_status status;
	if (!machine->reads_proc || process->losses_seen == machine->losses ||
	    machine->now_ns - process->reread_at_ns < REREAD_INTERVAL_MS * NS_PER_MS)
		return;
	process->reread_at_ns = machine->now_ns;
	process_read_maps(machine, process);
	if (procfs_read_task(task->thread.pid, task->thread.tid, &status))
		task_rename(task, status.name);
}

static bool has_user_side(const struct sample *sample)
{
	return !sample->in_kernel || sample->register_mask || sample->user_chain.count;
}

static const struct thread *unnumbered_thread(struct machine *machine, const struct record *record)
{
	if (record->pid == 0 && !has_user_side(&record->sample))
		return &machine->idle;
	/* A task has no number either once its parent has collected it. */
	machine->unnumbered.pid = machine->unnumbered.tid = record->pid == 0 ? 0 : -1;
	machine->unnumbered.name = record->pid == 0 ? "[other namespace]" : "[exited]";
	return &machine->unnumbered;
}

const struct thread *machine_thread(struct machine *machine, const struct record *sample)
{
	if (sample->pid <= 0)
		return unnumbered_thread(machine, sample);
	machine->now_ns = MAX(machine->now_ns, sample->time_ns);
	struct task *task =
		task_get(machine, sample->pid, sample->tid > 0 ? sample->tid : sample->pid);
	if (task->thread.process->missed_address)
		make_up_for_losses(machine, task);
	/* A recording does not say which they are. */
	if (!machine->is_live)
		task->thread.is_kernel_thread = !task->thread.process->space.regions.count &&
						!has_user_side(&sample->sample);
	if (!task->thread.name)
		task->thread.name = machine->names.total_bytes < MAX_NAME_POOL_BYTES
					    ? string_pool_intern(&machine->names, task->name)
					    : UNKNOWN_NAME;

	/*
	 * Until exec returns, the registers are the old program's, and could point into the new
	 * one's code. Their stack pointer then leads nowhere, so nothing is copied.
	 */
	task->may_be_in_exec &= sample->sample.in_kernel && sample->sample.stack_unreadable;
	if (!task->may_be_in_exec)
		return &task->thread;
	machine->in_exec = task->thread;
	machine->in_exec.process = &machine->no_process;
	return &machine->in_exec;
}

struct process *machine_process(struct machine *machine, pid_t pid)
{
	return u64_map_pointer(&machine->processes, (uint64_t)pid);
}

const char *machine_cgroup(struct machine *machine, const struct record *sample)
{
	const char *path = cgroups_find(&machine->cgroups, sample, false);
	if (path || !machine->reads_proc || sample->pid <= 0 || sample->tid <= 0)
		return path;
	struct task *task = task_get(machine, sample->pid, sample->tid);
	if (task->failed_cgroup_id == sample->sample.cgroup_id)
		return NULL;
	path = cgroups_find(&machine->cgroups, sample, true);
	if (!path)
		task->failed_cgroup_id = sample->sample.cgroup_id;
	return path;
}

/* With a HOLD_IDENTITY. */
static struct object *jit_object_of(struct machine *machine, struct process *process)
{
	pid_t parent = process->forked_from;
	process->forked_from = 0;
	if (parent > 0)
		process_inherit_jit_map(machine, process,
					task_get(machine, parent, parent)->thread.process,
					UINT64_MAX);
	return object_hold(process_jit(machine, process), HOLD_IDENTITY);
}

/* With a HOLD_IDENTITY. */
static struct object *open_object(struct machine *machine, struct process *process,
				  const struct mapping_origin *origin)
{
	pid_t live_pid = machine->reads_proc ? process->pid : 0;
	if (mapping_origin_is_anonymous(origin))
		return jit_object_of(machine, process);
	if (strcmp(origin->path, "[vdso]") == 0) {
		/* A 64-bit program has it near its stack. */
		const struct arch *arch = machine->arch;
		if (arch && arch->compat && origin->start <= UINT32_MAX)
			arch = arch->compat;
		return object_store_get_vdso(machine->store, arch, live_pid, &origin->build_id);
	}
	struct mapped_file file = {
		.path = origin->path,
		.build_id = origin->build_id,
		.device = origin->device,
		.inode = origin->inode,
		.pid = live_pid,
		.start = origin->start,
		.end = origin->end,
		.recorded_at_ns = origin->recorded_at_ns,
		/* A live file can be reached through its process, and then needs no such check. */
		.inode_generation = machine->is_live ? 0 : origin->inode_generation,
	};
	struct object *object = object_store_get_mapped(machine->store, &file);
	/* A file in memory may be a library, but .NET and others map one twice to write code. */
	bool is_generated = string_starts_with(origin->path, "/memfd:") &&
			    !object_identity(object)->arch && !origin->build_id.size;
	if (!is_generated)
		return object;
	object_release(object, HOLD_IDENTITY);
	return jit_object_of(machine, process);
}

static bool find_copied_code(struct machine *machine, struct process *process,
			     struct region *region)
{
	for (size_t i = 0; i < ARRAY_COUNT(region->origin->neighbors); i++) {
		const struct mapping_origin *neighbor = region->origin->neighbors[i];
		if (!neighbor)
			continue;
		struct object *object = hold_as_mapped(open_object(machine, process, neighbor));
		if (copied_code_find_bias(region->origin, neighbor, object,
					  machine->reads_proc ? process->pid : 0,
					  &region->mapping.bias)) {
			region->mapping.object = object;
			return true;
		}
		object_release(object, HOLD_FILE);
	}
	return false;
}

const struct mapping *machine_find_mapping(struct machine *machine, struct process *process,
					   uint64_t runtime_address)
{
	struct region *region = address_space_find(&process->space, runtime_address);
	if (!region) {
		process->missed_address = true;
		return NULL;
	}
	if (!region->mapping.object && !find_copied_code(machine, process, region)) {
		const struct mapping_origin *origin = region->origin;
		region->mapping.object = hold_as_mapped(open_object(machine, process, origin));
		/* Offset 0 stands for the ELF header, though lld may put code in the same page. */
		uint64_t offset = MAX(runtime_address - origin->start + origin->file_offset, 1),
			 address;
		if (!object_address_of_offset(region->mapping.object, offset, &address))
			address = offset;
		region->mapping.bias = origin->start - origin->file_offset + offset - address;
	}
	return &region->mapping;
}

bool machine_runtime_address(const struct process *process, const struct object *object,
			     uint64_t address, uint64_t *runtime_address)
{
	vector_for_each (region, &process->space.regions) {
		const struct mapping *mapping = &region->mapping;
		*runtime_address = address + mapping->bias;
		if (mapping->object == object && *runtime_address >= mapping->start &&
		    *runtime_address < mapping->end)
			return true;
	}
	return false;
}

const char *process_mapped_path(const struct process *process, size_t index, uint64_t *start)
{
	if (index >= process->space.regions.count)
		return NULL;
	*start = process->space.regions.items[index].mapping.start;
	return process->space.regions.items[index].origin->path;
}

bool process_has_generated_code(const struct process *process)
{
	return process->space.has_had_anonymous_code;
}
