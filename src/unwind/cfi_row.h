/* The general evaluator: steps to the caller by any CFI row, restoring every register. */
#pragma once

#include "unwind/frame_state.h"

/* Changes `state` only if the step is done. `bias` turns an address in the object into a pc. */
enum step_result cfi_row_step(Dwarf_Frame *row, const struct arch *arch, uint64_t bias,
			      const struct stack_copy *stack, struct frame_state *state);
