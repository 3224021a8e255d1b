/* The ways from the walk's last frame to its caller. Each changes `state` only if it is done. */
#pragma once

#include "unwind/walk.h"

void state_return_to(struct frame_state *state, const struct arch *arch, uint64_t pc,
		     uint64_t stack_pointer);
enum step_result step_by_offsets(const struct walk *walk, const struct rule *rule,
				 struct frame_state *state);

/* Adds as many frames as need only their offsets, from the state's on, and steps out of each. */
void walk_plain_frames(struct walk *walk, struct frame_state *state);

/* Where the stack shows the rule to be wrong, it becomes that of the frame pointer. */
enum step_result step_by_inference(struct walk *walk, struct frame_state *state);
enum step_result step_without_data(struct walk *walk, struct frame_state *state);
enum step_result step_out_of_stub(const struct walk *walk, struct frame_state *state);
enum step_result step_out_of_trampoline(const struct walk *walk,
					const struct arch_signal_trampoline *trampoline,
					struct frame_state *state);

/* The last frame's code. That of a JIT frame says no more than that it is one. */
struct code_location walk_callee(const struct walk *walk, const struct frame_state *state);
/* Also gives the frame of the return address, unless that is not code. */
enum call_verdict walk_check_caller(struct walk *walk, struct code_location callee,
				    uint64_t return_address, struct code_location *caller,
				    struct rule *rule);
/* For a thread that was read through /proc: finds what the last frame's step needs, if it can. */
void walk_find_lost_registers(struct walk *walk, struct frame_state *state);
