/* Splits an x86 instruction into its parts, without knowing what it does. */
#pragma once

#include "arch/arch.h"

enum { X86_SP = 4, X86_BP = 5, X86_NO_BASE = 0xff };

struct x86_encoding {
	uint8_t bytes;
	uint8_t map; /* 0 for one-byte opcodes, 1 after 0f, 2 after 0f 38, 3 after 0f 3a */
	uint8_t opcode;
	bool is_vector;	 /* VEX, EVEX or XOP */
	bool is_word;	 /* its operands are as wide as a pointer */
	bool has_memory; /* else `base` is itself the operand */
	uint8_t reg;	 /* ModRM's register, or the one in the opcode's low bits */
	uint8_t base;	 /* X86_NO_BASE unless the operand is one register and a displacement */
	int32_t displacement, immediate;
};

bool x86_split(const uint8_t *code, size_t length, bool is_64_bit, struct x86_encoding *encoding);
