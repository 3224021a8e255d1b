/* Which instructions of a function can follow which, as far as its machine code tells. */
#pragma once

#include "disasm/disassembly.h"
#include "dwarf/range_table.h"

struct control_flow;

/* The first range starts with the entry. NULL if the code cannot be read. */
struct control_flow *control_flow_create(struct disassembler *disassembler,
					 const address_range_list *ranges);
void control_flow_destroy(struct control_flow *flow);

/*
 * A search follows every path from its starts, and stops at its barriers, which count as reached.
 * An address that starts no instruction is ignored as a start, and always counts as reached.
 */
void control_flow_begin_search(struct control_flow *flow);
void control_flow_add_barrier(struct control_flow *flow, uint64_t address);
/* From the entry, and from code that no known path leads to, such as an exception's handler. */
void control_flow_search_from_entry(struct control_flow *flow);
/* From what follows the instruction. */
void control_flow_search_after(struct control_flow *flow, uint64_t address);
bool control_flow_has_reached(const struct control_flow *flow, uint64_t address);

/* For walks of another shape. A step is an instruction, numbered from 0 by address. */
#define NO_STEP UINT32_MAX

typedef VECTOR(uint32_t) step_list;

struct step_facts {
	uint64_t address;
	enum instruction_kind kind;
	bool is_branch; /* control can go on from it in more than one way */
	bool is_select; /* it picks one of two values by a test's result, in place of a branch */
	bool is_exit;	/* a return, or a jump out of the function */
};

uint32_t control_flow_step_count(const struct control_flow *flow);
/* NO_STEP if no instruction starts there. */
uint32_t control_flow_find_step(const struct control_flow *flow, uint64_t address);
struct step_facts control_flow_step(const struct control_flow *flow, uint32_t number);
/* These append. An indirect jump is taken to lead to all the code that nothing else leads to. */
void control_flow_successors(const struct control_flow *flow, uint32_t number, step_list *steps);
void control_flow_predecessors(struct control_flow *flow, uint32_t number, step_list *steps);
/* Is it no padding, and jumped to from elsewhere while the step before it never leads to it? */
bool control_flow_starts_apart(struct control_flow *flow, uint32_t step);
