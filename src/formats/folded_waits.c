/* Folded stacks name no event, but those of waits are known by their marks. */
#include "base/clock.h"
#include "base/memory.h"
#include "formats/codecs.h"
#include "profile/profile_internal.h"

/* For each stack, whether it holds the mark of a state. The caller frees the array. */
static bool *find_marked_stacks(const struct profile *profile)
{
	bool *is_marked = xcalloc(profile->stacks.count, sizeof(*is_marked));
	for (stack_id id = STACK_END_COUNT; id < profile->stacks.count; id++) {
		const struct stored_stack *stack = &profile->stacks.items[id];
		uint32_t line = profile->frames.items[stack->frame].first_line;
		const struct stored_function *function =
			&profile->functions.items[profile->lines.items[line].function];
		is_marked[id] = is_marked[stack->parent] ||
				(function->is_marker && wait_mark_state(function->about.name));
	}
	return is_marked;
}

static enum event_span find_span(const struct profile *profile)
{
	AUTO_FREE bool *is_marked = find_marked_stacks(profile);
	bool has_waits = false, has_others = false;
	vector_for_each (slice, &profile->slices) {
		vector_for_each (entry, &slice->entries) {
			has_waits |= is_marked[entry->stack];
			has_others |= !is_marked[entry->stack];
		}
	}
	if (!has_waits || profile->summary.samples > INT64_MAX / NS_PER_US)
		return SPAN_NONE;
	return has_others ? SPAN_WALL : SPAN_OFF_CPU;
}

void folded_recognize_waits(struct profile *profile)
{
	enum event_span span = profile->events.count == 1 ? find_span(profile) : SPAN_NONE;
	if (!span)
		return;
	profile->events.count = 0;
	profile_add_event(profile,
			  &(struct profile_event){
				  .name = span == SPAN_WALL ? WALL_EVENT_NAME : OFF_CPU_EVENT_NAME,
				  .period_is_ns = true,
				  .has_no_counts = true,
				  .span = span,
			  });
	vector_for_each (slice, &profile->slices) {
		vector_for_each (entry, &slice->entries)
			entry->amount.weight *= NS_PER_US;
		vector_for_each (sum, &slice->by_event)
			sum->weight *= NS_PER_US;
	}
}
