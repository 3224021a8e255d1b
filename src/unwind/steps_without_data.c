/* Steps out of code that has no unwind data. */
#include <string.h>

#include "unwind/steps.h"

enum { MAX_STUB_WORDS = 2 };

static enum step_result step_by_frame_pointer(const struct walk *walk, struct frame_state *state)
{
	int32_t word = walk->arch->word_bytes;
	const struct rule record = {
		.kind = RULE_FRAME_POINTER,
		.cfa_from_frame_pointer = true,
		.cfa_offset = 2 * word,
		.return_offset = -word,
		.saves_frame_pointer = true,
		.frame_pointer_offset = -2 * word,
	};
	uint64_t frame_pointer, unused;
	if (!frame_state_get(state, walk->arch->frame_pointer, &frame_pointer) || !frame_pointer ||
	    frame_pointer % word)
		return STEP_FAILED;
	/* Below the stack pointer, the copy holds only frames that were already walked. */
	if (frame_pointer < state->registers[walk->arch->stack_pointer] &&
	    stack_copy_read(&walk->stack, frame_pointer, &unused))
		return STEP_FAILED;
	return step_by_offsets(walk, &record, state);
}

/* What a stub pushes are small numbers and data addresses, so the first code address returns. */
enum step_result step_out_of_stub(const struct walk *walk, struct frame_state *state)
{
	uint64_t slot = state->registers[walk->arch->stack_pointer], pc;
	for (unsigned pushed = 0; pushed <= MAX_STUB_WORDS; pushed++) {
		if (!stack_copy_read(&walk->stack, slot, &pc))
			return STEP_OUTSIDE_COPY;
		slot += walk->arch->word_bytes;
		if (machine_find_mapping(walk->machine, walk->process, pc)) {
			state_return_to(state, walk->arch, pc, slot);
			return STEP_DONE;
		}
	}
	return STEP_FAILED;
}

static bool returns_from_gate(const struct walk *walk, uint64_t pc)
{
	const struct arch_system_call_gate *gate = walk->arch->system_call_gate;
	const struct mapping *mapping = machine_find_mapping(walk->machine, walk->process, pc);
	uint8_t code[sizeof(gate->call)];
	return mapping &&
	       object_read(mapping->object, pc - mapping->bias - sizeof(code), code,
			   sizeof(code)) == sizeof(code) &&
	       memcmp(code, gate->call, sizeof(code)) == 0;
}

/* A piped recording holds no 32-bit vDSO, and a process that has exited shows none. */
static bool step_out_of_gate(const struct walk *walk, struct frame_state *state)
{
	const struct arch *arch = walk->arch;
	uint64_t top = state->registers[arch->stack_pointer], word = arch->word_bytes, middle;
	if (!arch->system_call_gate ||
	    object_identity(walk->code.mapping.object)->kind != OBJECT_VDSO ||
	    !frame_state_get(state, arch->system_call_gate->middle_register, &middle))
		return false;
	/* The frame pointer is either on top of the stack, or in its register. */
	for (uint64_t slot = top; slot <= top + word; slot += word) {
		uint64_t saved, pc;
		if (!stack_copy_read(&walk->stack, slot, &saved) || saved != middle ||
		    !stack_copy_read(&walk->stack, slot + 2 * word, &pc) ||
		    !returns_from_gate(walk, pc))
			continue;
		if (slot != top && stack_copy_read(&walk->stack, top, &saved))
			frame_state_set(state, arch->frame_pointer, saved);
		state_return_to(state, arch, pc, slot + 3 * word);
		return true;
	}
	return false;
}

/* Without the vDSO's bytes, a return into its trampoline is known by the frame's marker. */
static const struct arch_signal_trampoline *find_marked_trampoline(const struct walk *walk,
								   const struct frame_state *state)
{
	const struct arch *arch = walk->arch;
	if (!state->pc_is_return_address ||
	    object_identity(walk->code.mapping.object)->kind != OBJECT_VDSO)
		return NULL;
	uint64_t frame = state->registers[arch->stack_pointer];
	for (uint8_t i = 0; i < arch->signal_trampoline_count; i++) {
		const struct arch_signal_trampoline *trampoline = &arch->signal_trampolines[i];
		struct cursor marker = stack_copy_at(
			&walk->stack, frame + trampoline->marker_offset, trampoline->code_bytes);
		if (trampoline->marker_offset && marker.left >= trampoline->code_bytes &&
		    memcmp(marker.next, trampoline->code, trampoline->code_bytes) == 0)
			return trampoline;
	}
	return NULL;
}

enum step_result step_out_of_trampoline(const struct walk *walk,
					const struct arch_signal_trampoline *trampoline,
					struct frame_state *state)
{
	uint64_t frame = state->registers[walk->arch->stack_pointer], value;
	struct frame_state interrupted = {0};
	if (!stack_copy_read(&walk->stack, frame + trampoline->pc_offset, &interrupted.pc))
		return STEP_OUTSIDE_COPY;
	for (uint8_t number = 0; number < trampoline->saved_count; number++) {
		if (!stack_copy_read(&walk->stack, frame + trampoline->register_offsets[number],
				     &value))
			return STEP_OUTSIDE_COPY;
		frame_state_set(&interrupted, number, value);
	}
	/* Where there is a link register, DWARF and perf give it the same number. */
	interrupted.link_known =
		frame_state_get(&interrupted, walk->arch->perf_link_register, &interrupted.link);
	*state = interrupted;
	return STEP_DONE;
}

