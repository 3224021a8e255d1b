/*
 * What the disassembler knows of each instruction set. Kinds and targets come from the encoding,
 * not from capstone, which does not know the newer returns and calls.
 */
#pragma once

/* pkg-config leads into capstone's folder in some versions, and to the one above in others. */
#if __has_include(<capstone.h>)
#include <capstone.h>
#else
#include <capstone/capstone.h>
#endif

#include "disasm/disassembly.h"

struct instruction_set {
	const struct arch *arch;
	cs_arch capstone_arch;
	cs_mode capstone_mode;
	bool follows_byte_order; /* of the data */
	uint8_t unit_bytes;	 /* every instruction's length is a multiple of it */
	/* The length where the encoding leaves no doubt; 0 leaves it to capstone. */
	size_t (*measure)(const uint8_t *bytes, size_t size, bool big_endian);
	/* Fills in kind, target and flags, given the address, bytes and text. */
	void (*classify)(struct instruction *instruction, bool big_endian);
};

extern const struct instruction_set instruction_set_x86_64, instruction_set_i386,
	instruction_set_aarch64, instruction_set_ppc64;

struct x86_prefixes {
	size_t count;
	bool lock, address_size;
	bool segment; /* other than fs and gs */
};

struct x86_prefixes x86_read_prefixes(const uint8_t *bytes, size_t size, bool is_64_bit);

/* The low `bits` of value, as a two's complement number. */
static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
	uint64_t sign = UINT64_C(1) << (bits - 1);
	return ((value & (sign * 2 - 1)) ^ sign) - sign;
}
