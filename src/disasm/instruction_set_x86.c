/* Lengths, kinds and targets of x86 instructions. */
#include "base/cursor.h"
#include "base/text.h"
#include "disasm/instruction_set.h"

enum {
	PREFIX_LOCK = 0xf0,
	PREFIX_ADDRESS_SIZE = 0x67,
	ESCAPE = 0x0f,
	VEX_2 = 0xc5,
	VEX_3 = 0xc4,
	EVEX = 0x62,
};

enum opcode_map { MAP_0F = 1, MAP_0F38, MAP_0F3A, MAP_HALF_FLOAT_5 = 5, MAP_HALF_FLOAT_6 };

struct x86_prefixes x86_read_prefixes(const uint8_t *bytes, size_t size, bool is_64_bit)
{
	static const uint8_t segments[] = {0x26, 0x2e, 0x36, 0x3e};
	static const uint8_t others[] = {0xf0, 0xf2, 0xf3, 0x64, 0x65, 0x66, 0x67};
	struct x86_prefixes prefixes = {0};
	for (; prefixes.count < size; prefixes.count++) {
		uint8_t byte = bytes[prefixes.count];
		bool is_rex = is_64_bit && (byte & 0xf0) == 0x40;
		bool is_segment = memchr(segments, byte, sizeof(segments));
		if (!is_rex && !is_segment && !memchr(others, byte, sizeof(others)))
			break;
		prefixes.segment |= is_segment;
		prefixes.lock |= byte == PREFIX_LOCK;
		prefixes.address_size |= byte == PREFIX_ADDRESS_SIZE;
	}
	return prefixes;
}

static void skip_modrm_operand(struct cursor *cursor)
{
	uint8_t modrm = cursor_u8(cursor);
	unsigned mode = modrm >> 6, base = modrm & 7;
	if (mode == 3)
		return;
	if (base == 4)
		base = cursor_u8(cursor) & 7;
	if (mode == 1)
		cursor_bytes(cursor, 1);
	else if (mode == 2 || base == 5)
		cursor_bytes(cursor, 4);
}

/* Steps over the operands of an opcode in a map where nearly all have a ModRM byte. */
static void skip_operands(struct cursor *cursor, unsigned map, uint8_t opcode)
{
	static const uint8_t with_immediate[] = {0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6};
	const uint8_t vzeroupper = 0x77;
	if (map == MAP_0F && opcode == vzeroupper)
		return;
	skip_modrm_operand(cursor);
	if (map == MAP_0F3A ||
	    (map == MAP_0F && memchr(with_immediate, opcode, sizeof(with_immediate))))
		cursor_bytes(cursor, 1);
}

/* Reads a VEX or EVEX prefix after its first byte. Gives its map, or 0 for an unknown one. */
static unsigned read_vector_prefix(struct cursor *cursor, uint8_t first, bool is_64_bit)
{
	uint8_t second = cursor_u8(cursor);
	if (!is_64_bit && second < 0xc0)
		return 0; /* les, lds or bound */
	if (first == VEX_2)
		return MAP_0F;
	unsigned map = second & (first == EVEX ? 0x07 : 0x1f);
	cursor_bytes(cursor, first == EVEX ? 2 : 1);
	bool is_half_float = first == EVEX && (map == MAP_HALF_FLOAT_5 || map == MAP_HALF_FLOAT_6);
	return map <= MAP_0F3A || is_half_float ? map : 0;
}

/* Covers the regular encodings, which are where newer processors add instructions. */
static size_t measure(const uint8_t *bytes, size_t size, bool is_64_bit)
{
	static const uint8_t growing_groups[] = {0x01, 0x1c, 0x1e, 0xae, 0xc7};
	size = MIN(size, INSTRUCTION_MAX_BYTES);
	struct x86_prefixes prefixes = x86_read_prefixes(bytes, size, is_64_bit);
	if (prefixes.address_size && !is_64_bit)
		return 0; /* 16-bit addressing has another ModRM layout */

	struct cursor cursor = cursor_at(cursor_over(bytes, size), prefixes.count);
	uint8_t first = cursor_u8(&cursor);
	if (first == VEX_2 || first == VEX_3 || first == EVEX) {
		unsigned map = read_vector_prefix(&cursor, first, is_64_bit);
		if (!map)
			return 0;
		skip_operands(&cursor, map, cursor_u8(&cursor));
	} else if (first == ESCAPE) {
		uint8_t second = cursor_u8(&cursor);
		if (second == 0x38 || second == 0x3a)
			skip_operands(&cursor, second == 0x38 ? MAP_0F38 : MAP_0F3A,
				      cursor_u8(&cursor));
		else if (second == 0xb9 || /* ud1, whose operand capstone leaves out */
			 memchr(growing_groups, second, sizeof(growing_groups)))
			skip_modrm_operand(&cursor);
		else
			return 0;
	} else {
		return 0;
	}
	return cursor.failed ? 0 : size - cursor.left;
}

