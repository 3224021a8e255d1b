/* Follows members, pointers and indexes from a variable to the part of it that is wanted. */
#pragma once

#include "sites/sites.h"
#include "values/place.h"

/* A part of a variable, or of what it points at. */
struct variable_part {
	const struct probe_site *site;
	const struct arch *arch;
	const char *variable_name;

	struct place place;
	uint64_t bit_offset; /* within the place */
	uint32_t bit_size;   /* 0 unless it is a bit field */
	Dwarf_Die type;
	bool is_untyped;	     /* a register, or a result without DWARF: one word */
	bool is_part;		     /* a member or an element */
	unsigned indexed_dimensions; /* of `type`, where that is an array of arrays */

	struct operand pointers[OPERAND_MAX_LOADS]; /* that were followed */
	size_t pointer_count;
};

/* Errors hold only the reason: the caller says what was asked for. */
MUST_USE struct error *variable_part_step(struct variable_part *part,
					  const struct probe_step *step);
/* Selects what the selected word points at. The type becomes the pointer's target. */
MUST_USE struct error *variable_part_follow(struct variable_part *part);

/* In bytes; 0 if unknown. */
uint64_t variable_part_size(const struct variable_part *part);
