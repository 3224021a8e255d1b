/* What gate.c and its BPF program agree on. */
#pragma once

#include <linux/types.h>

enum gate_source { GATE_HOLDS_ALL, GATE_REGISTER, GATE_USER_MEMORY, GATE_KERNEL_MEMORY };

/* A hit goes through if `(value - low) <= span`, without a sign, equals `wants_inside`. */
struct gate_rule {
	__u64 low, span;
	__s64 load_offset;     /* from the register's value, unless the value is that itself */
	__u32 register_offset; /* in struct pt_regs */
	__u8 source, bytes, is_signed, wants_inside;
};