/* The displacement fills the instruction from `offset` on. */
static void set_relative(struct instruction *instruction, enum instruction_kind kind, size_t offset,
			 bool is_conditional)
{
	instruction->kind = kind;
	instruction->is_conditional = is_conditional;
	if (offset >= instruction->size || instruction->size - offset > 4)
		return;
	uint64_t displacement = 0;
	for (size_t i = instruction->size; i-- > offset;)
		displacement = displacement << 8 | instruction->bytes[i];
	instruction->target = instruction->address + instruction->size +
			      sign_extend(displacement, 8 * (instruction->size - offset));
	instruction->has_target = true;
}

static void find_reference(struct instruction *instruction)
{
	const char *number = strstr(instruction->operands, "(%rip)");
	if (!number)
		return;
	while (number > instruction->operands && strchr("0123456789abcdefx-", number[-1]))
		number--;
	instruction->reference =
		instruction->address + instruction->size + (uint64_t)strtoll(number, NULL, 0);
}

static void classify(struct instruction *instruction, bool is_64_bit)
{
	struct x86_prefixes prefixes =
		x86_read_prefixes(instruction->bytes, instruction->size, is_64_bit);
	struct cursor cursor =
		cursor_at(cursor_over(instruction->bytes, instruction->size), prefixes.count);
	uint8_t opcode = cursor_u8(&cursor), next = cursor_u8(&cursor);
	unsigned extension = next >> 3 & 7;
	size_t operand = prefixes.count + 1;

	instruction->is_locked = prefixes.lock;
	if (opcode == 0xe8)
		set_relative(instruction, INSTRUCTION_CALL, operand, false);
	else if (opcode == 0xe9 || opcode == 0xeb)
		set_relative(instruction, INSTRUCTION_JUMP, operand, false);
	else if ((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0)
		set_relative(instruction, INSTRUCTION_JUMP, operand, true);
	else if (opcode == ESCAPE && (next & 0xf0) == 0x80)
		set_relative(instruction, INSTRUCTION_JUMP, operand + 1, true);
	else if (opcode == 0xff && (extension == 2 || extension == 3))
		instruction->kind = INSTRUCTION_CALL;
	else if (opcode == 0xff && (extension == 4 || extension == 5))
		instruction->kind = INSTRUCTION_JUMP;
	else if (opcode == 0xc3 || opcode == 0xc2)
		instruction->kind = INSTRUCTION_RETURN;
	else if (opcode == 0xcc || opcode == 0xf4 || opcode == 0xf1 ||
		 (opcode == ESCAPE && (next == 0x0b || next == 0xb9 || next == 0xff)))
		instruction->kind = INSTRUCTION_TRAP;
	else if (string_starts_with(instruction->mnemonic, "nop"))
		instruction->kind = INSTRUCTION_NOP;

	if (is_64_bit)
		find_reference(instruction);
	else
		instruction->target &= UINT32_MAX;
}

static size_t measure_64(const uint8_t *bytes, size_t size, UNUSED bool big_endian)
{
	return measure(bytes, size, true);
}

static size_t measure_32(const uint8_t *bytes, size_t size, UNUSED bool big_endian)
{
	return measure(bytes, size, false);
}

static void classify_64(struct instruction *instruction, UNUSED bool big_endian)
{
	classify(instruction, true);
}

static void classify_32(struct instruction *instruction, UNUSED bool big_endian)
{
	classify(instruction, false);
}

const struct instruction_set instruction_set_x86_64 = {
	.arch = &arch_x86_64,
	.capstone_arch = CS_ARCH_X86,
	.capstone_mode = CS_MODE_64,
	.unit_bytes = 1,
	.measure = measure_64,
	.classify = classify_64,
};

const struct instruction_set instruction_set_i386 = {
	.arch = &arch_i386,
	.capstone_arch = CS_ARCH_X86,
	.capstone_mode = CS_MODE_32,
	.unit_bytes = 1,
	.measure = measure_32,
	.classify = classify_32,
};
