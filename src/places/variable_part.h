/* Follows members, pointers and indexes from a variable to the part of it that is wanted. */
#pragma once

#include "places/site_variable.h"
#include "syntax/argument.h"

/* A part of a variable, or of what it points at. */
struct variable_part {
	const struct probe_site *site;
	const struct arch *arch;
	bool is_at_site; /* rather than at a return of the function that the site enters */
	const char *variable_name;
	struct variable in_dwarf; /* whose expressions the place refers to */

	struct place place;
	uint64_t bit_offset; /* within the place */
	uint32_t bit_size;   /* 0 unless it is a bit field */
	struct type type;
	uint8_t untyped_bytes;	     /* of a register or of raw memory; 0 if it has a type */
	enum type_sign untyped_sign; /* a marker says this much */
	bool is_untyped_float;
	bool is_part;	/* a member or an element */
	bool is_result; /* $retval itself */

	/* In a virtual base, it lies further on by the number that this gives. */
	bool is_in_virtual_base;
	struct operand base_distance;
	uint64_t least_likely_distance;

	struct operand pointers[OPERAND_MAX_LOADS]; /* that were followed */
	size_t pointer_count;
};

/* The site's architecture must be known. */
struct variable_part variable_part_of_nothing(const struct probe_site *site);
void variable_part_select(struct variable_part *part, const struct site_variable *variable);
/* One word with no type, or with `in_memory` the memory at an address. */
void variable_part_select_raw(struct variable_part *part, struct operand operand, bool in_memory);

/* Errors hold only the reason: the caller says what was asked for. */
MUST_USE struct error *variable_part_step(struct variable_part *part,
					  const struct probe_step *step);
/* Selects what the selected word points at. The type becomes the pointer's target. */
MUST_USE struct error *variable_part_follow(struct variable_part *part);
/* The address of its first byte, if it is all in memory at a place that the kernel can reach. */
MUST_USE struct error *variable_part_address(const struct variable_part *part,
					     struct operand *address);

/* In bytes; 0 if unknown. */
uint64_t variable_part_size(const struct variable_part *part);
/* Is it what +OFFSET(...) or @SYMBOL selects: bytes of any length, rather than a word? */
static inline bool variable_part_is_raw_memory(const struct variable_part *part)
{
	return part->untyped_bytes && part->place.pieces[0].in_memory;
}
