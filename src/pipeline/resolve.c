/* Joins a sample's kernel and user frames. */
#include "pipeline/resolve.h"

#include "pipeline/frame_names.h"
#include "pipeline/precise_leaf.h"

static const enum stack_end stack_ends[] = {
	[UNWIND_COMPLETE] = STACK_COMPLETE,	  [UNWIND_COPY_TOO_SHORT] = STACK_COPY_TOO_SHORT,
	[UNWIND_TOO_DEEP] = STACK_TOO_DEEP,	  [UNWIND_NO_DATA] = STACK_NO_UNWIND_DATA,
	[UNWIND_BAD_FRAME] = STACK_BAD_FRAME,	  [UNWIND_SWITCHED] = STACK_SWITCHED,
	[UNWIND_NOT_SAMPLED] = STACK_NOT_SAMPLED, [UNWIND_DROPPED] = STACK_DROPPED,
};

static void pipeline_push(struct pipeline *pipeline, struct code_location location)
{
	vector_push(&pipeline->frames,
		    namer_frame(pipeline->namer, location, pipeline->frames.count == 0));
}

static void pipeline_push_kernel_frames(struct pipeline *pipeline, const struct record *record,
					bool with_callers)
{
	if (record->sample.in_guest || record->sample.in_hypervisor) {
		pipeline_push(pipeline,
			      kernel_map_locate_outside(pipeline->kernel_map, &record->sample));
		return;
	}
	struct address_chain chain = record->sample.kernel_chain;
	if (!with_callers || chain.count == 0)
		chain = (struct address_chain){&record->sample.ip, 1};
	const struct object *previous = NULL;
	for (uint32_t i = 0; i < chain.count; i++) {
		uint64_t address = kernel_map_frame_address(pipeline->kernel_map, chain, i);
		struct code_location location =
			kernel_map_locate(pipeline->kernel_map, address, record->time_ns);
		bool is_placeholder = object_is_placeholder(location.object);
		if (is_placeholder)
			location.address = 0;
		if (!is_placeholder || location.object != previous)
			pipeline_push(pipeline, location);
		previous = location.object;
	}
}

static enum stack_end pipeline_push_frames(struct pipeline *pipeline, const struct record *record,
					   const struct thread *thread, bool with_callers)
{
	const struct sample *sample = &record->sample;
	if (sample->in_kernel) {
		pipeline_push_kernel_frames(pipeline, record, with_callers);
		if (!with_callers)
			return STACK_NOT_SAMPLED;
		/* The kernel's own frames used up its limit: user frames would hide the gap. */
		if (sample->chain_at_limit && sample->user_chain.count == 0)
			return STACK_TOO_DEEP;
		if (thread->is_kernel_thread || record->pid == 0)
			return STACK_COMPLETE;
	}
	runtimes_begin_sample(pipeline->runtimes, thread->process, record);
	struct user_stack stack =
		probed_stacks_unwind(&pipeline->probed_stacks, thread->process, record);
	stack = runtimes_finish_sample(pipeline->runtimes, record, stack, with_callers);
	if (stack.count && !pipeline->frames.count)
		namer_count_leaf(pipeline->namer, stack.frames[0].object);
	for (size_t i = 0; i < (with_callers ? stack.count : MIN(stack.count, 1)); i++)
		vector_push(&pipeline->frames, stack.labels[i]);
	return with_callers ? stack_ends[stack.end] : STACK_NOT_SAMPLED;
}

struct resolved_sample pipeline_resolve(struct pipeline *pipeline, const struct record *record,
					bool with_callers)
{
	const char *cgroup = machine_cgroup(pipeline->machine, record);
	const struct thread *thread = machine_thread(pipeline->machine, record);
	struct profile_thread described = {thread->pid, thread->tid, thread->name, cgroup};
	thread_id id = profile_intern_thread(pipeline->profile, &described);
	pipeline->frames.count = 0;
	enum stack_end end = pipeline_push_frames(pipeline, record, thread, with_callers);
	precise_leaf_apply(pipeline, record, thread->process);
	if (pipeline->frames.count > pipeline->max_frames) {
		pipeline->frames.count = pipeline->max_frames;
		end = STACK_TOO_DEEP;
	}
	return (struct resolved_sample){id, pipeline->frames.items, pipeline->frames.count, end};
}
