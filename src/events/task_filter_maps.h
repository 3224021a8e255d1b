/* What task_filter.c and its BPF program agree on. */
#pragma once

#include <linux/types.h>

struct task_filter_constants {
	/* The PID namespace that numbers the roots. Both are 0 for the initial one. */
	__u64 namespace_device, namespace_inode;
};

enum root_kind { ROOT_PROCESS, ROOT_THREAD };

/* A process or thread that was running before the filter. */
struct root_key {
	__u32 kind, number;
};
