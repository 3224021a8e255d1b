/* The cached unwinder: walks a stack copy by each address's rule. */
#include <string.h>

#include "unwind/cfi_row.h"
#include "unwind/walk.h"

enum { MAX_STUB_WORDS = 2 };

static void state_return_to(struct frame_state *state, const struct arch *arch, uint64_t pc,
			    uint64_t stack_pointer)
{
	state->pc = pc;
	state->pc_is_return_address = true;
	state->link_known = false;
	state->known &= register_bit(arch->frame_pointer);
	frame_state_set(state, arch->stack_pointer, stack_pointer);
}

static enum step_result step_by_offsets(const struct walk *walk, const struct rule *rule,
					struct frame_state *state)
{
	const struct arch *arch = walk->arch;
	uint64_t cfa, pc = state->link, saved;
	if (!frame_state_get(
		    state, rule->cfa_from_frame_pointer ? arch->frame_pointer : arch->stack_pointer,
		    &cfa))
		return STEP_NEEDS_REGISTER;
	cfa += (uint64_t)rule->cfa_offset;
	uint64_t stack_pointer = state->registers[arch->stack_pointer];
	if (rule->return_in_link_register && !state->link_known)
		return STEP_FAILED;
	if (!rule->return_in_link_register &&
	    !stack_copy_read(&walk->stack, cfa + (uint64_t)rule->return_offset, &pc))
		return STEP_OUTSIDE_COPY;
	if (cfa <= stack_pointer && !rule->return_in_link_register &&
	    rule->kind != RULE_FRAME_POINTER)
		return STEP_FAILED;

	/* In an epilogue the row still names the slot, though the register has been popped. */
	uint64_t slot = cfa + (uint64_t)rule->frame_pointer_offset;
	if (rule->saves_frame_pointer && stack_copy_read(&walk->stack, slot, &saved))
		frame_state_set(state, arch->frame_pointer, saved);
	else if (rule->saves_frame_pointer && slot >= stack_pointer)
		state->known &= ~register_bit(arch->frame_pointer);
	state_return_to(state, arch, pc, cfa);
	state->pc_is_return_address = !rule->caller_was_interrupted;
	return STEP_DONE;
}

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
static enum step_result step_out_of_stub(const struct walk *walk, struct frame_state *state)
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

static enum step_result step_out_of_trampoline(const struct walk *walk,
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
	*state = interrupted;
	return STEP_DONE;
}

static enum step_result step_without_data(const struct walk *walk, struct frame_state *state)
{
	const struct arch_signal_trampoline *trampoline = find_marked_trampoline(walk, state);
	if (trampoline)
		return step_out_of_trampoline(walk, trampoline, state);
	return step_out_of_gate(walk, state) ? STEP_DONE : step_by_frame_pointer(walk, state);
}

static enum step_result step_by_row(struct walk *walk, struct frame_state *state)
{
	struct code_location location = {walk->code.mapping.object,
					 frame_state_address(state) - walk->code.mapping.bias};
	Dwarf_Frame *row = object_rules_find_row(walk->code.rules, location);
	return row ? cfi_row_step(row, walk->arch, walk->code.mapping.bias, &walk->stack, state)
		   : STEP_FAILED;
}

static enum step_result step(struct walk *walk, bool all_registers, struct frame_state *state)
{
	switch (walk->rule.kind) {
	case RULE_OFFSETS:
		return all_registers && walk->rule.from_cfi
			       ? step_by_row(walk, state)
			       : step_by_offsets(walk, &walk->rule, state);
	case RULE_CFI_ROW:
		return step_by_row(walk, state);
	case RULE_FRAME_POINTER:
		return step_without_data(walk, state);
	case RULE_STUB:
		return step_out_of_stub(walk, state);
	case RULE_TRAMPOLINE:
		return step_out_of_trampoline(
			walk, &walk->arch->signal_trampolines[walk->rule.trampoline], state);
	default:
		return STEP_FAILED;
	}
}

/* Where the copy gives out, the kernel's chain may know the rest. */
static enum unwind_end walk_beyond_copy(struct walk *walk, const struct frame_state *state)
{
	const struct rule *rule = &walk->rule;
	uint64_t stack_pointer = state->registers[walk->arch->stack_pointer], frame_pointer;
	enum unwind_end end = UNWIND_COPY_TOO_SHORT;
	if (walk->stack.size == 0)
		end = UNWIND_NOT_SAMPLED;
	else if (stack_pointer - walk->stack.start > walk->stack.size)
		end = UNWIND_SWITCHED;
	else if (rule->kind == RULE_FRAME_POINTER)
		end = object_go_table(walk->code.mapping.object) ? UNWIND_SWITCHED : UNWIND_NO_DATA;

	if (!rule->has_frame_record ||
	    !frame_state_get(state, walk->arch->frame_pointer, &frame_pointer))
		return end;
	/* Go's assembly may save the frame pointer and then use the register for something else. */
	if (rule->kind == RULE_OFFSETS && !rule->cfa_from_frame_pointer &&
	    frame_pointer != stack_pointer + (uint64_t)rule->cfa_offset +
				     (uint64_t)rule->frame_pointer_offset)
		return end;
	return walk_join_kernel_chain(walk, frame_pointer, end);
}

/* Returns false, with no end, if a row needs a register that the reduced rules did not keep. */
static bool walk_once(struct walk *walk, bool all_registers, enum unwind_end *end)
{
	struct frame_state state = walk->innermost;
	enum frame_evidence evidence = FRAME_PROVEN;
	walk_restart(walk);
	while ((!walk->guide || walk_follow_guide(walk, &state, &evidence, end)) &&
	       walk_push(walk, frame_state_address(&state), evidence, end)) {
		enum rule_kind kind = walk->rule.kind;
		if (kind == RULE_OUTERMOST || kind == RULE_SWITCHES_STACK) {
			*end = kind == RULE_OUTERMOST ? UNWIND_COMPLETE : UNWIND_SWITCHED;
			return true;
		}
		enum step_result result = step(walk, all_registers, &state);
		if (result == STEP_NEEDS_REGISTER && !all_registers)
			return false;
		if (result != STEP_DONE) {
			*end = result == STEP_OUTSIDE_COPY ? walk_beyond_copy(walk, &state)
							   : UNWIND_NO_DATA;
			return true;
		}
		state.pc &= ~walk->arch->return_address_tag_bits;
		bool is_without_data = kind == RULE_FRAME_POINTER || kind == RULE_STUB;
		evidence =
			is_without_data && state.pc_is_return_address ? FRAME_LIKELY : FRAME_PROVEN;
	}
	if (*end == UNWIND_BAD_FRAME && evidence == FRAME_LIKELY)
		*end = UNWIND_NO_DATA;
	return true;
}

enum unwind_end walk_by_rules(struct walk *walk)
{
	enum unwind_end end = UNWIND_NO_DATA;
	if (!walk_once(walk, false, &end))
		walk_once(walk, true, &end);
	return end;
}
