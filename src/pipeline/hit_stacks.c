/* Takes the stacks that a tracer copied into a profile, and gives them names for its reports. */
#include "pipeline/hit_stacks.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "pipeline/resolve.h"
#include "profile/profile_internal.h"

/* Within the time for which the machine keeps a process that has exited. */
#define PATIENCE_NS (1500 * NS_PER_MS)

static struct resolved_sample resolve(struct pipeline *pipeline, const struct hit_stack *stack)
{
	struct resolved_sample resolved = pipeline_resolve(pipeline, stack->record, true);
	if (!stack->returned_from.object)
		return resolved;
	frame_id leaf = namer_frame(pipeline->namer, stack->returned_from, true);
	vector_push(&pipeline->frames, leaf);
	frame_id *frames = pipeline->frames.items;
	memmove(frames + 1, frames, resolved.count * sizeof(*frames));
	frames[0] = leaf;
	resolved.frames = frames;
	resolved.count++;
	return resolved;
}

static const struct profile_object *object_of(const struct profile *profile, frame_id frame)
{
	return profile_object_at(profile, profile->frames.items[frame].object);
}

static void name_frames(const struct pipeline *pipeline, struct resolved_sample resolved,
			string_list *names)
{
	const struct profile *profile = pipeline->profile;
	bool has_program = false;
	for (size_t i = 0; i < resolved.count; i++)
		has_program |= object_of(profile, resolved.frames[i])->kind == CODE_JIT;

	string_list_deinit(names);
	enum frame_fate fate, last = FRAME_KEPT;
	for (size_t i = 0; i < resolved.count; i++, last = fate) {
		fate = frame_choice_fate(pipeline->hit_frames,
					 object_of(profile, resolved.frames[i]));
		if (fate == FRAME_MASKED && last != FRAME_MASKED)
			vector_push(names, xstrdup(GENERATED_NAME));
		if (!frame_fate_keeps(fate, has_program))
			continue;
		const struct stored_frame *frame = &profile->frames.items[resolved.frames[i]];
		for (uint32_t line = 0; line < frame->line_count; line++) {
			function_id id = profile->lines.items[frame->first_line + line].function;
			vector_push(names,
				    string_printable(profile->functions.items[id].about.name));
		}
	}
	if (resolved.end != STACK_COMPLETE)
		vector_push(names, xstrdup(TRUNCATED_NAME));
}

static void finish(struct hit_stack *stack)
{
	free(TAKE(stack->record));
	stack->is_done = true;
}

void pipeline_take_hit_stack(struct pipeline *pipeline, struct hit_stack *stack, event_id event,
			     unnamed_stacks *unnamed)
{
	struct resolved_sample resolved = resolve(pipeline, stack);
	if (stack->weight) {
		uint64_t time_ns =
			MAX(stack->record->time_ns, pipeline->start_ns) - pipeline->start_ns;
		struct profile_sample sample = {
			.time_ns = MIN(time_ns, pipeline->latest_ns),
			.stack = profile_intern_stack(pipeline->profile, resolved.frames,
						      resolved.count, resolved.end),
			.thread = resolved.thread,
			.event = event,
			.cpu = pipeline->keeps_cpus ? stack->record->cpu : -1,
			.count = 1,
			.weight = stack->weight,
		};
		profile_add_sample(pipeline->profile, &sample);
		pipeline->sample_count++;
	}
	if (stack->wants_names)
		name_frames(pipeline, resolved, &stack->names);
	if (stack->wants_names && namer_is_busy(pipeline->namer))
		vector_push(unnamed, hit_stack_retain(stack));
	else
		finish(stack);
}

void pipeline_name_hit_stacks(struct pipeline *pipeline, unnamed_stacks *unnamed, bool is_last)
{
	bool is_settled = is_last || !namer_is_busy(pipeline->namer);
	uint64_t now_ns = clock_now_ns();
	size_t kept = 0;
	vector_for_each (each, unnamed) {
		struct hit_stack *stack = *each;
		if (!is_settled && now_ns < stack->record->time_ns + PATIENCE_NS) {
			unnamed->items[kept++] = stack;
			continue;
		}
		/* A frame's id does not last, so it is unwound again; by now its process may be
		 * gone. */
		CLEANUP(string_list_deinit) string_list names = {0};
		name_frames(pipeline, resolve(pipeline, stack), &names);
		if (names.count > stack->names.count) {
			string_list first = stack->names;
			stack->names = names;
			names = first;
		}
		finish(stack);
		hit_stack_release(stack);
	}
	unnamed->count = kept;
	if (is_last)
		vector_deinit(unnamed);
}
