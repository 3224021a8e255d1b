/* A value that the compiler describes as a computation, to be carried out here at each hit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	FORMULA_MAX_STEPS = 64,
	FORMULA_INPUT = 0, /* no DW_OP has this number */
};

/*
 * FORMULA_INPUT pushes an input plus `number`, DW_OP_constu pushes `number`, and DW_OP_skip and
 * DW_OP_bra go to the step that it counts. DW_OP_convert has `bytes` and `is_signed`. All other
 * operations are DWARF's.
 */
struct formula_step {
	uint8_t operation;
	uint8_t input;
	uint8_t bytes; /* 0 for DWARF's generic type */
	bool is_signed;
	uint64_t number;
};

struct formula {
	struct formula_step steps[FORMULA_MAX_STEPS];
	uint8_t count;
	uint8_t word_bytes;
	bool is_narrow; /* its result has 32 bits or fewer */
};

/* Is it an operation on the stack alone, which needs nothing but its `number`? */
bool formula_takes_as_it_is(uint8_t operation);
/* False if it divides by zero, does not end, is malformed, or could mean two results. */
bool formula_evaluate(const struct formula *formula, const uint64_t *inputs, uint64_t *result);
bool formula_equal(const struct formula *a, const struct formula *b);
