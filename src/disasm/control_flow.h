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
