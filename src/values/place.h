/*
 * Reduces a variable's DWARF location to what a probe can follow: a register, a constant or a
 * global's address, then loads at fixed offsets. Reasons are translated, static and short.
 */
#pragma once

#include "dwarf/variables.h"

enum {
	OPERAND_MAX_LOADS = 8,
	PLACE_MAX_PIECES = 16,
};

enum operand_base {
	OPERAND_REGISTER,
	OPERAND_CONSTANT,
	OPERAND_GLOBAL,
	OPERAND_RESULT, /* the kernel's $retval */
};

/* The number load(... load(base + offsets[0]) + offsets[1] ...) + addend. */
struct operand {
	enum operand_base base;
	uint64_t number; /* the DWARF register, the constant, or the address in the DWARF */
	uint64_t offsets[OPERAND_MAX_LOADS];
	uint8_t load_count;
	uint64_t addend;
};

/* Replaces the operand with what it points at. Returns NULL, or the reason why it cannot. */
const char *operand_load(struct operand *operand);

struct piece {
	uint64_t start, size; /* in bytes of the variable; the size is 0 if it is the only piece */
	const char *refusal;  /* if set, the rest is not */
	bool in_memory;	      /* the operand is the address of the bytes, not the bytes */
	struct operand operand;
};

struct place {
	struct piece pieces[PLACE_MAX_PIECES];
	size_t count;
};

/* Never fails: what cannot be followed becomes a piece with a refusal. */
void place_of_variable(const struct variable *variable, const struct arch *arch,
		       struct place *place);
static inline struct place place_of_operand(struct operand operand, bool in_memory)
{
	return (struct place){.pieces = {{.in_memory = in_memory, .operand = operand}}, .count = 1};
}
/* The one piece that holds all these bytes, which may have a refusal. */
struct piece place_find(const struct place *place, uint64_t start, uint64_t size);
