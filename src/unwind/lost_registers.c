/*
 * Of a sleeping thread, /proc gives neither the frame pointer nor the link register. They are
 * worked out from the code, and believed only where the calls on the stack bear that out.
 */
#include "unwind/code_paths.h"
#include "unwind/steps.h"

enum { CHECKED_RECORDS = 32, WORDS_TO_CALLERS_RECORD = 1024 };

/* The verdict on the record's own caller, unless a record further up contradicts it. */
static enum call_verdict check_records(struct walk *walk, struct code_location callee,
				       uint64_t record)
{
	enum call_verdict own = CALL_LEADS_ELSEWHERE;
	struct rule rule = {.has_frame_record = true};
	for (unsigned depth = 0; depth < CHECKED_RECORDS && rule.has_frame_record; depth++) {
		uint64_t next, return_address;
		struct code_location caller;
		if (!stack_copy_read(&walk->stack, record, &next) ||
		    !stack_copy_read(&walk->stack, record + walk->arch->word_bytes,
				     &return_address))
			break;
		enum call_verdict verdict =
			walk_check_caller(walk, callee, return_address, &caller, &rule);
		if (verdict == CALL_LEADS_ELSEWHERE || (rule.has_frame_record && next <= record))
			return CALL_LEADS_ELSEWHERE;
		if (!depth)
			own = verdict;
		/* Nothing leaves a stale call of main. */
		if (!depth && location_is_main(callee) &&
		    frame_starts_thread(&rule, caller, &callee))
			return CALL_LEADS_HERE;
		if (rule.kind == RULE_FRAME_POINTER)
			break;
		callee = caller;
		record = next;
	}
	return own;
}

/*
 * Below the true record lie the function's locals, which may hold old return addresses. So where
 * the code does not give the frame's size, only a direct call of this function will do.
 */
static void find_frame_pointer(struct walk *walk, struct frame_state *state)
{
	const struct arch *arch = walk->arch;
	struct code_location callee = walk_callee(walk, state);
	struct rule_site site = {callee.object, arch, callee.address, state->pc_is_return_address};
	struct frame_depth depth = object_rules_find_depth(walk->code.rules, &site);
	uint64_t record = state->registers[arch->stack_pointer] + depth.bytes;
	if (depth.is_fixed && check_records(walk, callee, record) != CALL_LEADS_ELSEWHERE) {
		frame_state_set(state, arch->frame_pointer, record);
		return;
	}
	for (; record - walk->stack.start < walk->stack.size; record += arch->word_bytes) {
		if (check_records(walk, callee, record) == CALL_LEADS_HERE) {
			frame_state_set(state, arch->frame_pointer, record);
			return;
		}
	}
}

/* A call of the leaf, by the function at `entry`, which keeps its own return address that high. */
static bool find_call_of_leaf(struct walk *walk, struct code_location entry,
			      struct code_location leaf, int32_t height, uint64_t *return_address)
{
	AUTO_CODE_PATHS struct code_paths paths;
	struct code_path path;
	struct arch_instruction call;
	code_paths_init(&paths, entry.object, walk->arch);
	code_paths_start(&paths, entry.address, false);
	while (code_paths_next(&paths, &path)) {
		int32_t saved_height;
		if (path.has_returned || !code_paths_decode(&paths, path.address, &call) ||
		    call.flow != ARCH_FLOW_CALL ||
		    !path_find_saved_height(&path, TRACKED_LINK, &saved_height) ||
		    saved_height != height)
			continue;
		*return_address = path.address + call.bytes;
		if (call_check(&walk->calls, walk->arch,
			       (struct code_location){entry.object, *return_address - 1},
			       leaf) == CALL_LEADS_HERE)
			return true;
	}
	return false;
}

/* The leaf's caller has saved its own return address, and the call before that names it. */
static void find_link(struct walk *walk, struct frame_state *state)
{
	struct code_location leaf = walk_callee(walk, state), call, entry;
	uint64_t bottom =
		state->registers[walk->arch->stack_pointer] + (uint64_t)walk->rule.cfa_offset;
	for (int32_t word = 0; word < WORDS_TO_CALLERS_RECORD; word++) {
		int32_t height = word * walk->arch->word_bytes;
		uint64_t saved, link;
		struct rule rule;
		if (!stack_copy_read(&walk->stack, bottom + (uint64_t)height, &saved))
			return;
		if (!walk_peek_caller(walk, saved, &call, &rule) ||
		    !call_find_entry(&walk->calls, walk->arch, call, leaf.object, &entry) ||
		    !find_call_of_leaf(walk, entry, leaf, height, &link))
			continue;
		uint64_t caller_bias =
			(saved & ~walk->arch->return_address_tag_bits) - 1 - call.address;
		state->link = link +
			      (entry.object == leaf.object ? walk->code.mapping.bias : caller_bias);
		state->link_known = true;
		return;
	}
}

void walk_find_lost_registers(struct walk *walk, struct frame_state *state)
{
	const struct rule *rule = &walk->rule;
	if (!walk->code.rules || !(state->known & register_bit(walk->arch->stack_pointer)))
		return;
	bool needs_frame_pointer = rule->cfa_from_frame_pointer || rule->kind == RULE_CFI_ROW;
	if (rule->has_frame_record && needs_frame_pointer &&
	    !(state->known & register_bit(walk->arch->frame_pointer)))
		find_frame_pointer(walk, state);
	else if (rule->return_in_link_register && !state->link_known &&
		 !state->pc_is_return_address)
		find_link(walk, state);
}
