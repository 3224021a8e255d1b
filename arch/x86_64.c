/* The x86_64 descriptor. */
#include <elf.h>

#include "arch/instruction.h"
#include "arch/x86.h"

static const struct arch_register registers[] = {
	{"ax", 0},   {"dx", 3},	  {"cx", 2},   {"bx", 1},   {"si", 4},	 {"di", 5},
	{"bp", 6},   {"sp", 7},	  {"r8", 16},  {"r9", 17},  {"r10", 18}, {"r11", 19},
	{"r12", 20}, {"r13", 21}, {"r14", 22}, {"r15", 23},
};

static const uint16_t trap_offsets[] = {80, 96, 88, 40, 104, 112, 32, 152,
					72, 64, 56, 48, 24,  16,  8,  0};

/* mov $__NR_rt_sigreturn, %rax; syscall. The stack pointer is at a struct ucontext. */
static const uint8_t rt_sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};
static const uint16_t ucontext_offsets[] = {144, 136, 152, 128, 112, 104, 120, 160,
					    40,	 48,  56,  64,	72,  80,  88,  96};

static const struct arch_signal_trampoline trampolines[] = {
	{rt_sigreturn, sizeof(rt_sigreturn), 168, ucontext_offsets, 16, 0},
};

static size_t x86_64_decode_plt_stub(const uint8_t *code, size_t length, uint64_t address,
				     __attribute__((unused)) uint64_t got, uint64_t *slot)
{
	enum { FROM_NEXT_INSTRUCTION = 0x25 };
	uint8_t modrm = 0;
	int32_t displacement = 0;
	size_t bytes = x86_find_plt_jump(code, length, &modrm, &displacement);
	*slot = address + bytes + displacement;
	return modrm == FROM_NEXT_INSTRUCTION ? bytes : 0;
}

/* di, si, dx, cx, r8, r9 */
static const struct arch_convention calls = {
	.registers = {5, 4, 1, 2, 8, 9},
	.register_count = 6,
	.continues_on_stack = true,
	.stack_offset = 8,
	.structures = STRUCTURES_LARGE_ON_STACK,
};

/* di, si, dx, r10, r8, r9 */
static const struct arch_convention system_calls = {
	.registers = {5, 4, 1, 10, 8, 9},
	.register_count = 6,
};

/* ax, bx, cx, di, si, r8 to r11 */
static const struct arch_convention go_calls = {
	.registers = {0, 3, 2, 5, 4, 8, 9, 10, 11},
	.register_count = 9,
};

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.word_bytes = 8,
	.compat = &arch_i386,
	.registers = registers,
	.trap_offsets = trap_offsets,
	.register_count = sizeof(registers) / sizeof(registers[0]),
	.stack_pointer = 7,
	.frame_pointer = 6,
	.result_register = 0,
	.goroutine_register = 14,
	.perf_pc = 8,
	.pc_probe_name = "ip",
	.calls = &calls,
	.kernel_calls = &calls,
	.go_calls = &go_calls,
	.system_calls = &system_calls,
	.perf_link_register = ARCH_NO_REGISTER,
	.has_frame_records = true,
	.ends_with_call = x86_ends_with_call,
	.decode_instruction = x86_64_decode_instruction,
	.decode_plt_stub = x86_64_decode_plt_stub,
	.frameless_depth = x86_frameless_depth,
	.uprobe_slot_bytes = 128,
	.signal_trampolines = trampolines,
	.signal_trampoline_count = sizeof(trampolines) / sizeof(trampolines[0]),
};
