/* Stops a probe's hit before the kernel fetches its values and makes a record of it. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "tracing/gate_rule.h"

/* The kernel offers bpf_probe_read_kernel to no other. */
char LICENSE[] SEC("license") = "GPL";

const volatile struct gate_rule rule;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} held SEC(".maps");

static __always_inline int hold(void)
{
	__u32 first = 0;
	__u64 *count = bpf_map_lookup_elem(&held, &first);
	/* A probe in user code can be preempted by another thread's. */
	if (count)
		__sync_fetch_and_add(count, 1);
	return !count;
}

SEC("kprobe")
int at_hit(const char *registers)
{
	if (rule.source == GATE_HOLDS_ALL)
		return hold();
	__u64 value = 0;
	long failed =
		bpf_probe_read_kernel(&value, sizeof(value), registers + rule.register_offset);
	const void *address = (const void *)(value + rule.load_offset);
	__u32 bytes = ((rule.bytes - 1) & 7) + 1, unused_bits = 64 - 8 * bytes;
	if (rule.source == GATE_USER_MEMORY)
		failed |= bpf_probe_read_user(&value, bytes, address);
	else if (rule.source == GATE_KERNEL_MEMORY)
		failed |= bpf_probe_read_kernel(&value, bytes, address);
	value <<= unused_bits;
	value = rule.is_signed ? (__u64)((__s64)value >> unused_bits) : value >> unused_bits;
	return failed || (value - rule.low <= rule.span) == rule.wants_inside;
}
