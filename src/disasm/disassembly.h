/*
 * Decodes an object's machine code, for any architecture that has a descriptor.
 * A disassembler belongs to one thread at a time.
 */
#pragma once

#include "base/vector.h"
#include "objects/object.h"

enum {
	INSTRUCTION_MAX_BYTES = 15,
	DISASSEMBLY_MAX_BYTES = 4 << 20, /* of one range */
};

enum instruction_kind {
	INSTRUCTION_ORDINARY,
	INSTRUCTION_NOP,
	INSTRUCTION_CALL,
	INSTRUCTION_RETURN,
	INSTRUCTION_JUMP,
	INSTRUCTION_TRAP,   /* a breakpoint, a halt, or undefined on purpose, as in BUG() */
	INSTRUCTION_OPAQUE, /* its length is certain, but capstone has no name for it: AVX-512 */
	/* Bytes in which no instruction boundary is known, not even that they hold just one. */
	INSTRUCTION_UNDECODABLE,
};

struct instruction {
	uint64_t address;
	uint64_t target;    /* of a direct call or jump, if has_target */
	uint64_t reference; /* what a PC-relative operand points at, or 0 */
	enum instruction_kind kind;
	uint8_t size;
	uint8_t bytes[INSTRUCTION_MAX_BYTES];
	bool has_target;
	bool is_conditional; /* a jump, call or return that may fall through */
	bool is_locked;	     /* has the x86 `lock` prefix */
	char mnemonic[24];   /* with its prefixes; empty if opaque or undecodable */
	char operands[72];
};

/* By address, with no gaps inside a range. */
typedef VECTOR(struct instruction) instruction_list;

struct disassembler;

/* Loads capstone on first use. Fails without it, or if the object's architecture is unknown. */
MUST_USE struct error *disassembler_create(struct object *object,
					   struct disassembler **disassembler);
/* The same for bare bytes, which only disassembler_decode can then be given. */
MUST_USE struct error *disassembler_create_for(const struct arch *arch, bool big_endian,
					       struct disassembler **disassembler);
void disassembler_destroy(struct disassembler *disassembler);

/* The first instruction of `size` > 0 bytes that lie at `address`. */
void disassembler_decode(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
			 uint64_t address, struct instruction *instruction);
/* The instruction at an address known to start one. False if the object has no bytes there. */
bool disassembler_read_one(struct disassembler *disassembler, uint64_t address,
			   struct instruction *instruction);

/*
 * Appends the instructions of [start, end), where `start` begins one. Where instructions vary in
 * length, undecodable bytes last until the next of the sorted `boundaries` (line-table addresses;
 * there may be none), or else to the end. Fails if the code cannot be read or is too large.
 */
MUST_USE struct error *disassembler_read_range(struct disassembler *disassembler, uint64_t start,
					       uint64_t end, const uint64_t *boundaries,
					       size_t boundary_count, instruction_list *list);

/* Why a uprobe, or a kprobe, must not go on the instruction; or NULL. Translated. */
const char *instruction_refusal(const struct arch *arch, bool is_kernel,
				const struct instruction *instruction);

/* The instruction that holds the address, at its start or not; NULL if none does. */
const struct instruction *instruction_list_find(const instruction_list *list, uint64_t address);

DEFINE_CLEANUP(struct disassembler, disassembler_destroy)
