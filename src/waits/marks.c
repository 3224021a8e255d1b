/* Interns marks as frames of an object with no name, at addresses made from their names. */
#include "waits/marks.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "profile/profile_internal.h"

void wait_marks_deinit(struct wait_marks *marks)
{
	vector_deinit(&marks->path);
}

static object_id object_of_kind(struct wait_marks *marks, enum code_kind kind)
{
	bool is_kernel = kind == CODE_KERNEL;
	object_id *known = is_kernel ? &marks->kernel_object : &marks->own_object;
	struct profile_object object = {
		.kind = kind, .name = is_kernel ? "[kernel]" : "", .has_foreign_addresses = true};
	if (!*known)
		*known = profile_add_object(marks->profile, &object) + 1;
	return *known - 1;
}

static void name_frame(struct wait_marks *marks, frame_id frame, object_id object, const char *name)
{
	struct profile_function function = {.object = object, .name = name, .linkage_name = name};
	struct frame_line line = {.function = profile_intern_function(marks->profile, &function)};
	profile_name_frame(marks->profile, frame, &line, 1);
}

static frame_id named_frame(struct wait_marks *marks, enum code_kind kind, uint64_t address,
			    const char *name)
{
	object_id object = object_of_kind(marks, kind);
	bool is_new;
	frame_id frame = profile_intern_frame(marks->profile, object, address, &is_new);
	if (is_new)
		name_frame(marks, frame, object, name);
	return frame;
}

/* Its low half is left for a thread's number. */
static uint64_t address_of_name(const char *name)
{
	return (hash_string(name) >> 33 | 1) << 32;
}

frame_id wait_marks_kernel_function(struct wait_marks *marks, const char *name)
{
	return named_frame(marks, CODE_KERNEL, hash_string(name) >> 1, name);
}

static frame_id waker_frame(struct wait_marks *marks, const struct waker *waker)
{
	object_id object = object_of_kind(marks, CODE_USER);
	uint64_t address = address_of_name(waker->name) | (uint32_t)MAX(waker->tid, 0);
	bool is_new;
	frame_id frame = profile_intern_frame(marks->profile, object, address, &is_new);
	if (is_new) {
		AUTO_FREE char *name = xasprintf(WOKEN_BY_PREFIX "%s]", waker->name);
		name_frame(marks, frame, object, name);
	}
	return frame;
}

stack_id wait_marks_waker(struct wait_marks *marks, const struct waker *waker)
{
	struct profile *profile = marks->profile;
	stack_id stack = stacks_child(profile, STACK_COMPLETE, waker_frame(marks, waker));
	if (waker->is_truncated)
		stack = stacks_child(profile, stack,
				     named_frame(marks, CODE_USER, 0, TRUNCATED_NAME));
	for (size_t i = waker->count; i-- > 0;)
		stack = stacks_child(profile, stack, waker->frames[i]);
	return stack;
}

stack_id wait_marks_append(struct wait_marks *marks, stack_id stack, enum thread_state state,
			   stack_id waker)
{
	struct profile *profile = marks->profile;
	stack = stacks_child(profile, stack,
			     named_frame(marks, CODE_USER, state, wait_mark_name(state)));
	for (; !stack_is_root(waker); waker = profile->stacks.items[waker].parent)
		vector_push(&marks->path, profile->stacks.items[waker].frame);
	while (marks->path.count)
		stack = stacks_child(profile, stack, marks->path.items[--marks->path.count]);
	return stack;
}
