/* Puts a precise address in place of the frames that were entered or left after it. */
#include "pipeline/precise_leaf.h"

#include "pipeline/frame_names.h"

/* The interrupt comes some tens of instructions late, which is time for a call or two. */
enum { MAX_LATER_CALLS = 2 };

static bool starts_elsewhere(const struct arch *arch, const struct sample *sample)
{
	struct address_chain chain = sample->in_kernel ? sample->kernel_chain : sample->user_chain;
	if (chain.count)
		return chain.addresses[0] != sample->ip;
	if (sample->in_kernel || !sample->register_mask ||
	    !(sample->register_mask >> arch->perf_pc & 1))
		return false;
	uint64_t before = sample->register_mask & ((UINT64_C(1) << arch->perf_pc) - 1);
	return sample->registers[__builtin_popcountll(before)] != sample->ip;
}

static struct code_location locate(struct pipeline *pipeline, const struct record *record,
				   struct process *process)
{
	if (record->sample.in_kernel)
		return kernel_map_locate(pipeline->kernel_map, record->sample.ip, record->time_ns);
	struct record bare = *record;
	bare.sample = (struct sample){.ip = record->sample.ip};
	return unwinder_unwind(pipeline->unwinder, process, &bare).frames[0];
}

static bool is_in_function(const struct profile *profile, frame_id frame, struct code_location of)
{
	object_id object;
	uint64_t address;
	struct symbol symbol;
	return profile_frame_at(profile, frame, &object, &address) &&
	       profile_object_at(profile, object)->handle == of.object &&
	       object_find_symbol(of.object, of.address, &symbol) &&
	       address - symbol.start < symbol.size;
}

void precise_leaf_apply(struct pipeline *pipeline, const struct record *record,
			struct process *process)
{
	const struct sample *sample = &record->sample;
	/* An event that is not precise has the same address in both places. */
	if (!sample->ip || !pipeline->frames.count ||
	    !starts_elsewhere(pipeline->probed_stacks.arch, sample))
		return;
	struct code_location exact = locate(pipeline, record, process);
	if (object_is_placeholder(exact.object))
		exact.address = 0;
	/*
	 * If its function is not on the stack, it has returned, and the top frame is either its
	 * caller or that one's next callee. Leaving that frame out invents no call.
	 */
	size_t own = 0;
	for (size_t i = MIN(MAX_LATER_CALLS + 1, pipeline->frames.count); i-- > 0;)
		if (is_in_function(pipeline->profile, pipeline->frames.items[i], exact))
			own = i;
	while (own--)
		vector_remove(&pipeline->frames, 0);
	pipeline->frames.items[0] = namer_frame(pipeline->namer, exact, true);
}
