/* One walk up one sample's stack: what the methods of unwinding share. */
#pragma once

#include "unwind/call_check.h"
#include "unwind/frame_state.h"
#include "unwind/rule_cache.h"
#include "unwind/unwinder.h"

struct walked_code {
	struct mapping mapping;
	struct object_rules *rules; /* NULL for JIT code, whose addresses are reused */
};

struct walk {
	struct machine *machine;
	struct rule_cache rules;
	struct call_checks calls;
	struct unwinder_options options;

	/* The sample's. */
	const struct record *record;
	struct process *process;
	const struct arch *arch;
	struct stack_copy stack;
	struct frame_state innermost;
	struct unwind_guide *guide; /* or NULL */

	VECTOR(struct code_location) frames;
	VECTOR(uint32_t) labels;	 /* one for each frame */
	VECTOR(uint64_t) stack_pointers; /* kept only with a guide */
	struct walked_code code;	 /* of the last frame */
	struct rule rule;		 /* of the last frame */
	struct interruption {
		bool is_known;
		uint64_t frame_pointer, link;
	} interruption; /* by the innermost signal that the walk has passed */
};

enum frame_evidence {
	FRAME_EXACT,  /* a pc that was sampled or interrupted; the others are callers */
	FRAME_PROVEN, /* what unwind data gave */
	FRAME_LIKELY, /* from a frame pointer: it must also follow a call */
};

/* Adds the frame at the address. Otherwise returns false, and *end says why. */
bool walk_push(struct walk *walk, uint64_t runtime_address, enum frame_evidence evidence,
	       enum unwind_end *end);

/* The same for the state's frame. The evidence counts only if that is a caller. */
static inline bool walk_push_state(struct walk *walk, const struct frame_state *state,
				   enum frame_evidence evidence, enum unwind_end *end)
{
	return walk_push(walk, frame_state_address(state),
			 state->pc_is_return_address ? evidence : FRAME_EXACT, end);
}

/* The frame that walk_push would add for a return address. False if that is not code. */
bool walk_peek_caller(struct walk *walk, uint64_t return_address, struct code_location *location,
		      struct rule *rule);
bool location_is_main(struct code_location location);
/*
 * Is `caller`, whose rule is given, the C library's caller of main or of a thread's function?
 * `callee` may be NULL.
 */
bool frame_starts_thread(const struct rule *rule, struct code_location caller,
			 const struct code_location *callee);
/* The same for the last frame. The program's whole stack is then known. */
bool walk_reached_thread_start(const struct walk *walk);

/* Adds a frame that has no rule. */
void walk_append(struct walk *walk, struct code_location location);
void walk_restart(struct walk *walk);
/*
 * Lets the guide add frames until `state` is at one that it leaves to walk_push. Returns false if
 * the walk ended first, and *end says why.
 */
bool walk_follow_guide(struct walk *walk, struct frame_state *state, enum frame_evidence *evidence,
		       enum unwind_end *end);

/* The methods. Each starts at the sample's innermost frame, with no frames in the walk. */
enum unwind_end walk_by_rules(struct walk *walk);
enum unwind_end walk_by_kernel_chain(struct walk *walk);

/*
 * Goes on from the last frame, whose record is at `frame_pointer` beyond the copy, along the chain
 * that the kernel walked. Returns `otherwise` unless that is provably the same chain.
 */
enum unwind_end walk_join_kernel_chain(struct walk *walk, uint64_t frame_pointer,
				       enum unwind_end otherwise);
