/* Adds frames to a walk, refusing addresses that are not code. */
#include "unwind/walk.h"

#include "base/text.h"
#include "programs/programs.h"
#include "unwind/guide.h"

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
	walk->rule = rule_of_frame_pointer(walk->arch);
	struct code_location location = {.object = jit};
	if (!walk->guide || !walk->guide->locate ||
	    !walk->guide->locate(walk->guide, runtime_address, !walk->frames.count, &location))
		location.address =
			object_bind_jit_address(jit, runtime_address, walk->record->time_ns);
	walk_append(walk, location);
}

/* No call leads to a signal trampoline, or to the root that Go gives a goroutine. */
static bool walk_check_return_site(const struct walk *walk, struct rule *rule,
				   struct code_location location)
{
	/* Any stray pointer to a function that never returns would pass for one of these. */
	if (rule->is_planted)
		return walk->rule.from_cfi && walk->rule.has_frame_record;
	if (!rule->is_return_site)
		rule->is_return_site =
			rule->is_signal_frame || location_ends_call(walk->arch, location) ||
			(rule->kind == RULE_OUTERMOST && object_go_table(location.object));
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
	struct rule_site site = {location.object, walk->arch, location.address,
				 evidence != FRAME_EXACT};
	struct cached_rule *known = object_rules_find(walk->code.rules, &site);
	if (evidence == FRAME_LIKELY && !walk_check_return_site(walk, &known->rule, location))
		return false;
	walk->rule = known->rule;
	if ((known->rule.is_signal_frame || known->rule.is_planted) && site.is_return) {
		/* The return is to the code's first byte; the byte before is not its. */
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

bool walk_peek_caller(struct walk *walk, uint64_t return_address, struct code_location *location,
		      struct rule *rule)
{
	struct walked_code code;
	uint64_t call = (return_address & ~walk->arch->return_address_tag_bits) - 1;
	if (!walk_find_code(walk, call, &code))
		return false;
	*location = (struct code_location){code.mapping.object, call - code.mapping.bias};
	struct rule_site site = {location->object, walk->arch, location->address, true};
	*rule = code.rules ? object_rules_find(code.rules, &site)->rule
			   : rule_of_frame_pointer(walk->arch);
	return true;
}

static const char *frame_name(struct code_location frame)
{
	struct symbol symbol;
	return object_find_symbol(frame.object, frame.address, &symbol) ? symbol.name : NULL;
}

bool location_is_main(struct code_location location)
{
	return string_equal(frame_name(location), "main");
}

bool frame_starts_thread(const struct rule *rule, struct code_location caller,
			 const struct code_location *callee)
{
	static const char *const starters[] = {"__libc_start_call_main", "__libc_start_main",
					       "libc_start_main_stage2", "start_thread"};
	if (rule->starts_threads)
		return true;
	if (object_identity(caller.object)->kind != OBJECT_FILE)
		return false;
	const char *name = frame_name(caller);
	for (size_t i = 0; i < ARRAY_COUNT(starters); i++)
		if (string_equal(name, starters[i]))
			return true;
	/* A launcher can call the main of a library, so it is the program's or nothing. */
	return callee && callee->object != caller.object && object_entry_point(callee->object) &&
	       location_is_main(*callee);
}

bool walk_reached_thread_start(const struct walk *walk)
{
	const struct code_location *last = &vector_last(&walk->frames);
	return frame_starts_thread(&walk->rule, *last, walk->frames.count > 1 ? last - 1 : NULL);
}

void walk_restart(struct walk *walk)
{
	walk->interruption.is_known = false;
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
