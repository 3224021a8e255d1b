/* Drops the names that a profile no longer uses, by copying the rest into fresh tables. */
#include "profile/profile_internal.h"

/* In the old tables, a mark is the new id plus one. */
static function_id function_copy(struct profile *old, struct profile *fresh, function_id id)
{
	struct stored_function *function = &old->functions.items[id];
	if (!function->mark)
		function->mark = profile_intern_function(fresh, &function->about) + 1;
	return function->mark - 1;
}

static frame_id frame_copy(struct profile *old, struct profile *fresh, frame_id id)
{
	struct stored_frame *frame = &old->frames.items[id];
	if (frame->mark)
		return frame->mark - 1;
	bool is_new;
	frame_id copy = profile_intern_frame(fresh, frame->object, frame->address, &is_new);
	if (!is_new)
		copy = profile_add_frame(fresh, frame->object, frame->address);
	if (frame->line_count) {
		struct frame_line *lines = old->lines.items + frame->first_line;
		for (uint32_t i = 0; i < frame->line_count; i++)
			lines[i].function = function_copy(old, fresh, lines[i].function);
		profile_name_frame(fresh, copy, lines, frame->line_count);
	}
	frame->mark = copy + 1;
	return copy;
}

static thread_id thread_copy(struct profile *old, struct profile *fresh, thread_id id)
{
	struct stored_thread *thread = &old->threads.items[id];
	if (!thread->mark)
		thread->mark =
			profile_intern_thread_from(fresh, &thread->about, thread->origin) + 1;
	fresh->threads.items[thread->mark - 1].is_folded = thread->is_folded;
	fresh->threads.items[thread->mark - 1].state = thread->state;
	return thread->mark - 1;
}

/* After the frames. Objects keep their ids, so one that goes leaves its place vacant. */
static void objects_copy(struct profile *old, struct profile *fresh)
{
	vector_for_each (frame, &fresh->frames)
		old->objects.items[frame->object].mark = 1;
	vector_for_each (function, &fresh->functions)
		old->objects.items[function->about.object].mark = 1;
	const struct profile_object nothing = {0};
	vector_for_each (object, &old->objects) {
		object->is_vacant = object->is_retired && !object->mark;
		profile_add_object(fresh, object->is_vacant ? &nothing : &object->about);
	}
	for (object_id id = 0; id < old->objects.count; id++) {
		fresh->objects.items[id].is_retired = old->objects.items[id].is_retired;
		fresh->objects.items[id].is_vacant = old->objects.items[id].is_vacant;
	}
	old->first_vacant_object = 0;
}

void profile_drop_unused_names(struct profile *profile)
{
	struct profile *fresh = profile_create();
	vector_for_each (event, &profile->events)
		profile_add_event(fresh, event);
	for (stack_id id = STACK_END_COUNT; id < profile->stacks.count; id++) {
		struct stored_stack *stack = &profile->stacks.items[id];
		stack->frame = frame_copy(profile, fresh, stack->frame);
	}
	stacks_reindex(profile);
	objects_copy(profile, fresh);
	vector_for_each (slice, &profile->slices) {
		hash_index_deinit(&slice->index);
		vector_for_each (entry, &slice->entries)
			entry->thread = thread_copy(profile, fresh, entry->thread);
	}
	vector_for_each (held, &profile->holds)
		if (held->thread != NO_INDEX)
			held->thread = thread_copy(profile, fresh, held->thread);
	SWAP(profile->strings, fresh->strings);
	SWAP(profile->events, fresh->events);
	SWAP(profile->objects, fresh->objects);
	SWAP(profile->functions, fresh->functions);
	SWAP(profile->function_index, fresh->function_index);
	SWAP(profile->frames, fresh->frames);
	SWAP(profile->frame_index, fresh->frame_index);
	SWAP(profile->lines, fresh->lines);
	SWAP(profile->threads, fresh->threads);
	SWAP(profile->thread_index, fresh->thread_index);
	profile_destroy(fresh);
}
