/*
 * Lets through only the samples of a target's tasks. A task that starts later is known by its
 * address, which is the same in every PID namespace and across exec. No kernel structure is read,
 * so no BTF is needed.
 */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "events/task_filter_maps.h"

enum { MAX_ROOTS = 8192, MAX_STARTED_TASKS = 32768 };

/* The kernel offers bpf_get_current_task to no other. */
char LICENSE[] SEC("license") = "GPL";

const volatile struct task_filter_constants constants = {0};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_ROOTS);
	__type(key, struct root_key);
	__type(value, __u8);
} roots SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_STARTED_TASKS);
	__type(key, __u64);
	__type(value, __u8);
} started SEC(".maps");

/* An event takes only one program, so another that wants the samples runs after this one. */
struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} next_program SEC(".maps");

static __always_inline bool current_is_target(void)
{
	__u64 task = bpf_get_current_task();
	if (bpf_map_lookup_elem(&started, &task))
		return true;
	struct bpf_pidns_info numbers = {0};
	if (!constants.namespace_inode) {
		__u64 both = bpf_get_current_pid_tgid();
		numbers = (struct bpf_pidns_info){.pid = (__u32)both, .tgid = both >> 32};
	} else if (bpf_get_ns_current_pid_tgid(constants.namespace_device,
					       constants.namespace_inode, &numbers,
					       sizeof(numbers))) {
		return false;
	}
	struct root_key process = {ROOT_PROCESS, numbers.tgid}, thread = {ROOT_THREAD, numbers.pid};
	return bpf_map_lookup_elem(&roots, &process) || bpf_map_lookup_elem(&roots, &thread);
}

SEC("perf_event")
int filter_sample(void *context)
{
	if (!current_is_target())
		return 0;
	bpf_tail_call(context, &next_program, 0);
	return 1;
}

/* Unlike sched_process_fork, this fires for io_uring's workers too. It runs in the parent. */
SEC("raw_tp/task_newtask")
int follow_new_task(struct bpf_raw_tracepoint_args *context)
{
	__u64 child = context->args[0];
	__u8 present = 1;
	if (current_is_target())
		bpf_map_update_elem(&started, &child, &present, BPF_ANY);
	else /* Should its last owner's end have been missed, the address must not stay ours. */
		bpf_map_delete_elem(&started, &child);
	return 0;
}

/* Not at its exit, since a task goes on to free its memory after that. */
SEC("raw_tp/sched_process_free")
int forget_task(struct bpf_raw_tracepoint_args *context)
{
	__u64 task = context->args[0];
	bpf_map_delete_elem(&started, &task);
	return 0;
}
