/*
 * Unwinds samples that are taken while the kernel serves one of our uprobes. The program counter
 * is then not where the program is: it stands one byte past the breakpoint, or in the page where
 * the kernel runs a copy of the probed instruction. On the profile's thread.
 */
#pragma once

#include "machine/kernel_map.h"
#include "unwind/unwinder.h"

struct probed_instruction {
	struct object *object;
	uint64_t address;
	uint8_t size;
	bool falls_through;
};

typedef VECTOR(struct probed_instruction) probed_instruction_list;

struct probed_stacks {
	struct unwinder *unwinder;
	struct machine *machine;
	struct kernel_map *kernel_map;
	const struct arch *arch; /* the kernel's */
	probed_instruction_list instructions;
	VECTOR(struct code_location) frames;
	VECTOR(uint32_t) labels;
};

/* Like unwinder_unwind, and with no instructions just that. */
struct user_stack probed_stacks_unwind(struct probed_stacks *stacks, struct process *process,
				       const struct record *record);
void probed_stacks_deinit(struct probed_stacks *stacks);
