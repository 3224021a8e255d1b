/* Lengths, kinds and targets of aarch64 and ppc64 instructions. */
#include "disasm/instruction_set.h"

enum { WORD_BYTES = 4 };

static uint32_t read_word(const uint8_t *bytes, bool big_endian)
{
	uint32_t word = 0;
	for (int i = 0; i < WORD_BYTES; i++)
		word = word << 8 | bytes[big_endian ? i : WORD_BYTES - 1 - i];
	return word;
}

static void set_branch(struct instruction *instruction, enum instruction_kind kind, uint64_t target,
		       bool is_conditional)
{
	instruction->kind = kind;
	instruction->target = target;
	instruction->has_target = true;
	instruction->is_conditional = is_conditional;
}

static size_t aarch64_measure(UNUSED const uint8_t *bytes, size_t size, UNUSED bool big_endian)
{
	return size >= WORD_BYTES ? WORD_BYTES : 0;
}

static void aarch64_classify(struct instruction *instruction, UNUSED bool big_endian)
{
	uint32_t word = read_word(instruction->bytes, false);
	uint64_t here = instruction->address;
	bool b_cond = (word & 0xff000000) == 0x54000000, cbz = (word & 0x7e000000) == 0x34000000;
	bool tbz = (word & 0x7e000000) == 0x36000000;

	if ((word & 0x7c000000) == 0x14000000)
		set_branch(instruction, word >> 31 ? INSTRUCTION_CALL : INSTRUCTION_JUMP,
			   here + sign_extend(word, 26) * WORD_BYTES, false);
	else if (b_cond || cbz || tbz)
		set_branch(instruction, INSTRUCTION_JUMP,
			   here + sign_extend(word >> 5, tbz ? 14 : 19) * WORD_BYTES, true);
	/* Each of the next three masks also takes the forms that authenticate the address. */
	else if ((word & 0xfefff000) == 0xd61f0000)
		instruction->kind = INSTRUCTION_JUMP;
	else if ((word & 0xfefff000) == 0xd63f0000)
		instruction->kind = INSTRUCTION_CALL;
	else if ((word & 0xfffff000) == 0xd65f0000)
		instruction->kind = INSTRUCTION_RETURN;
	else if ((word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0) /* brk, udf */
		instruction->kind = INSTRUCTION_TRAP;
	else if (word == 0xd503201f)
		instruction->kind = INSTRUCTION_NOP;
}

enum ppc64_opcode { PPC_PREFIX = 1, PPC_BC = 16, PPC_B = 18, PPC_BRANCH_TO_REGISTER = 19 };
enum ppc64_extended_opcode { PPC_BCLR = 16, PPC_BCCTR = 528 };

static size_t ppc64_measure(const uint8_t *bytes, size_t size, bool big_endian)
{
	if (size < WORD_BYTES)
		return 0;
	size_t length =
		read_word(bytes, big_endian) >> 26 == PPC_PREFIX ? 2 * WORD_BYTES : WORD_BYTES;
	return length <= size ? length : 0;
}

static void ppc64_classify(struct instruction *instruction, bool big_endian)
{
	uint32_t word = read_word(instruction->bytes, big_endian);
	unsigned opcode = word >> 26, extended = word >> 1 & 0x3ff;
	bool links = word & 1, is_conditional = (word >> 21 & 0x14) != 0x14;
	uint64_t base = word & 2 ? 0 : instruction->address;
	enum instruction_kind kind = links ? INSTRUCTION_CALL : INSTRUCTION_JUMP;

	if (opcode == PPC_B) {
		set_branch(instruction, kind, base + sign_extend(word & ~3U, 26), false);
	} else if (opcode == PPC_BC) {
		set_branch(instruction, kind, base + sign_extend(word & ~3U, 16), is_conditional);
	} else if (opcode == PPC_BRANCH_TO_REGISTER &&
		   (extended == PPC_BCLR || extended == PPC_BCCTR)) {
		instruction->kind = extended == PPC_BCLR && !links ? INSTRUCTION_RETURN : kind;
		instruction->is_conditional = is_conditional;
	} else if (word == 0x7fe00008 || word >> 16 == 0x0fe0) { /* trap, twui */
		instruction->kind = INSTRUCTION_TRAP;
	} else if (word == 0x60000000) {
		instruction->kind = INSTRUCTION_NOP;
	}
}

const struct instruction_set instruction_set_aarch64 = {
	.arch = &arch_aarch64,
#if CS_API_MAJOR >= 6
	.capstone_arch = CS_ARCH_AARCH64,
#else
	.capstone_arch = CS_ARCH_ARM64,
#endif
	.capstone_mode = CS_MODE_LITTLE_ENDIAN,
	.unit_bytes = WORD_BYTES,
	.measure = aarch64_measure,
	.classify = aarch64_classify,
};

const struct instruction_set instruction_set_ppc64 = {
	.arch = &arch_ppc64,
	.capstone_arch = CS_ARCH_PPC,
	.capstone_mode = CS_MODE_64,
	.follows_byte_order = true,
	.unit_bytes = WORD_BYTES,
	.measure = ppc64_measure,
	.classify = ppc64_classify,
};
