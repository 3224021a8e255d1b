/* What an x86 instruction does to the flow of control, the stack pointer and the frame pointer. */
#include <string.h>

#include "arch/instruction.h"
#include "arch/x86_encoding.h"

struct decoding {
	struct x86_encoding parts;
	struct arch_instruction *instruction;
	uint64_t address;
	int32_t word;
};

static enum tracked_register tracked(uint8_t number)
{
	return number == X86_SP ? TRACKED_SP : number == X86_BP ? TRACKED_FP : UNTRACKED;
}

static void set(const struct decoding *d, enum tracked_register value, enum tracked_register base,
		int32_t offset)
{
	instruction_add_move(d->instruction, (struct register_move){MOVE_ADD, value, base, offset});
}

static void push(const struct decoding *d, enum tracked_register value)
{
	instruction_add_move(d->instruction,
			     (struct register_move){MOVE_STORE, value, TRACKED_SP, -d->word});
	set(d, TRACKED_SP, TRACKED_SP, -d->word);
}

static void pop(const struct decoding *d, enum tracked_register value)
{
	instruction_add_move(d->instruction,
			     (struct register_move){MOVE_LOAD, value, TRACKED_SP, 0});
	set(d, TRACKED_SP, TRACKED_SP, d->word);
}

static void go_to_target(const struct decoding *d, enum arch_flow flow)
{
	d->instruction->flow = flow;
	d->instruction->has_target = true;
	d->instruction->target = d->address + d->parts.bytes + (uint64_t)d->parts.immediate;
}

static void clobber_operand(const struct decoding *d)
{
	if (!d->parts.has_memory)
		instruction_clobber(d->instruction, tracked(d->parts.base));
}

/* mov between a register and ModRM's other operand. */
static void decode_move(const struct decoding *d, bool to_register)
{
	const struct x86_encoding *parts = &d->parts;
	enum tracked_register reg = tracked(parts->reg), base = tracked(parts->base);
	if (parts->has_memory && parts->is_word)
		instruction_add_move(d->instruction,
				     (struct register_move){to_register ? MOVE_LOAD : MOVE_STORE,
							    reg, base, parts->displacement});
	else if (to_register)
		set(d, reg, parts->is_word ? base : UNTRACKED, 0);
	else if (!parts->has_memory)
		set(d, base, parts->is_word ? reg : UNTRACKED, 0);
}

static void decode_arithmetic_with_immediate(const struct decoding *d)
{
	enum { ADD = 0, SUB = 5, CMP = 7 };
	const struct x86_encoding *parts = &d->parts;
	enum tracked_register operand = parts->has_memory ? UNTRACKED : tracked(parts->base);
	unsigned operation = parts->reg & 7;
	if (parts->is_word && (operation == ADD || operation == SUB) &&
	    parts->immediate != INT32_MIN)
		set(d, operand, operand, operation == ADD ? parts->immediate : -parts->immediate);
	else if (operation != CMP)
		clobber_operand(d);
}

static void decode_group_5(const struct decoding *d)
{
	enum { CALL = 2, JUMP = 4, PUSH = 6 };
	unsigned operation = d->parts.reg & 6;
	if (operation == PUSH)
		push(d, UNTRACKED);
	else if (operation == CALL || operation == JUMP)
		d->instruction->flow = operation == CALL ? ARCH_FLOW_CALL : ARCH_FLOW_JUMP;
	else
		clobber_operand(d);
}

/* Returns false for an opcode that is not about the flow of control. */
static bool decode_flow(const struct decoding *d)
{
	switch (d->parts.opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		go_to_target(d, ARCH_FLOW_BRANCH);
		return true;
	case 0xe8:
		/* A call of the next instruction is how i386 learns its own address. */
		if (d->parts.immediate == 0 && d->word == 4)
			push(d, UNTRACKED);
		else
			go_to_target(d, ARCH_FLOW_CALL);
		return true;
	case 0xe9:
	case 0xeb:
		go_to_target(d, ARCH_FLOW_JUMP);
		return true;
	case 0xc2:
	case 0xc3:
		pop(d, TRACKED_LINK);
		d->instruction->flow = ARCH_FLOW_RETURN;
		return true;
	case 0xcc: /* int3 */
	case 0xf4: /* hlt */
		d->instruction->flow = ARCH_FLOW_TRAP;
		return true;
	case 0xca: /* far returns and jumps */
	case 0xcb:
	case 0xcf:
	case 0xea:
		d->instruction->flow = ARCH_FLOW_JUMP;
		return true;
	case 0xff:
		decode_group_5(d);
		return true;
	default:
		return false;
	}
}

