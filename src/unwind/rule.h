/* How to get from the code at one address to its caller, reduced to a few bytes. */
#pragma once

#include "objects/object.h"

enum rule_kind {
	RULE_OFFSETS,  /* all that it takes is in the rule */
	RULE_CFI_ROW,  /* the row does not reduce: evaluate it */
	RULE_INFERRED, /* like RULE_OFFSETS, but read off the code: the caller must bear it out */
	RULE_FRAME_POINTER, /* no unwind data: trust the frame pointer while it leads to code */
	RULE_STUB,	 /* a PLT entry with no unwind data, which has pushed at most two words */
	RULE_TRAMPOLINE, /* a signal's return code with no unwind data */
	RULE_OUTERMOST,
	RULE_SWITCHES_STACK,
	RULE_UNKNOWN,
};

struct rule {
	/* With offsets, the CFA is a register plus cfa_offset; the others are from the CFA. */
	int32_t cfa_offset;
	int32_t return_offset, frame_pointer_offset;
	uint8_t kind;
	uint8_t trampoline; /* index in the architecture's table */
	bool cfa_from_frame_pointer : 1;
	bool return_in_link_register : 1;
	bool saves_frame_pointer : 1;
	bool has_frame_record : 1; /* the frame pointer is this frame's own here */
	bool is_signal_frame : 1;
	bool caller_was_interrupted : 1; /* its pc is not a return address */
	bool from_cfi : 1;
	bool is_return_site : 1; /* checked, and a return address can point here */
	bool starts_threads : 1; /* seen right under the C library's own outermost frame */
	bool is_at_edge : 1;	 /* inferred at a return, or in the usual prologue: beyond doubt */
	bool is_planted : 1; /* a root that no call leads to: its address was put on a new stack */
};

/* The code that a rule is for. */
struct rule_site {
	struct object *object;
	const struct arch *arch;
	uint64_t address;
	bool is_return; /* the address is the byte before a return address, and not a pc */
};

/* Works out the rule from Go's table, CFI or the code itself. Slow: go through the cache. */
struct rule rule_derive(const struct rule_site *site);
/* The CFI row at the address, which the caller frees, or NULL. */
Dwarf_Frame *rule_find_cfi_row(struct object *object, uint64_t address);

/* For code of which nothing is known. */
static inline struct rule rule_of_frame_pointer(const struct arch *arch)
{
	return (struct rule){.kind = arch->has_frame_records ? RULE_FRAME_POINTER : RULE_UNKNOWN,
			     .has_frame_record = arch->has_frame_records};
}