struct code_location walk_callee(const struct walk *walk, const struct frame_state *state)
{
	return (struct code_location){walk->code.mapping.object,
				      frame_state_address(state) - walk->code.mapping.bias};
}

/* No call leads to a signal's handler, or to the first function on a new stack. */
enum call_verdict walk_check_caller(struct walk *walk, struct code_location callee,
				    uint64_t return_address, struct code_location *caller,
				    struct rule *rule)
{
	if (!walk_peek_caller(walk, return_address, caller, rule))
		return CALL_LEADS_ELSEWHERE;
	if (rule->is_signal_frame || rule->is_planted ||
	    object_identity(caller->object)->kind == OBJECT_VDSO)
		return CALL_UNKNOWN;
	return call_check(&walk->calls, walk->arch, *caller, callee);
}

/* Does it look as if the function had only just been called, and had no frame? */
static bool is_freshly_called(struct walk *walk, const struct frame_state *state)
{
	uint64_t return_address = state->link;
	struct code_location caller;
	struct rule rule;
	if (state->pc_is_return_address || !walk->code.rules ||
	    (!state->link_known &&
	     !stack_copy_read(&walk->stack, state->registers[walk->arch->stack_pointer],
			      &return_address)))
		return false;
	return walk_check_caller(walk, walk_callee(walk, state), return_address, &caller, &rule) ==
	       CALL_LEADS_HERE;
}

/* A function without a frame leaves the pointer at its caller's, which leads past that caller. */
static bool record_is_anothers(struct walk *walk, const struct frame_state *state, uint64_t pc)
{
	struct code_location caller;
	struct rule rule;
	if (object_go_table(walk->code.mapping.object))
		return false;
	enum call_verdict verdict =
		walk_check_caller(walk, walk_callee(walk, state), pc, &caller, &rule);
	return verdict == CALL_LEADS_ELSEWHERE ||
	       (verdict == CALL_UNKNOWN && is_freshly_called(walk, state));
}

enum step_result step_without_data(struct walk *walk, struct frame_state *state)
{
	const struct arch_signal_trampoline *trampoline = find_marked_trampoline(walk, state);
	if (trampoline)
		return step_out_of_trampoline(walk, trampoline, state);
	if (step_out_of_gate(walk, state))
		return STEP_DONE;
	struct frame_state caller = *state;
	enum step_result result = step_by_frame_pointer(walk, &caller);
	if (result != STEP_DONE)
		return result;
	if (record_is_anothers(walk, state, caller.pc))
		return STEP_FAILED;
	/* With a link register the record is not at the top of the frame; this is a lower bound. */
	if (walk->arch->perf_link_register != ARCH_NO_REGISTER)
		caller.known &= ~register_bit(walk->arch->stack_pointer);
	*state = caller;
	return STEP_DONE;
}

static bool points_at_own_record(const struct walk *walk, const struct frame_state *state,
				 uint64_t cfa)
{
	uint64_t frame_pointer;
	return walk->rule.has_frame_record &&
	       frame_state_get(state, walk->arch->frame_pointer, &frame_pointer) &&
	       frame_pointer == cfa + (uint64_t)walk->rule.frame_pointer_offset;
}

/*
 * A call through a pointer proves nothing, so something else must: either function's frame record,
 * or that the caller is where threads start.
 */
static bool caller_is_borne_out(struct walk *walk, const struct frame_state *state,
				const struct frame_state *stepped, enum call_verdict *verdict)
{
	struct code_location caller, callee = walk_callee(walk, state);
	struct rule rule;
	*verdict = walk_check_caller(walk, callee, stepped->pc, &caller, &rule);
	if (*verdict != CALL_UNKNOWN)
		return *verdict == CALL_LEADS_HERE;
	return walk->rule.is_at_edge || rule.has_frame_record || rule.is_signal_frame ||
	       points_at_own_record(walk, state, stepped->registers[walk->arch->stack_pointer]) ||
	       rule.kind == RULE_OUTERMOST || frame_starts_thread(&rule, caller, &callee);
}

enum step_result step_by_inference(struct walk *walk, struct frame_state *state)
{
	struct frame_state stepped = *state;
	enum call_verdict verdict = CALL_LEADS_ELSEWHERE;
	enum step_result result = step_by_offsets(walk, &walk->rule, &stepped);
	if (result == STEP_DONE && caller_is_borne_out(walk, state, &stepped, &verdict)) {
		*state = stepped;
		return STEP_DONE;
	}
	if (result == STEP_OUTSIDE_COPY)
		return result;
	if (verdict == CALL_UNKNOWN)
		return STEP_FAILED;
	walk->rule = rule_of_frame_pointer(walk->arch);
	return step_without_data(walk, state);
}
