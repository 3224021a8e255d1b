/* Adds frames to a walk, refusing addresses that are not code. */
#include "unwind/walk.h"

#include "programs/programs.h"
#include "unwind/guide.h"

enum { LONGEST_CALL_BYTES = 8 };

static bool location_ends_call(const struct arch *arch, struct code_location location)
{
	uint8_t code[LONGEST_CALL_BYTES];
	uint64_t start = location.address + 1 - sizeof(code);
	/* Code that cannot be read proves nothing either way. */
	if (!arch->ends_with_call ||
	    object_read(location.object, start, code, sizeof(code)) != sizeof(code))
		return true;
	return arch->ends_with_call(code + sizeof(code), sizeof(code));
}

static bool walk_find_code(struct walk *walk, uint64_t runtime_address, struct walked_code *code)
{
	const struct mapping *mapping =
		machine_find_mapping(walk->machine, walk->process, runtime_address);
	if (!mapping)
		return false;
	bool is_jit = object_identity(mapping->object)->kind == OBJECT_JIT;
	*code = (struct walked_code){*mapping,
				     is_jit ? NULL : rule_cache_of(&walk->rules, mapping->object)};
	return true;
}

void walk_append(struct walk *walk, struct code_location location)
{
	vector_push(&walk->frames, location);
	vector_push(&walk->labels, walk->options.label_frame(walk->options.context, location));
}

static void walk_push_jit(struct walk *walk, uint64_t runtime_address)
{
	struct object *jit = walk->code.mapping.object;
	bool has_records = walk->arch->has_frame_records;
	walk->rule = (struct rule){.kind = has_records ? RULE_FRAME_POINTER : RULE_UNKNOWN,
				   .has_frame_record = has_records};
	struct code_location location = {.object = jit};
	if (!walk->guide || !walk->guide->locate ||
	    !walk->guide->locate(walk->guide, runtime_address, !walk->frames.count, &location))
		location.address =
			object_bind_jit_address(jit, runtime_address, walk->record->time_ns);
	walk_append(walk, location);
}

/* No call leads to a signal trampoline, or to the root that Go gives a goroutine. */
static bool rule_check_return_site(struct rule *rule, const struct arch *arch,
				   struct code_location location)
{
	if (!rule->is_return_site)
		rule->is_return_site = rule->is_signal_frame || rule->kind == RULE_OUTERMOST ||
				       location_ends_call(arch, location);
	return rule->is_return_site;
}

bool walk_push(struct walk *walk, uint64_t runtime_address, enum frame_evidence evidence,
	       enum unwind_end *end)
{
	const struct mapping *mapping = &walk->code.mapping;
	bool is_mapped = walk->frames.count && runtime_address >= mapping->start &&
			 runtime_address < mapping->end;
	*end = UNWIND_BAD_FRAME;
	if (!is_mapped && !walk_find_code(walk, runtime_address, &walk->code))
		return false;
	if (walk->frames.count >= walk->options.max_frames) {
		*end = UNWIND_TOO_DEEP;
		return false;
	}
	if (!walk->code.rules) {
		walk_push_jit(walk, runtime_address);
		return true;
	}

	struct code_location location = {mapping->object, runtime_address - mapping->bias};
	struct cached_rule *known = object_rules_find(walk->code.rules, walk->arch, location);
	if (evidence == FRAME_LIKELY && !rule_check_return_site(&known->rule, walk->arch, location))
		return false;
	walk->rule = known->rule;
	if (known->rule.is_signal_frame && walk->frames.count) {
		/* The handler returns to the trampoline's first byte; the byte before is not its.
		 */
		location.address++;
		walk_append(walk, location);
		return true;
	}
	if (!known->has_label)
		known->label = walk->options.label_frame(walk->options.context, location);
	known->has_label = true;
	vector_push(&walk->frames, location);
	vector_push(&walk->labels, known->label);
	return true;
}

void walk_restart(struct walk *walk)
{
	walk->frames.count = walk->labels.count = walk->stack_pointers.count = 0;
}

bool walk_follow_guide(struct walk *walk, struct frame_state *state, enum frame_evidence *evidence,
		       enum unwind_end *end)
{
	for (uint32_t steps = 0; steps < walk->options.max_frames; steps++) {
		if (walk->frames.count >= walk->options.max_frames)
			break;
		vector_resize(&walk->stack_pointers, walk->frames.count + 1);
		frame_state_get(state, walk->arch->stack_pointer,
				&vector_last(&walk->stack_pointers));
		enum guide_step step = walk->guide->step(walk->guide, walk, state, end);
		if (step == GUIDE_PASSES)
			return true;
		/* The last frame is no longer the one that walk_push remembers. */
		walk->code.mapping.end = 0;
		*evidence = FRAME_LIKELY;
		if (step == GUIDE_ENDED)
			return false;
	}
	*end = UNWIND_TOO_DEEP;
	return false;
}
