/*
 * Nearly every caller lies in the mapping of its callee, and has a cached rule of plain offsets.
 * This takes a run of such frames with all that it needs in registers. It stops before any frame
 * about which walk_push or step_by_offsets would have something to decide.
 */
#include "unwind/guide.h"
#include "unwind/steps.h"

enum { WORD_BYTES = 8, MAX_RUN_FRAMES = 256 };

static bool is_plain(const struct cached_rule *known)
{
	const struct rule *rule = &known->rule;
	return known->has_label && rule->kind == RULE_OFFSETS && !rule->return_in_link_register &&
	       !rule->is_signal_frame && !rule->caller_was_interrupted && !rule->is_planted;
}

static bool may_run(const struct walk *walk, const struct frame_state *state)
{
	const struct arch *arch = walk->arch;
	uint64_t needed = register_bit(arch->stack_pointer) | register_bit(arch->frame_pointer);
	return state->pc_is_return_address && state->known == needed && !state->link_known &&
	       arch->word_bytes == WORD_BYTES && walk->stack.at_hand.left >= WORD_BYTES &&
	       walk->code.rules && walk->code.rules->slots &&
	       (!walk->guide || walk->guide->passes_within_mapping) &&
	       walk->record->sample.wait.role != SAMPLE_LOOKED;
}

void walk_plain_frames(struct walk *walk, struct frame_state *state)
{
	if (!may_run(walk, state))
		return;
	const struct arch *arch = walk->arch;
	const struct mapping mapping = walk->code.mapping;
	const struct object_rules rules = *walk->code.rules;
	const uint8_t *copy = walk->stack.at_hand.next;
	const uint64_t copy_start = walk->stack.start,
		       last_word = walk->stack.at_hand.left - WORD_BYTES;
	const uint64_t address_bits = ~arch->return_address_tag_bits;
	uint64_t pc = state->pc, stack_pointer = state->registers[arch->stack_pointer],
		 frame_pointer = state->registers[arch->frame_pointer];

	size_t count = walk->frames.count,
	       most = MIN(count + MAX_RUN_FRAMES, walk->options.max_frames);
	vector_reserve(&walk->frames, most);
	vector_reserve(&walk->labels, most);
	vector_reserve(&walk->stack_pointers, most);
	const struct cached_rule *last = NULL;
	for (; count < most && pc > mapping.start && pc < mapping.end; count++) {
		struct rule_site site = {.address = pc - 1 - mapping.bias, .is_return = true};
		const struct cached_rule *known = object_rules_slot(&rules, rule_site_key(&site));
		if (!is_plain(known))
			break;
		const struct rule *rule = &known->rule;
		uint64_t cfa = (rule->cfa_from_frame_pointer ? frame_pointer : stack_pointer) +
			       (uint64_t)rule->cfa_offset;
		uint64_t return_slot = cfa + (uint64_t)rule->return_offset - copy_start;
		uint64_t pointer_slot = cfa + (uint64_t)rule->frame_pointer_offset - copy_start;
		if (cfa <= stack_pointer || return_slot > last_word ||
		    (rule->saves_frame_pointer && pointer_slot > last_word))
			break;
		uint64_t caller;
		memcpy(&caller, copy + return_slot, WORD_BYTES);
		if (!(caller & address_bits))
			break;
		if (rule->saves_frame_pointer)
			memcpy(&frame_pointer, copy + pointer_slot, WORD_BYTES);
		walk->frames.items[count] = (struct code_location){mapping.object, site.address};
		walk->labels.items[count] = known->label;
		walk->stack_pointers.items[count] = stack_pointer;
		pc = caller & address_bits;
		stack_pointer = cfa;
		last = known;
	}
	if (!last)
		return;
	walk->rule = last->rule;
	walk->frames.count = walk->labels.count = count;
	if (walk->guide)
		walk->stack_pointers.count = count;
	frame_state_set(state, arch->frame_pointer, frame_pointer);
	state_return_to(state, arch, pc, stack_pointer);
}
