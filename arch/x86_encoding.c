/*
 * Finds the length and operands of any x86 instruction. capstone is not used here: it does not know
 * the newest vector instructions, which fill just the assembly that comes without unwind data.
 */
#include "arch/x86_encoding.h"

#include <string.h>

#include "arch/instruction.h"

/*
 * What follows each opcode:
 *   .  nothing     m  ModRM        b  a byte     B  ModRM and a byte     w  two bytes
 *   z  a word or a doubleword      Z  ModRM and that                     e  three bytes
 *   v  an operand of full width    a  an address     f  a far address
 *   t  ModRM and, for `test`, an immediate           p  it is a prefix   x  it is invalid
 */
static const char one_byte_forms[] = "mmmmbz..mmmmbz.x"
				     "mmmmbz..mmmmbz.."
				     "mmmmbzp.mmmmbzp."
				     "mmmmbzp.mmmmbzp."
				     "................"
				     "................"
				     "..mmppppzZbB...."
				     "bbbbbbbbbbbbbbbb"
				     "BZBBmmmmmmmmmmmm"
				     "..........f....."
				     "aaaa....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.mmBZe.w..b.."
				     "mmmmbbx.mmmmmmmm"
				     "bbbbbbbbzzfb...."
				     "p.pp..tt......mm";
static const char two_byte_forms[] = "mmmmx.....x.xm.B"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmxxxxmmmmmmmm"
				     "......x.xxxxxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmmmmmmm"
				     "zzzzzzzzzzzzzzzz"
				     "mmmmmmmmmmmmmmmm"
				     "...mBmmm...mBmmm"
				     "mmmmmmmmmmBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm";

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { ESCAPE = 0x0f, EVEX = 0x62, XOP = 0x8f, VEX3 = 0xc4, VEX2 = 0xc5 };

/* Reads from a padded copy, so that only the final length needs a check. */
struct reader {
	uint8_t code[3 * ARCH_MAX_INSTRUCTION_BYTES];
	size_t at;
	bool is_64_bit, short_operand, short_address;
	uint8_t rex;
};

static int32_t read_signed(struct reader *reader, size_t bytes)
{
	const uint8_t *start = reader->code + reader->at;
	reader->at += bytes;
	if (bytes <= 2)
		return bytes == 2 ? (int16_t)(start[0] | start[1] << 8)
		       : bytes	  ? (int8_t)*start
				  : 0;
	return (int32_t)arch_little_endian_word(start);
}

static void read_prefixes(struct reader *reader)
{
	for (; reader->at < ARCH_MAX_INSTRUCTION_BYTES; reader->at++) {
		uint8_t byte = reader->code[reader->at];
		bool is_rex = reader->is_64_bit && (byte & 0xf0) == 0x40;
		if (!is_rex && one_byte_forms[byte] != 'p')
			return;
		reader->rex = is_rex ? byte : 0;
		reader->short_operand |= byte == 0x66;
		reader->short_address |= byte == 0x67;
	}
}

/* The prefixes reuse old opcodes, with operands that those cannot have. */
static bool read_vector_prefix(struct reader *reader, struct x86_encoding *encoding)
{
	enum { FIRST_XOP_MAP = 8 };
	uint8_t first = reader->code[reader->at], second = reader->code[reader->at + 1];
	bool is_vex = (first == EVEX || first == VEX3 || first == VEX2) &&
		      (reader->is_64_bit || second >= 0xc0);
	if (!is_vex && !(first == XOP && (second & 0x1f) >= FIRST_XOP_MAP))
		return false;
	encoding->map = first == VEX2 ? 1 : second & (first == EVEX ? 0x07 : 0x1f);
	reader->at += first == VEX2 ? 2 : first == EVEX ? 4 : 3;
	return true;
}

static char read_opcode(struct reader *reader, struct x86_encoding *encoding)
{
	encoding->is_vector = read_vector_prefix(reader, encoding);
	if (!encoding->is_vector && reader->code[reader->at] == ESCAPE) {
		uint8_t next = reader->code[++reader->at];
		encoding->map = next == 0x38 ? 2 : next == 0x3a ? 3 : 1;
		reader->at += encoding->map > 1;
	}
	encoding->opcode = reader->code[reader->at++];
	switch (encoding->map) {
	case 0:
		return one_byte_forms[encoding->opcode];
	case 1:
		return two_byte_forms[encoding->opcode];
	case 3:
	case 8:
		return 'B';
	case 10:
		return 'Z';
	default:
		return 'm';
	}
}

static void read_modrm(struct reader *reader, struct x86_encoding *encoding)
{
	uint8_t modrm = reader->code[reader->at++], mode = modrm >> 6, base = modrm & 7;
	encoding->reg = (modrm >> 3 & 7) | (reader->rex & REX_R ? 8 : 0);
	encoding->has_memory = mode != 3;
	if (encoding->has_memory && reader->short_address && !reader->is_64_bit) {
		reader->at += mode == 0 && base == 6 ? 2 : mode;
		return;
	}
	bool has_index = false;
	if (encoding->has_memory && base == X86_SP) {
		uint8_t sib = reader->code[reader->at++];
		has_index = (sib >> 3 & 7) != X86_SP || (reader->rex & REX_X);
		base = sib & 7;
	}
	bool is_absolute = mode == 0 && base == X86_BP;
	encoding->displacement = read_signed(reader, mode == 1			? 1
						     : mode == 2 || is_absolute ? 4
										: 0);
	if (!is_absolute && !has_index)
		encoding->base = base | (reader->rex & REX_B ? 8 : 0);
}

static size_t immediate_bytes(const struct reader *reader, const struct x86_encoding *encoding,
			      char form)
{
	size_t operand = reader->short_operand && !(reader->rex & REX_W) ? 2 : 4;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return reader->rex & REX_W ? 8 : operand;
	case 'a':
		return (reader->is_64_bit ? 8U : 4U) >> reader->short_address;
	case 'f':
		return operand + 2;
	case 't':
		return (encoding->reg & 7) > 1 ? 0 : encoding->opcode & 1 ? operand : 1;
	default:
		return 0;
	}
}

bool x86_split(const uint8_t *code, size_t length, bool is_64_bit, struct x86_encoding *encoding)
{
	struct reader reader = {.is_64_bit = is_64_bit};
	if (length > ARCH_MAX_INSTRUCTION_BYTES)
		length = ARCH_MAX_INSTRUCTION_BYTES;
	memcpy(reader.code, code, length);
	*encoding = (struct x86_encoding){.base = X86_NO_BASE};
	read_prefixes(&reader);
	char form = read_opcode(&reader, encoding);
	encoding->is_word = is_64_bit ? reader.rex & REX_W : !reader.short_operand;
	encoding->reg = (encoding->opcode & 7) | (reader.rex & REX_B ? 8 : 0);
	if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
		read_modrm(&reader, encoding);
	encoding->immediate = read_signed(&reader, immediate_bytes(&reader, encoding, form));
	encoding->bytes = (uint8_t)reader.at;
	return form != 'x' && reader.at <= length;
}
