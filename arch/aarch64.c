/* The aarch64 descriptor. */
#include <elf.h>

#include "arch/instruction.h"

static const struct arch_register registers[] = {
	{"x0", 0},   {"x1", 1},	  {"x2", 2},   {"x3", 3},   {"x4", 4},	 {"x5", 5},   {"x6", 6},
	{"x7", 7},   {"x8", 8},	  {"x9", 9},   {"x10", 10}, {"x11", 11}, {"x12", 12}, {"x13", 13},
	{"x14", 14}, {"x15", 15}, {"x16", 16}, {"x17", 17}, {"x18", 18}, {"x19", 19}, {"x20", 20},
	{"x21", 21}, {"x22", 22}, {"x23", 23}, {"x24", 24}, {"x25", 25}, {"x26", 26}, {"x27", 27},
	{"x28", 28}, {"x29", 29}, {"x30", 30}, {"sp", 31},
};

static const uint16_t trap_offsets[] = {0,   8,	  16,  24,  32,	 40,  48,  56,	64,  72,  80,
					88,  96,  104, 112, 120, 128, 136, 144, 152, 160, 168,
					176, 184, 192, 200, 208, 216, 224, 232, 240, 248};

/* mov x8, __NR_rt_sigreturn; svc 0. The stack pointer is at a siginfo, and then a ucontext. */
static const uint8_t rt_sigreturn[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};
static const uint16_t context_offsets[] = {312, 320, 328, 336, 344, 352, 360, 368, 376, 384, 392,
					   400, 408, 416, 424, 432, 440, 448, 456, 464, 472, 480,
					   488, 496, 504, 512, 520, 528, 536, 544, 552, 560};

static const struct arch_signal_trampoline trampolines[] = {
	{rt_sigreturn, sizeof(rt_sigreturn), 568, context_offsets, 32, 0},
};

static bool aarch64_ends_with_call(const uint8_t *end, size_t length)
{
	if (length < 4)
		return false;
	/* Instructions are little-endian whatever the data is. */
	uint32_t word = arch_little_endian_word(end - 4);
	bool bl = (word & 0xfc000000) == 0x94000000;
	bool blr_with_or_without_authentication = (word & 0xfefff000) == 0xd63f0000;
	return bl || blr_with_or_without_authentication;
}

/* An optional "bti c", then "adrp x16, PAGE" and "ldr x17, [x16, OFFSET]". */
static size_t aarch64_decode_plt_stub(const uint8_t *code, size_t length, uint64_t address,
				      __attribute__((unused)) uint64_t got, uint64_t *slot)
{
	size_t at = length >= 4 && arch_little_endian_word(code) == 0xd503245f ? 4 : 0;
	if (at + 8 > length)
		return 0;
	uint32_t adrp = arch_little_endian_word(code + at),
		 ldr = arch_little_endian_word(code + at + 4);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	const uint64_t sign = 1 << 20;
	uint64_t pages = (((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3)) ^ sign) - sign;
	*slot = ((((address + at) >> 12) + pages) << 12) + (ldr >> 10 & 0xfff) * 8;
	return at + 8;
}

static const struct arch_convention calls = {
	.registers = {0, 1, 2, 3, 4, 5, 6, 7},
	.register_count = 8,
	.continues_on_stack = true,
	.structures = STRUCTURES_LARGE_BY_REFERENCE,
};

static const struct arch_convention go_calls = {
	.registers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
	.register_count = 16,
};

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.word_bytes = 8,
	.registers = registers,
	.trap_offsets = trap_offsets,
	.register_count = sizeof(registers) / sizeof(registers[0]),
	.stack_pointer = 31,
	.frame_pointer = 29,
	.result_register = 0,
	.goroutine_register = 28,
	.perf_pc = 32,
	.pc_probe_name = "pc",
	.calls = &calls,
	.kernel_calls = &calls,
	.go_calls = &go_calls,
	.perf_link_register = 30,
	.has_frame_records = true,
	.return_address_tag_bits = UINT64_C(0xffff) << 48,
	.ends_with_call = aarch64_ends_with_call,
	.decode_instruction = aarch64_decode_instruction,
	.decode_plt_stub = aarch64_decode_plt_stub,
	/* With CALL_OPS a pointer lies there. Without, the site is two nops inside the function. */
	.ftrace_site_lead_bytes = 8,
	.signal_trampolines = trampolines,
	.signal_trampoline_count = sizeof(trampolines) / sizeof(trampolines[0]),
};
