/* What an aarch64 instruction does to the flow of control, and to sp, x29 and x30. */
#include "arch/instruction.h"

enum { BYTES = 4, SP_OR_ZERO = 31 };

static uint32_t field(uint32_t word, unsigned low, unsigned bits)
{
	return word >> low & ((1U << bits) - 1);
}

static int32_t signed_field(uint32_t word, unsigned low, unsigned bits)
{
	int32_t sign = 1 << (bits - 1);
	return ((int32_t)field(word, low, bits) ^ sign) - sign;
}

/* The register whose number starts at a bit, where 31 means zero. */
static enum tracked_register data_register(uint32_t word, unsigned low)
{
	uint32_t number = field(word, low, 5);
	return number == 29 ? TRACKED_FP : number == 30 ? TRACKED_LINK : UNTRACKED;
}

static enum tracked_register address_register(uint32_t word, unsigned low)
{
	return field(word, low, 5) == SP_OR_ZERO ? TRACKED_SP : data_register(word, low);
}

static void go_to_target(struct arch_instruction *instruction, enum arch_flow flow,
			 uint64_t address, int32_t words)
{
	instruction->flow = flow;
	instruction->has_target = true;
	instruction->target = address + (uint64_t)words * BYTES;
}

static void decode_branch_or_system(uint32_t word, uint64_t address,
				    struct arch_instruction *instruction)
{
	if ((word & 0x7c000000) == 0x14000000) /* b, bl */
		go_to_target(instruction, word >> 31 ? ARCH_FLOW_CALL : ARCH_FLOW_JUMP, address,
			     signed_field(word, 0, 26));
	else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* cbz */
		go_to_target(instruction, ARCH_FLOW_BRANCH, address, signed_field(word, 5, 19));
	else if ((word & 0x7e000000) == 0x36000000) /* tbz */
		go_to_target(instruction, ARCH_FLOW_BRANCH, address, signed_field(word, 5, 14));
	else if (word == 0xd65f03c0 || (word | 0x400) == 0xd65f0fff) /* ret, retaa, retab */
		instruction->flow = ARCH_FLOW_RETURN;
	else if ((word & 0xfe000000) == 0xd6000000) /* br and blr, with or without a key */
		instruction->flow = field(word, 21, 3) == 1 ? ARCH_FLOW_CALL : ARCH_FLOW_JUMP;
	else if ((word & 0xffe0001f) == 0xd4200000) /* brk */
		instruction->flow = ARCH_FLOW_TRAP;
	instruction->is_system_call = word == 0xd4000001;
	instruction->is_padding = word == 0xd503201f;
	/* paciasp, pacibsp and bti c */
	instruction->starts_function = (word | 0x40) == 0xd503237f || word == 0xd503245f;
}

/* A load or store of one register or two, which may move the base before or after. */
struct transfer {
	int32_t offset;
	bool is_pair, is_load, of_integers, of_words, moves_base, moves_base_after;
};

static void add_transfer(uint32_t word, struct transfer transfer,
			 struct arch_instruction *instruction)
{
	enum tracked_register base = address_register(word, 5);
	int32_t at = transfer.moves_base_after ? 0 : transfer.offset;
	for (int i = 0; transfer.of_integers && i <= transfer.is_pair; i++) {
		enum tracked_register value = data_register(word, i ? 10 : 0);
		if (transfer.of_words)
			instruction_add_move(
				instruction,
				(struct register_move){transfer.is_load ? MOVE_LOAD : MOVE_STORE,
						       value, base, at + 8 * i});
		else if (transfer.is_load)
			instruction_clobber(instruction, value);
	}
	if (transfer.moves_base)
		instruction_add_move(instruction,
				     (struct register_move){MOVE_ADD, base, base, transfer.offset});
}

static void decode_load_or_store(uint32_t word, struct arch_instruction *instruction)
{
	uint32_t size = word >> 30;
	struct transfer transfer = {.of_integers = !field(word, 26, 1)};
	if ((word & 0x3a000000) == 0x28000000) {
		transfer.is_pair = true;
		transfer.is_load = field(word, 22, 1);
		transfer.of_words = size == 2;
		transfer.offset =
			signed_field(word, 15, 7) * (4 << (transfer.of_integers ? size / 2 : size));
		transfer.moves_base = field(word, 23, 1);
		transfer.moves_base_after = field(word, 23, 2) == 1;
	} else if ((word & 0x3b000000) == 0x39000000 || (word & 0x3b200000) == 0x38000000) {
		bool is_scaled = field(word, 24, 1);
		transfer.is_load = field(word, 22, 2);
		transfer.of_words = size == 3 && !field(word, 23, 1);
		transfer.offset = is_scaled ? (int32_t)(field(word, 10, 12) << size)
					    : signed_field(word, 12, 9);
		transfer.moves_base = !is_scaled && field(word, 10, 1);
		transfer.moves_base_after = !is_scaled && field(word, 10, 2) == 1;
	} else {
		return;
	}
	add_transfer(word, transfer, instruction);
	/* stp x29, x30, [sp, -N]! */
	instruction->starts_function = (word & 0xffe07fff) == 0xa9a07bfd;
}

static void decode_arithmetic(uint32_t word, struct arch_instruction *instruction)
{
	if ((word & 0xbf800000) == 0x91000000) { /* add and sub of an immediate, and mov with sp */
		int32_t amount = (int32_t)(field(word, 10, 12) << 12 * field(word, 22, 1));
		instruction_add_move(instruction,
				     (struct register_move){MOVE_ADD, address_register(word, 0),
							    address_register(word, 5),
							    field(word, 30, 1) ? -amount : amount});
		return;
	}
	/* Of the rest, only add and sub of an extended register, and `and`, write to sp. */
	bool may_write_sp = (word & 0x3fe00000) == 0x0b200000 || (word & 0x7f800000) == 0x12000000;
	instruction_clobber(instruction,
			    may_write_sp ? address_register(word, 0) : data_register(word, 0));
}

bool aarch64_decode_instruction(const uint8_t *code, size_t length, uint64_t address,
				struct arch_instruction *instruction)
{
	if (length < BYTES)
		return false;
	uint32_t word = arch_little_endian_word(code);
	*instruction = (struct arch_instruction){.bytes = BYTES};
	if (word >> 16 == 0) /* udf */
		instruction->flow = ARCH_FLOW_TRAP;
	else if ((word & 0x1c000000) == 0x14000000)
		decode_branch_or_system(word, address, instruction);
	else if ((word & 0x0a000000) == 0x08000000)
		decode_load_or_store(word, instruction);
	else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
		decode_arithmetic(word, instruction);
	/* mov x8, 93; svc 0 */
	instruction->starts_thread_exit = word == 0xd2800ba8 && length >= 2 * (size_t)BYTES &&
					  arch_little_endian_word(code + BYTES) == 0xd4000001;
	return true;
}
