/* What the kernel can fetch: a register, a constant or a global, then loads at fixed offsets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/i18n.h"

enum { OPERAND_MAX_LOADS = 8 };

enum operand_base {
	OPERAND_REGISTER,
	OPERAND_CONSTANT,
	OPERAND_GLOBAL,	     /* at an address in the DWARF */
	OPERAND_SYMBOL,	     /* at an address in the object */
	OPERAND_KERNEL_NAME, /* where the kernel finds the variable's name */
	OPERAND_RESULT,	     /* the kernel's $retval */
};

/* The number load(... load(base + offsets[0]) + offsets[1] ...) + addend. */
struct operand {
	enum operand_base base;
	uint64_t number; /* the DWARF register, the constant, or the address */
	uint64_t offsets[OPERAND_MAX_LOADS];
	uint8_t load_count;
	uint64_t addend;
};

/* Replaces the operand with what it points at. Returns NULL, or the reason why it cannot. */
static inline const char *operand_load(struct operand *operand)
{
	if (operand->load_count == OPERAND_MAX_LOADS)
		return _("behind too many pointers");
	operand->offsets[operand->load_count++] = operand->addend;
	operand->addend = 0;
	return NULL;
}

static inline bool operand_is_constant(const struct operand *operand)
{
	return operand->base == OPERAND_CONSTANT && !operand->load_count;
}

static inline bool operand_is_global(const struct operand *operand)
{
	return operand->base == OPERAND_GLOBAL || operand->base == OPERAND_SYMBOL ||
	       operand->base == OPERAND_KERNEL_NAME;
}

/* The address of a global, which the kernel can load from but cannot record. */
static inline bool operand_is_address(const struct operand *operand)
{
	return operand_is_global(operand) && !operand->load_count;
}

/* Does it take more than the kernel can do? */
static inline bool operand_needs_arithmetic(const struct operand *operand)
{
	return (operand->addend && !operand_is_constant(operand)) || operand_is_address(operand);
}
