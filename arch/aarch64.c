/* The aarch64 descriptor. */
#include <elf.h>

#include "arch/arch.h"

static const struct arch_register registers[] = {
	{"x0", 0},   {"x1", 1},	  {"x2", 2},   {"x3", 3},   {"x4", 4},	 {"x5", 5},   {"x6", 6},
	{"x7", 7},   {"x8", 8},	  {"x9", 9},   {"x10", 10}, {"x11", 11}, {"x12", 12}, {"x13", 13},
	{"x14", 14}, {"x15", 15}, {"x16", 16}, {"x17", 17}, {"x18", 18}, {"x19", 19}, {"x20", 20},
	{"x21", 21}, {"x22", 22}, {"x23", 23}, {"x24", 24}, {"x25", 25}, {"x26", 26}, {"x27", 27},
	{"x28", 28}, {"x29", 29}, {"x30", 30}, {"sp", 31},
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
	.register_count = sizeof(registers) / sizeof(registers[0]),
	.stack_pointer = 31,
	.frame_pointer = 29,
	.callee_saved = 0x7ff80000, /* x19 to x29, and x30, which a leaf keeps */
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
	.decode_plt_stub = aarch64_decode_plt_stub,
};
