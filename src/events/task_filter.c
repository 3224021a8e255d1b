/* Loads the filter's BPF program, and tells it the roots of the target. */
#include "events/task_filter.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/hash.h"
#include "base/memory.h"
#include "ebpf/ebpf.h"
#include "events/task_filter_maps.h"

/* PROC_PID_INIT_INO */
#define INITIAL_PID_NAMESPACE_INODE 0xeffffffcU
enum { KERNEL_MINOR_BITS = 20 };

static const uint8_t image[] = {
#include "events/task_filter.bpf.inc"
};

struct task_filter {
	struct ebpf *ebpf;
	struct task_filter_constants constants;
	struct u64_map roots; /* by kind and number */
};

static struct error *read_namespace(struct task_filter_constants *constants)
{
	const char *path = "/proc/self/ns/pid";
	struct stat namespace;
	if (stat(path, &namespace) != 0)
		return error_from_errno(errno, _("cannot open %s"), path);
	if (namespace.st_ino == INITIAL_PID_NAMESPACE_INODE)
		return NULL;
	constants->namespace_device =
		major(namespace.st_dev) << KERNEL_MINOR_BITS | minor(namespace.st_dev);
	constants->namespace_inode = namespace.st_ino;
	return NULL;
}

struct error *task_filter_create(struct task_filter **filter)
{
	CLEANUP(task_filter_destroy_at_exit)
	struct task_filter *created = xcalloc(1, sizeof(*created));
	TRY(read_namespace(&created->constants));
	TRY(ebpf_open("task_filter", image, sizeof(image), &created->ebpf));
	ebpf_set_constants(created->ebpf, &created->constants, sizeof(created->constants));
	TRY(ebpf_load(created->ebpf));
	TRY(ebpf_attach(created->ebpf, "forget_task"));
	TRY(ebpf_attach(created->ebpf, "follow_new_task"));
	*filter = TAKE(created);
	return NULL;
}

void task_filter_destroy(struct task_filter *filter)
{
	if (!filter)
		return;
	ebpf_destroy(filter->ebpf);
	u64_map_deinit(&filter->roots);
	free(filter);
}

bool task_filter_is_in_container(const struct task_filter *filter)
{
	return filter->constants.namespace_inode != 0;
}

bool task_filter_can_see(const struct task_filter *filter, pid_t pid)
{
	if (!task_filter_is_in_container(filter))
		return true;
	AUTO_FREE char *path = xasprintf("/proc/%d/ns/pid", pid);
	struct stat namespace;
	if (stat(path, &namespace) != 0)
		return errno == ENOENT;
	return namespace.st_ino == filter->constants.namespace_inode;
}

static struct error *add_root(struct task_filter *filter, struct root_key root)
{
	uint64_t key = (uint64_t)root.kind << 32 | root.number;
	if (u64_map_find(&filter->roots, key))
		return NULL;
	int errnum = ebpf_map_update(ebpf_map_fd(filter->ebpf, "roots"), &root, &(uint8_t){1});
	if (errnum)
		return error_from_errno(errnum, _("some processes are left out of the BPF filter"));
	u64_map_insert(&filter->roots, key);
	return NULL;
}

struct error *task_filter_add_process(struct task_filter *filter, pid_t pid)
{
	return add_root(filter, (struct root_key){ROOT_PROCESS, (uint32_t)pid});
}

struct error *task_filter_add_thread(struct task_filter *filter, pid_t tid)
{
	return add_root(filter, (struct root_key){ROOT_THREAD, (uint32_t)tid});
}

void task_filter_prune(struct task_filter *filter)
{
	for (size_t i = filter->roots.count; i-- > 0;) {
		uint64_t key = filter->roots.items[i].key;
		struct root_key root = {(uint32_t)(key >> 32), (uint32_t)key};
		/* Signal 0 only asks whether the number is in use, by a thread as well. */
		if (kill((pid_t)root.number, 0) == 0 || errno != ESRCH)
			continue;
		ebpf_map_delete(ebpf_map_fd(filter->ebpf, "roots"), &root);
		u64_map_remove(&filter->roots, key);
	}
}

int task_filter_program_fd(const struct task_filter *filter)
{
	return ebpf_program_fd(filter->ebpf, "filter_sample");
}

int task_filter_chain(struct task_filter *filter, int program_fd)
{
	return ebpf_map_update(ebpf_map_fd(filter->ebpf, "next_program"), &(uint32_t){0},
			       &program_fd);
}
