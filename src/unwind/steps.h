/* The ways from the walk's last frame to its caller. Each changes `state` only if it is done. */
#pragma once

#include "unwind/walk.h"

void state_return_to(struct frame_state *state, const struct arch *arch, uint64_t pc,
		     uint64_t stack_pointer);
enum step_result step_by_offsets(const struct walk *walk, const struct rule *rule,
				 struct frame_state *state);

/* Where the stack shows the rule to be wrong, it becomes that of the frame pointer. */
enum step_result step_by_inference(struct walk *walk, struct frame_state *state);
enum step_result step_without_data(struct walk *walk, struct frame_state *state);
enum step_result step_out_of_stub(const struct walk *walk, struct frame_state *state);
enum step_result step_out_of_trampoline(const struct walk *walk,
					const struct arch_signal_trampoline *trampoline,
					struct frame_state *state);
