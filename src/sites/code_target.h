/* Where a call or a jump leads. Call it on the thread of a scope that has the object. */
#pragma once

#include "disasm/disassembly.h"

struct code_target {
	struct object *object; /* NULL if only the name is known, as for a module's imports */
	uint64_t address;
	const char *symbol; /* NULL if it has no name */
	uint64_t offset;    /* from the symbol */
};

/* False if the instruction has no target, or one in no object at hand. */
bool code_target_find(struct object *object, const struct instruction *instruction,
		      struct code_target *target);
/* The same for an instruction from the running kernel's memory. */
bool code_target_find_running(struct object *object, const struct instruction *instruction,
			      struct code_target *target);
