/* Where a variable's bytes are, in pieces. Reasons are translated, static and short. */
#pragma once

#include "dwarf/variables.h"
#include "places/operand.h"

enum { PLACE_MAX_PIECES = 16 };

struct piece {
	uint64_t start, size; /* in bytes of the variable; the size is 0 if it is the only piece */
	const char *refusal;  /* if set, only the expression may be too */
	bool in_memory;	      /* the operand is the address of the bytes, not the bytes */
	bool is_computed;     /* it has no operand: the expression gives its value */
	struct operand operand;
	struct expression expression; /* in DWARF, if that is where it came from */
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
static inline struct place place_of_refusal(const char *refusal)
{
	return (struct place){.pieces = {{.refusal = refusal}}, .count = 1};
}
/* The one piece that holds all these bytes, which may have a refusal. */
struct piece place_find(const struct place *place, uint64_t start, uint64_t size);
