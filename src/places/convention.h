/* Where arguments are at a function's first instruction, by the calling convention alone. */
#pragma once

#include "places/site_variable.h"

/* $argN, counting from 1, as if every argument were one word. Returns NULL, or why it cannot. */
const char *convention_argument(const struct probe_site *site, uint64_t number,
				struct operand *operand);

/* How far a call has got in passing its arguments. */
struct passing {
	const struct arch *arch;
	const struct arch_convention *convention;
	unsigned registers_used;
	uint64_t stack_used;
	bool is_lost; /* an argument came whose size in registers is not known */
};

/* For a function in C. */
struct passing passing_start(const struct probe_site *site, struct type prototype);
/* The place of the next argument, which may be a refusal. */
struct place passing_next(struct passing *passing, struct type type);
