/* Copies a Python thread's frames while its sample is being taken. It drops no sample. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "python/python_walk.h"

enum { MAX_PROCESSES = 4096, MAX_KNOWN_THREADS = 8192, RING_BYTES = 4 << 20 };
enum hook { HOOK_PERF_EVENT, HOOK_TRACEPOINT, HOOK_PROBE, HOOK_COUNT };

/* The kernel offers bpf_probe_read_user to no other. */
char LICENSE[] SEC("license") = "GPL";

struct scratch {
	__u64 task;
	struct python_layout layout;
	struct python_walk walk;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_PROCESSES);
	__type(key, struct python_process_key);
	__type(value, struct python_process);
} processes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct python_namespaces);
} namespaces SEC(".maps");

/* The thread state that each thread last had. It is checked before it is used. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_KNOWN_THREADS);
	__type(key, __u32);
	__type(value, __u64);
} known_threads SEC(".maps");

/* One for each hook, as a timer can interrupt a probe. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, HOOK_COUNT);
	__type(key, __u32);
	__type(value, struct scratch);
} scratches SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_BYTES);
} stacks SEC(".maps");

static __always_inline bool python_read(__attribute__((unused)) void *reader, void *buffer,
					__u32 size, __u64 address)
{
	return bpf_probe_read_user(buffer, size, (const void *)address) == 0;
}

/* The verifier goes through a global function once, and not for each turn of a loop. */
__noinline int search_step(__u32 hook)
{
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &hook);
	return scratch && python_search_step(NULL, &scratch->layout, &scratch->walk);
}

__noinline int frame_step(__u32 hook)
{
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &hook);
	return scratch && python_frame_step(NULL, &scratch->layout, &scratch->walk);
}

__noinline int search_threads(__u32 hook)
{
#pragma nounroll
	for (int i = 0; i < PYTHON_MAX_THREADS && search_step(hook); i++)
		continue;
	return 0;
}

__noinline int copy_frames(__u32 hook)
{
#pragma nounroll
	for (int i = 0; i < 2 * PYTHON_MAX_FRAMES && frame_step(hook); i++)
		continue;
	return 0;
}

static __always_inline const struct python_process *find_process(__u64 task)
{
	__u32 first = 0;
	const struct python_namespaces *list = bpf_map_lookup_elem(&namespaces, &first);
	struct python_process_key key = {0, task >> 32};
	for (__u32 i = 0; list && i < PYTHON_MAX_NAMESPACES && list->items[i].inode; i++) {
		struct bpf_pidns_info numbers;
		if (bpf_get_ns_current_pid_tgid(list->items[i].device, list->items[i].inode,
						&numbers, sizeof(numbers)) == 0) {
			key = (struct python_process_key){i + 1, numbers.tgid};
			break;
		}
	}
	return bpf_map_lookup_elem(&processes, &key);
}

__noinline int capture(__u32 hook)
{
	__u64 task = bpf_get_current_pid_tgid();
	const struct python_process *process = find_process(task);
	if (!process)
		return 0;
	__u32 slot = (__u32)task & (MAX_KNOWN_THREADS - 1), same_hook = hook;
	__u64 *known = bpf_map_lookup_elem(&known_threads, &slot);
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &same_hook);
	struct bpf_pidns_info inner;
	if (!known || !scratch ||
	    bpf_get_ns_current_pid_tgid(process->namespace.device, process->namespace.inode, &inner,
					sizeof(inner)))
		return 0;

	struct python_walk *walk = &scratch->walk;
	scratch->task = task;
	scratch->layout = process->layout;
	walk->stack.began_ns = bpf_ktime_get_ns();
	walk->inner_tid = inner.pid;
	if (!python_enter_thread(NULL, &scratch->layout, walk, *known)) {
		python_begin_search(NULL, &scratch->layout, walk);
		search_threads(hook);
		if (!walk->frame)
			return 0;
		*known = walk->thread;
	}
	copy_frames(hook);

	walk->stack.pid = process->pid;
	walk->stack.tid = (__u32)task;
	walk->stack.inner_tid = inner.pid;
	walk->stack.cpu = bpf_get_smp_processor_id();
	walk->stack.is_whole = !walk->frame;
	walk->stack.is_of_probe = hook != HOOK_PERF_EVENT;
	walk->stack.ended_ns = bpf_ktime_get_ns();
	__u64 count = walk->stack.count;
	__asm__ volatile("" : "+r"(count)::"memory");
	/* A probe in user code can be preempted by another thread's, which took the scratch. */
	if (count <= PYTHON_MAX_FRAMES && scratch->task == task)
		bpf_ringbuf_output(&stacks, &walk->stack,
				   __builtin_offsetof(struct python_stack, frames) +
					   count * sizeof(struct python_frame),
				   BPF_RB_NO_WAKEUP);
	return 0;
}

SEC("perf_event")
int at_sample(__attribute__((unused)) void *context)
{
	capture(HOOK_PERF_EVENT);
	return 1;
}

SEC("tracepoint")
int at_tracepoint(__attribute__((unused)) void *context)
{
	capture(HOOK_TRACEPOINT);
	return 1;
}

SEC("kprobe")
int at_probe(__attribute__((unused)) void *context)
{
	capture(HOOK_PROBE);
	return 1;
}
