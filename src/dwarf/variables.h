/* The variables in scope at an address, and where their values are. */
#pragma once

#include "base/vector.h"
#include "objects/debug_file.h"

enum variable_state {
	VARIABLE_LOCATED,  /* `location` says where, though a probe may be unable to follow it */
	VARIABLE_CONSTANT, /* `attribute` is its DW_AT_const_value */
	VARIABLE_NOT_HERE, /* optimized out at this address, but not everywhere */
	VARIABLE_OPTIMIZED_OUT, /* everywhere in this copy of the function */
	VARIABLE_UNDECODABLE,	/* libdw cannot read its location */
};

struct expression {
	const Dwarf_Op *ops;
	size_t count; /* 0 if there is none */
};

/* A plain value. What it points at lives as long as the debug file, and belongs to its thread. */
struct variable {
	const char *name;
	bool is_parameter, is_global;
	bool is_result; /* a Go result, which is not among the parameters */
	struct debug_file *file;
	Dwarf_Die die;
	Dwarf_Die type; /* its `addr` is NULL if there is none */

	enum variable_state state;
	Dwarf_Attribute
		attribute; /* the location or constant, for dwarf_getlocation_attr and kin */
	/* Addresses in these are the DWARF's: see debug_file_object_address. */
	struct expression location;
	struct expression frame_base; /* for DW_OP_fbreg */
	/* For DW_OP_call_frame_cfa, where the CFA is a register plus an offset. */
	bool has_cfa;
	uint32_t cfa_register;
	int64_t cfa_offset;
};

typedef VECTOR(struct variable) variable_list;

struct body;

struct variable_scope {
	const struct body *body;
	uint64_t address;      /* in the DWARF */
	uint64_t line_address; /* of the line's own code if `address` is another's; else 0 */
	bool at_entry;	       /* parameters are wanted as they were passed */
};

/* Appends the parameters, in order, then the locals. A name that an inner block hides is left out.
 */
void variables_list(const struct variable_scope *scope, variable_list *variables);
/* One of those, or else a global: of the body's own unit first. */
bool variables_find(const struct variable_scope *scope, const char *name,
		    struct variable *variable);
/* Does a parameter of this out-of-line body live in a slot that the prologue has yet to fill? */
bool variables_need_prologue(const struct body *body);
/* Translated, such as "optimized out here". NULL for a variable that is located or constant. */
const char *variable_state_text(enum variable_state state);
