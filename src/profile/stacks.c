/* Interns stacks as a prefix tree. */
#include "profile/profile_internal.h"

static uint64_t stack_hash(stack_id parent, frame_id frame)
{
	return hash_u64((uint64_t)parent << 32 | frame);
}

void stacks_reset(struct profile *profile)
{
	vector_deinit(&profile->stacks);
	for (unsigned end = 0; end < STACK_END_COUNT; end++)
		vector_push(&profile->stacks,
			    {.parent = NO_INDEX, .frame = NO_INDEX, .end = (uint8_t)end});
	stacks_reindex(profile);
}

static void stacks_link(struct profile *profile, stack_id id)
{
	const struct stored_stack *stack = &profile->stacks.items[id];
	stack_id *first = &profile->stacks.items[stack->parent].first_child;
	if (*first)
		hash_index_add(&profile->stack_index, stack_hash(stack->parent, stack->frame), id);
	else
		*first = id;
}

void stacks_reindex(struct profile *profile)
{
	profile->last_path.count = 0;
	hash_index_deinit(&profile->stack_index);
	for (stack_id id = 0; id < profile->stacks.count; id++) {
		profile->stacks.items[id].first_child = 0;
		if (!stack_is_root(id))
			stacks_link(profile, id);
	}
}

stack_id stacks_child(struct profile *profile, stack_id parent, frame_id frame)
{
	const struct stored_stack *stacks = profile->stacks.items;
	stack_id first = stacks[parent].first_child;
	if (first && stacks[first].frame == frame)
		return first;
	if (first)
		hash_index_for_each (probe, &profile->stack_index, stack_hash(parent, frame))
			if (stacks[probe.item].parent == parent &&
			    stacks[probe.item].frame == frame)
				return probe.item;
	stack_id child = (stack_id)profile->stacks.count;
	vector_push(&profile->stacks,
		    {.parent = parent, .frame = frame, .end = stacks[parent].end});
	stacks_link(profile, child);
	return child;
}

stack_id profile_intern_stack(struct profile *profile, const frame_id *frames, size_t count,
			      enum stack_end end)
{
	stack_id stack = end;
	size_t depth = 0;
	for (; depth < MIN(count, profile->last_path.count); depth++) {
		stack_id same = profile->last_path.items[depth];
		const struct stored_stack *known = &profile->stacks.items[same];
		if (known->parent != stack || known->frame != frames[count - 1 - depth])
			break;
		stack = same;
	}
	vector_reserve(&profile->last_path, count);
	profile->last_path.count = count;
	for (; depth < count; depth++) {
		stack = stacks_child(profile, stack, frames[count - 1 - depth]);
		profile->last_path.items[depth] = stack;
	}
	return stack;
}

void stacks_compact(struct profile *profile)
{
	struct stored_stack *stacks = profile->stacks.items;
	vector_for_each (slice, &profile->slices)
		vector_for_each (entry, &slice->entries)
			stacks[entry->stack].mark = 1;
	vector_for_each (held, &profile->holds)
		stacks[held->stack].mark = 1;
	for (size_t id = profile->stacks.count - 1; !stack_is_root((stack_id)id); id--)
		stacks[stacks[id].parent].mark |= stacks[id].mark;

	__typeof__(profile->stacks) kept = {0};
	for (stack_id id = 0; id < profile->stacks.count; id++) {
		if (!stacks[id].mark && !stack_is_root(id))
			continue;
		stack_id parent = stack_is_root(id) ? NO_INDEX : stacks[stacks[id].parent].mark;
		stacks[id].mark = (stack_id)kept.count;
		vector_push(&kept,
			    {.parent = parent, .frame = stacks[id].frame, .end = stacks[id].end});
	}
	vector_for_each (slice, &profile->slices) {
		hash_index_deinit(&slice->index);
		vector_for_each (entry, &slice->entries)
			entry->stack = stacks[entry->stack].mark;
	}
	vector_for_each (held, &profile->holds)
		held->stack = stacks[held->stack].mark;
	vector_deinit(&profile->stacks);
	profile->stacks = kept;
	stacks_reindex(profile);
}
