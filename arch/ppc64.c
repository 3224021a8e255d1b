/* The ppc64 descriptor, for both byte orders and both ELF ABIs. */
#include <elf.h>

#include "arch/arch.h"

static const struct arch_register registers[] = {
	{"gpr0", 0},   {"gpr1", 1},   {"gpr2", 2},   {"gpr3", 3},   {"gpr4", 4},   {"gpr5", 5},
	{"gpr6", 6},   {"gpr7", 7},   {"gpr8", 8},   {"gpr9", 9},   {"gpr10", 10}, {"gpr11", 11},
	{"gpr12", 12}, {"gpr13", 13}, {"gpr14", 14}, {"gpr15", 15}, {"gpr16", 16}, {"gpr17", 17},
	{"gpr18", 18}, {"gpr19", 19}, {"gpr20", 20}, {"gpr21", 21}, {"gpr22", 22}, {"gpr23", 23},
	{"gpr24", 24}, {"gpr25", 25}, {"gpr26", 26}, {"gpr27", 27}, {"gpr28", 28}, {"gpr29", 29},
	{"gpr30", 30}, {"gpr31", 31},
};

/* Where further arguments are differs between the two ELF ABIs. */
static const struct arch_convention calls = {
	.registers = {3, 4, 5, 6, 7, 8, 9, 10},
	.register_count = 8,
};

static const struct arch_convention go_calls = {
	.registers = {3, 4, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17},
	.register_count = 12,
};

const struct arch arch_ppc64 = {
	.name = "ppc64",
	.elf_machine = EM_PPC64,
	.word_bytes = 8,
	.registers = registers,
	.register_count = sizeof(registers) / sizeof(registers[0]),
	.stack_pointer = 1,
	.frame_pointer = 31,
	.result_register = 3,
	.goroutine_register = 30,
	.perf_pc = 32,
	.pc_probe_name = "nip",
	.calls = &calls,
	.kernel_calls = &calls,
	.go_calls = &go_calls,
	.perf_link_register = 36,
};
