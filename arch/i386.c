/* The i386 descriptor. */
#include <elf.h>

#include "arch/instruction.h"
#include "arch/x86.h"

static const struct arch_register registers[] = {
	{"ax", 0}, {"cx", 2}, {"dx", 3}, {"bx", 1}, {"sp", 7}, {"bp", 6}, {"si", 4}, {"di", 5},
};

/* pop %eax; mov $__NR_sigreturn, %eax; int $0x80. A struct sigcontext follows the signal number. */
static const uint8_t sigreturn[] = {0x58, 0xb8, 0x77, 0x00, 0x00, 0x00, 0xcd, 0x80};
static const uint16_t sigframe_offsets[] = {48, 44, 40, 36, 32, 28, 24, 20};

/* mov $__NR_rt_sigreturn, %eax; int $0x80. The sigcontext is 160 bytes up, inside a ucontext. */
static const uint8_t rt_sigreturn[] = {0xb8, 0xad, 0x00, 0x00, 0x00, 0xcd, 0x80};
static const uint16_t rt_sigframe_offsets[] = {204, 200, 196, 192, 188, 184, 180, 176};

static const struct arch_signal_trampoline trampolines[] = {
	{sigreturn, sizeof(sigreturn), 60, sigframe_offsets, 8, 720},
	{rt_sigreturn, sizeof(rt_sigreturn), 216, rt_sigframe_offsets, 8, 256},
};

static size_t i386_decode_plt_stub(const uint8_t *code, size_t length,
				   __attribute__((unused)) uint64_t address, uint64_t got,
				   uint64_t *slot)
{
	enum { ABSOLUTE = 0x25, FROM_BX = 0xa3 };
	uint8_t modrm = 0;
	int32_t displacement = 0;
	size_t bytes = x86_find_plt_jump(code, length, &modrm, &displacement);
	*slot = (uint32_t)((modrm == FROM_BX ? got : 0) + displacement);
	return modrm == ABSOLUTE || modrm == FROM_BX ? bytes : 0;
}

/* __kernel_vsyscall pushes cx, dx and bp, and is reached by call *%gs:0x10. */
static const struct arch_system_call_gate gate = {{0x65, 0xff, 0x15, 0x10, 0x00, 0x00, 0x00}, 2};

static const struct arch_convention calls = {
	.continues_on_stack = true,
	.stack_offset = 4,
};

/* ax, dx, cx: the kernel is built with -mregparm=3. */
static const struct arch_convention kernel_calls = {
	.registers = {0, 2, 1},
	.register_count = 3,
	.continues_on_stack = true,
	.stack_offset = 4,
};

const struct arch arch_i386 = {
	.name = "i386",
	.elf_machine = EM_386,
	.word_bytes = 4,
	.registers = registers,
	.register_count = sizeof(registers) / sizeof(registers[0]),
	.stack_pointer = 4,
	.frame_pointer = 5,
	.result_register = 0,
	.goroutine_register = ARCH_NO_REGISTER,
	.perf_pc = 8,
	.pc_probe_name = "ip",
	.calls = &calls,
	.kernel_calls = &kernel_calls,
	.go_calls = &calls,
	.perf_link_register = ARCH_NO_REGISTER,
	.has_frame_records = true,
	.ends_with_call = x86_ends_with_call,
	.decode_instruction = i386_decode_instruction,
	.decode_plt_stub = i386_decode_plt_stub,
	.frameless_depth = x86_frameless_depth,
	.uprobe_slot_bytes = 128,
	.system_call_gate = &gate,
	.signal_trampolines = trampolines,
	.signal_trampoline_count = sizeof(trampolines) / sizeof(trampolines[0]),
};