static void decode_one_byte_opcode(const struct decoding *d)
{
	const struct x86_encoding *parts = &d->parts;
	enum tracked_register reg = tracked(parts->reg);
	switch (parts->opcode) {
	case 0x50 ... 0x57:
		push(d, reg);
		d->instruction->starts_function = reg == TRACKED_FP;
		break;
	case 0x58 ... 0x5f:
		pop(d, reg);
		break;
	case 0x68:
	case 0x6a:
	case 0x9c: /* pushf */
		push(d, UNTRACKED);
		break;
	case 0x8f:
	case 0x9d:
		pop(d, UNTRACKED);
		break;
	case 0x60: /* pusha, popa and enter */
	case 0x61:
	case 0xc8:
		instruction_clobber(d->instruction, TRACKED_SP);
		instruction_clobber(d->instruction, TRACKED_FP);
		break;
	case 0xc9: /* leave */
		set(d, TRACKED_SP, TRACKED_FP, 0);
		pop(d, TRACKED_FP);
		break;
	case 0x81:
	case 0x83:
		decode_arithmetic_with_immediate(d);
		break;
	case 0x89:
	case 0x8b:
		decode_move(d, parts->opcode == 0x8b);
		break;
	case 0x8d: /* lea */
		set(d, reg, parts->is_word ? tracked(parts->base) : UNTRACKED, parts->displacement);
		break;
	case 0x87: /* xchg */
		clobber_operand(d);
		instruction_clobber(d->instruction, reg);
		break;
	case 0x90 ... 0x97: /* nop, and xchg with ax */
	case 0xb8 ... 0xbf:
		instruction_clobber(d->instruction, reg);
		d->instruction->is_padding = parts->opcode == 0x90 && parts->bytes > 1;
		break;
	case 0xcd:
		d->instruction->is_system_call = (uint8_t)parts->immediate == 0x80;
		break;
	default:
		/* add, or, adc, sbb, and, sub and xor, in either direction. */
		if (parts->opcode < 0x38 && (parts->opcode & 7) == 1)
			clobber_operand(d);
		else if (parts->opcode < 0x38 && (parts->opcode & 7) == 3)
			instruction_clobber(d->instruction, reg);
	}
}

static void decode_two_byte_opcode(const struct decoding *d)
{
	switch (d->parts.opcode) {
	case 0x05:
		d->instruction->is_system_call = true;
		break;
	case 0x0b: /* ud2 */
		d->instruction->flow = ARCH_FLOW_TRAP;
		break;
	case 0x1e: /* endbr */
		d->instruction->starts_function = true;
		break;
	case 0x1f:
		d->instruction->is_padding = true;
		break;
	case 0x40 ... 0x4f: /* cmov */
		instruction_clobber(d->instruction, tracked(d->parts.reg));
		break;
	case 0x80 ... 0x8f:
		go_to_target(d, ARCH_FLOW_BRANCH);
		break;
	default:
		break;
	}
}

static bool starts_thread_exit(const uint8_t *code, size_t length, int32_t word)
{
	static const struct {
		uint8_t word, bytes, code[7];
	} exits[] = {
		{8, 4, {0xb0, 60, 0x0f, 0x05}},
		{8, 7, {0xb8, 60, 0, 0, 0, 0x0f, 0x05}},
		{4, 5, {0x31, 0xc0, 0x40, 0xcd, 0x80}},
		{4, 7, {0xb8, 1, 0, 0, 0, 0xcd, 0x80}},
	};
	for (size_t i = 0; i < sizeof(exits) / sizeof(exits[0]); i++)
		if (exits[i].word == word && length >= exits[i].bytes &&
		    memcmp(code, exits[i].code, exits[i].bytes) == 0)
			return true;
	return false;
}

static bool decode(const uint8_t *code, size_t length, struct decoding d)
{
	if (!x86_split(code, length, d.word == 8, &d.parts))
		return false;
	*d.instruction = (struct arch_instruction){
		.bytes = d.parts.bytes,
		.starts_thread_exit = starts_thread_exit(code, length, d.word),
	};
	if (!d.parts.is_vector && d.parts.map == 0 && !decode_flow(&d))
		decode_one_byte_opcode(&d);
	else if (!d.parts.is_vector && d.parts.map == 1)
		decode_two_byte_opcode(&d);
	return true;
}

bool x86_64_decode_instruction(const uint8_t *code, size_t length, uint64_t address,
			       struct arch_instruction *instruction)
{
	return decode(code, length,
		      (struct decoding){.instruction = instruction, .address = address, .word = 8});
}

bool i386_decode_instruction(const uint8_t *code, size_t length, uint64_t address,
			     struct arch_instruction *instruction)
{
	return decode(code, length,
		      (struct decoding){.instruction = instruction, .address = address, .word = 4});
}
