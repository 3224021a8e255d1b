/* Spreads spans of time over slices, and holds the stacks of those that have not ended. */
#include "profile/spans.h"

#include "base/text.h"
#include "profile/profile_internal.h"

static const char *const mark_names[THREAD_STATE_COUNT] = {
	[THREAD_SLEEPING] = "[sleeping]",
	[THREAD_UNINTERRUPTIBLE] = "[uninterruptible]",
	[THREAD_RUNNABLE] = "[runnable]",
};

const char *wait_mark_name(enum thread_state state)
{
	return mark_names[state];
}

enum thread_state wait_mark_state(const char *name)
{
	for (enum thread_state state = 0; *name == '[' && state < THREAD_STATE_COUNT; state++)
		if (string_equal(name, mark_names[state]))
			return state;
	return THREAD_UNKNOWN;
}

static struct slice_entry entry_of(const struct profile_span *span, struct amount amount)
{
	return (struct slice_entry){.stack = span->stack,
				    .thread = span->thread,
				    .event = (uint16_t)span->event,
				    .cpu = -1,
				    .longest_ns = (float)span->length_ns,
				    .amount = amount};
}

/* Moves `*at_ns` to the end of the span's part in one slice. Returns NULL after the last. */
static struct slice *next_part(struct profile *profile, const struct profile_span *span,
			       uint64_t *at_ns, struct amount *part)
{
	uint64_t from_ns = MAX(*at_ns, profile->first_ns);
	uint64_t to_ns = MIN(span->to_ns, PROFILE_MAX_TIME_NS);
	if (from_ns >= to_ns)
		return NULL;
	struct slice *slice = slices_find(profile, from_ns);
	*at_ns = MIN(slice->to_ns, to_ns);
	*part = (struct amount){*at_ns == to_ns, *at_ns - from_ns};
	profile->now_ns = MAX(profile->now_ns, *at_ns);
	return slice;
}

void profile_add_span(struct profile *profile, const struct profile_span *span)
{
	uint64_t at_ns = span->from_ns;
	struct amount part;
	for (struct slice *slice; (slice = next_part(profile, span, &at_ns, &part));) {
		struct slice_entry entry = entry_of(span, part);
		slice_add(slice, &entry);
		profile->summary.samples += part.count;
	}
}

void profile_extend_span(struct profile *profile, const struct profile_span *span)
{
	if (span->to_ns <= span->from_ns)
		return;
	if (span->from_ns > profile->first_ns) {
		struct slice_entry one = entry_of(span, (struct amount){.count = 1});
		struct amount taken = slice_take(slices_find(profile, span->from_ns - 1), &one);
		profile->summary.samples -= taken.count;
	}
	profile_add_span(profile, span);
}

void profile_move_span(struct profile *profile, const struct profile_span *span, stack_id stack)
{
	uint64_t at_ns = span->from_ns;
	struct amount part;
	for (struct slice *slice;
	     stack != span->stack && (slice = next_part(profile, span, &at_ns, &part));) {
		struct slice_entry entry = entry_of(span, part);
		entry.amount = slice_take(slice, &entry);
		entry.stack = stack;
		if (entry.amount.count || entry.amount.weight)
			slice_add(slice, &entry);
	}
}

void profile_set_thread_state(struct profile *profile, thread_id thread, enum thread_state state)
{
	profile->threads.items[thread].state = (uint8_t)state;
}

void profile_hold(struct profile *profile, hold_id *hold, struct profile_held held)
{
	if (!*hold && profile->free_holds.count) {
		*hold = profile->free_holds.items[--profile->free_holds.count];
	} else if (!*hold) {
		vector_push(&profile->holds, held);
		*hold = (hold_id)profile->holds.count;
	}
	profile->holds.items[*hold - 1] = held;
}

struct profile_held profile_held(const struct profile *profile, hold_id hold)
{
	return profile->holds.items[hold - 1];
}

void profile_release(struct profile *profile, hold_id *hold)
{
	if (!*hold)
		return;
	profile->holds.items[*hold - 1] = (struct profile_held){STACK_COMPLETE, NO_INDEX};
	vector_push(&profile->free_holds, *hold);
	*hold = 0;
}
