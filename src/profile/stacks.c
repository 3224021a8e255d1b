/* Interns stacks as a prefix tree. */
#include "base/cleanup.h"
#include "base/key_sort.h"
#include "base/memory.h"
#include "profile/profile_internal.h"

static uint64_t stack_hash(stack_id parent, frame_id frame)
{
	return hash_u64((uint64_t)parent << 32 | frame);
}

void stacks_reset(struct profile *profile)
{
	vector_deinit(&profile->stacks);
	for (unsigned end = 0; end < STACK_END_COUNT; end++)
		vector_push(&profile->stacks, {.parent = end, .frame = NO_INDEX, .end = end});
	stacks_reindex(profile);
}

static void stacks_link(struct profile *profile, stack_id id)
{
	const struct stored_stack *stack = &profile->stacks.items[id];
	if (stack->parent != id - 1)
		hash_index_add(&profile->stack_index, stack_hash(stack->parent, stack->frame), id);
}

void stacks_reindex(struct profile *profile)
{
	profile->last_path.count = 0;
	hash_index_deinit(&profile->stack_index);
	profile->indexed_stacks = STACK_END_COUNT;
}

stack_id stacks_child(struct profile *profile, stack_id parent, frame_id frame)
{
	const struct stored_stack *stacks = profile->stacks.items;
	stack_id child = (stack_id)profile->stacks.count;
	while (profile->indexed_stacks < child)
		stacks_link(profile, profile->indexed_stacks++);
	if (parent + 1 < child) {
		if (stacks[parent + 1].parent == parent && stacks[parent + 1].frame == frame)
			return parent + 1;
		hash_index_for_each (probe, &profile->stack_index, stack_hash(parent, frame))
			if (stacks[probe.item].parent == parent &&
			    stacks[probe.item].frame == frame)
				return probe.item;
	}
	vector_push(&profile->stacks,
		    {.parent = parent, .frame = frame, .end = stacks[parent].end});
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

/* By the hash alone, as the stack itself is not in the cache yet. A root if there is none. */
static stack_id stacks_guess_child(const struct profile *profile, stack_id parent, frame_id frame)
{
	const struct stored_stack *next = &profile->stacks.items[parent + 1];
	if (parent + 1 < profile->stacks.count && next->parent == parent && next->frame == frame)
		return parent + 1;
	hash_index_for_each (probe, &profile->stack_index, stack_hash(parent, frame))
		return probe.item;
	return STACK_COMPLETE;
}

void stacks_expect(const struct profile *profile, struct coming_stack *coming, size_t count)
{
	const struct hash_index *index = &profile->stack_index;
	while (count && index->slots) {
		size_t kept = 0;
		for (size_t i = 0; i < count; i++) {
			struct coming_stack stack = coming[i];
			if (!stack.count)
				continue;
			stack.root = stacks_guess_child(profile, stack.root,
							stack.frames[--stack.count]);
			if (stack_is_root(stack.root) || !stack.count)
				continue;
			__builtin_prefetch(&profile->stacks.items[stack.root]);
			__builtin_prefetch(&index->slots[stack_hash(stack.root,
								    stack.frames[stack.count - 1]) &
							 (index->capacity - 1)]);
			coming[kept++] = stack;
		}
		count = kept;
	}
}

static void stacks_renumber(struct profile *profile, const stack_id *new_ids)
{
	vector_for_each (slice, &profile->slices) {
		hash_index_deinit(&slice->index);
		vector_for_each (entry, &slice->entries)
			entry->stack = new_ids[entry->stack];
	}
	vector_for_each (held, &profile->holds)
		held->stack = new_ids[held->stack];
	stacks_reindex(profile);
}

void stacks_compact(struct profile *profile)
{
	struct stored_stack *stacks = profile->stacks.items;
	AUTO_FREE stack_id *new_ids = xcalloc(profile->stacks.count, sizeof(*new_ids));
	vector_for_each (slice, &profile->slices)
		vector_for_each (entry, &slice->entries)
			new_ids[entry->stack] = true;
	vector_for_each (held, &profile->holds)
		new_ids[held->stack] = true;
	for (size_t id = profile->stacks.count - 1; !stack_is_root((stack_id)id); id--)
		new_ids[stacks[id].parent] |= new_ids[id];

	stack_id kept = 0;
	for (stack_id id = 0; id < profile->stacks.count; id++) {
		if (!new_ids[id] && !stack_is_root(id))
			continue;
		new_ids[id] = kept;
		stacks[kept] = stacks[id];
		stacks[kept++].parent = new_ids[stacks[id].parent];
	}
	profile->stacks.count = profile->stacks.capacity = kept;
	profile->stacks.items = xreallocarray(stacks, kept, sizeof(*stacks));
	stacks_renumber(profile, new_ids);
}

/* Each stack is followed by all that it calls. The roots stay where they are. */
static stack_id *stacks_preorder(const struct profile *profile)
{
	const struct stored_stack *stacks = profile->stacks.items;
	stack_id count = (stack_id)profile->stacks.count;
	/* First how many lie below each, and then where its next child goes. */
	AUTO_FREE stack_id *room = xcalloc(count, sizeof(*room));
	for (stack_id id = count - 1; !stack_is_root(id); id--)
		room[stacks[id].parent] += room[id] + 1;
	stack_id *new_ids = xcalloc(count, sizeof(*new_ids)), next = STACK_END_COUNT;
	for (stack_id root = 0; root < STACK_END_COUNT; root++) {
		new_ids[root] = root;
		next += room[root];
		room[root] = next - room[root];
	}
	for (stack_id id = STACK_END_COUNT; id < count; id++) {
		new_ids[id] = room[stacks[id].parent];
		room[stacks[id].parent] += room[id] + 1;
		room[id] = new_ids[id] + 1;
	}
	return new_ids;
}

static void slice_sort_by_stack(struct slice *slice)
{
	size_t count = slice->entries.count;
	AUTO_FREE struct keyed *order = xcalloc(count, sizeof(*order));
	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){slice->entries.items[i].stack, i};
	keyed_sort(order, count);
	if (count)
		keyed_reorder(order, count, slice->entries.items, sizeof(struct slice_entry));
}

void profile_order_stacks(struct profile *profile)
{
	enum { LEAST_BEYOND_CACHES = 1 << 18 };
	if (profile->stacks.count < LEAST_BEYOND_CACHES || profile->is_ordered)
		return;
	profile->is_ordered = true;
	AUTO_FREE stack_id *new_ids = stacks_preorder(profile);
	struct stored_stack *ordered = xcalloc(profile->stacks.count, sizeof(*ordered));
	for (stack_id id = 0; id < profile->stacks.count; id++) {
		struct stored_stack stack = profile->stacks.items[id];
		stack.parent = new_ids[stack.parent];
		ordered[new_ids[id]] = stack;
	}
	free(profile->stacks.items);
	profile->stacks.items = ordered;
	profile->stacks.capacity = profile->stacks.count;
	stacks_renumber(profile, new_ids);
	vector_for_each (slice, &profile->slices)
		slice_sort_by_stack(slice);
}
