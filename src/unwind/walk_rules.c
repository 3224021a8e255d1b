/* The cached unwinder: walks a stack copy by each address's rule. */
#include "unwind/cfi_row.h"
#include "unwind/steps.h"

void state_return_to(struct frame_state *state, const struct arch *arch, uint64_t pc,
		     uint64_t stack_pointer)
{
	state->pc = pc;
	state->pc_is_return_address = true;
	state->link_known = false;
	state->known &= register_bit(arch->frame_pointer);
	frame_state_set(state, arch->stack_pointer, stack_pointer);
}

enum step_result step_by_offsets(const struct walk *walk, const struct rule *rule,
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

static enum step_result step_by_row(struct walk *walk, struct frame_state *state)
{
	struct code_location location = {walk->code.mapping.object,
					 frame_state_address(state) - walk->code.mapping.bias};
	Dwarf_Frame *row = object_rules_find_row(walk->code.rules, location);
	return row ? cfi_row_step(row, walk->arch, walk->code.mapping.bias, &walk->stack, state)
		   : STEP_FAILED;
}

/* Where a frame record can lie anywhere in its frame, a step by it loses the stack pointer. */
static bool find_stack_pointer(const struct walk *walk, struct frame_state *state)
{
	const struct rule *rule = &walk->rule;
	uint64_t record;
	if ((state->known & register_bit(walk->arch->stack_pointer)) ||
	    rule->kind == RULE_FRAME_POINTER || rule->cfa_from_frame_pointer)
		return true;
	if (!rule->has_frame_record || !frame_state_get(state, walk->arch->frame_pointer, &record))
		return false;
	frame_state_set(state, walk->arch->stack_pointer,
			record - (uint64_t)rule->frame_pointer_offset - (uint64_t)rule->cfa_offset);
	return true;
}

static enum step_result step(struct walk *walk, bool all_registers, struct frame_state *state)
{
	if (!find_stack_pointer(walk, state))
		return STEP_FAILED;
	switch (walk->rule.kind) {
	case RULE_OFFSETS:
		return all_registers && walk->rule.from_cfi
			       ? step_by_row(walk, state)
			       : step_by_offsets(walk, &walk->rule, state);
	case RULE_CFI_ROW:
		return step_by_row(walk, state);
	case RULE_INFERRED:
		return step_by_inference(walk, state);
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
	if ((rule->kind == RULE_OFFSETS || rule->kind == RULE_INFERRED) &&
	    !rule->cfa_from_frame_pointer &&
	    frame_pointer != stack_pointer + (uint64_t)rule->cfa_offset +
				     (uint64_t)rule->frame_pointer_offset)
		return end;
	return walk_join_kernel_chain(walk, frame_pointer, end);
}

/* Whoever makes a stack by hand marks its end with zeros. Only unwind data can vouch for them. */
static bool is_zeroed_root(const struct walk *walk, const struct frame_state *caller)
{
	uint64_t frame_pointer;
	return caller->pc == 0 && caller->pc_is_return_address && walk->rule.from_cfi &&
	       frame_state_get(caller, walk->arch->frame_pointer, &frame_pointer) && !frame_pointer;
}

static void walk_note_interruption(struct walk *walk, const struct frame_state *state)
{
	struct interruption *interruption = &walk->interruption;
	if (interruption->is_known || !state->link_known)
		return;
	interruption->link = state->link;
	interruption->is_known =
		frame_state_get(state, walk->arch->frame_pointer, &interruption->frame_pointer);
}

/* Returns false, with no end, if a row needs a register that the reduced rules did not keep. */
static bool walk_once(struct walk *walk, bool all_registers, enum unwind_end *end)
{
	struct frame_state state = walk->innermost;
	enum frame_evidence evidence = FRAME_PROVEN;
	walk_restart(walk);
	while ((!walk->guide || walk_follow_guide(walk, &state, &evidence, end)) &&
	       walk_push_state(walk, &state, evidence, end)) {
		enum rule_kind kind = walk->rule.kind;
		if (kind == RULE_OUTERMOST || kind == RULE_SWITCHES_STACK) {
			*end = kind == RULE_OUTERMOST ? UNWIND_COMPLETE : UNWIND_SWITCHED;
			return true;
		}
		if (walk->record->sample.wait.role == SAMPLE_LOOKED)
			walk_find_lost_registers(walk, &state);
		enum step_result result = step(walk, all_registers, &state);
		if (result == STEP_NEEDS_REGISTER && !all_registers)
			return false;
		if (result != STEP_DONE) {
			*end = result == STEP_OUTSIDE_COPY ? walk_beyond_copy(walk, &state)
							   : UNWIND_NO_DATA;
			return true;
		}
		state.pc &= ~walk->arch->return_address_tag_bits;
		if (is_zeroed_root(walk, &state)) {
			*end = UNWIND_COMPLETE;
			return true;
		}
		if (walk->rule.is_signal_frame)
			walk_note_interruption(walk, &state);
		bool is_without_data = walk->rule.kind == RULE_FRAME_POINTER || kind == RULE_STUB;
		evidence =
			is_without_data && state.pc_is_return_address ? FRAME_LIKELY : FRAME_PROVEN;
		if (evidence == FRAME_PROVEN && !all_registers)
			walk_plain_frames(walk, &state);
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
	/* musl has no unwind data for its own last frames. */
	bool is_at_start = (end == UNWIND_NO_DATA || end == UNWIND_BAD_FRAME) &&
			   walk->frames.count && walk_reached_thread_start(walk);
	return is_at_start ? UNWIND_COMPLETE : end;
}
