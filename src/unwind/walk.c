/* Adds frames to a walk, refusing addresses that are not code. */
#include "unwind/walk.h"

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

static bool walk_find_mapping(struct walk *walk, uint64_t runtime_address, struct mapping *mapping)
{
	*mapping = walk->mapping;
	if (walk->frames.count && runtime_address >= mapping->start &&
	    runtime_address < mapping->end)
		return true;
	const struct mapping *found =
		machine_find_mapping(walk->machine, walk->process, runtime_address);
	if (found)
		*mapping = *found;
	return found;
}

bool walk_push(struct walk *walk, uint64_t runtime_address, enum frame_evidence evidence,
	       enum unwind_end *end)
{
	struct mapping mapping;
	if (!walk_find_mapping(walk, runtime_address, &mapping)) {
		*end = UNWIND_BAD_FRAME;
		return false;
	}
	if (walk->frames.count >= walk->max_frames) {
		*end = UNWIND_TOO_DEEP;
		return false;
	}

	struct code_location location = {mapping.object, runtime_address - mapping.bias};
	if (object_identity(mapping.object)->kind == OBJECT_JIT) {
		location.address = object_bind_jit_address(mapping.object, runtime_address,
							   walk->record->time_ns);
		walk->rule = (struct rule){
			.kind = walk->arch->has_frame_records ? RULE_FRAME_POINTER : RULE_UNKNOWN,
			.has_frame_record = walk->arch->has_frame_records};
	} else {
		struct rule *rule = rule_cache_find(&walk->rules, walk->arch, location);
		/* No call leads to a signal trampoline, or to the root that Go gives a goroutine.
		 */
		if (evidence == FRAME_LIKELY && !rule->is_return_site) {
			rule->is_return_site = rule->is_signal_frame ||
					       rule->kind == RULE_OUTERMOST ||
					       location_ends_call(walk->arch, location);
			if (!rule->is_return_site) {
				*end = UNWIND_BAD_FRAME;
				return false;
			}
		}
		walk->rule = *rule;
		/* The handler returns to the trampoline's first byte; the byte before is not its.
		 */
		if (rule->is_signal_frame && walk->frames.count)
			location.address++;
	}
	walk->mapping = mapping;
	vector_push(&walk->frames, location);
	return true;
}
