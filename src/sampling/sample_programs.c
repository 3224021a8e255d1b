/* Attaches the programs that run at each sample. */
#include <sys/ioctl.h>

#include "sampling/counters.h"

static const struct planned_event *event_wanting_program(const struct counters *counters,
							 const struct counter *counter)
{
	const struct planned_event *planned =
		counter->event == SIDE_EVENT ? NULL : counters->plan->events.items[counter->event];
	/* The filter hands its samples on by itself. */
	return planned && !counter->is_retired && !planned->is_filtered &&
			       planned->attr.sample_type & PERF_SAMPLE_STACK_USER
		       ? planned
		       : NULL;
}

static bool is_tracepoint(const struct planned_event *planned)
{
	return planned->attr.type == PERF_TYPE_TRACEPOINT;
}

void counters_give_programs(struct counters *counters)
{
	if (!counters->has_programs)
		return;
	/* A tracepoint runs every program that any of its counters has, for as long as that is
	 * open. */
	CLEANUP(u64_map_deinit) struct u64_map served = {0};
	vector_for_each (counter, &counters->open) {
		const struct planned_event *planned = event_wanting_program(counters, counter);
		if (planned && is_tracepoint(planned) && counter->has_program)
			u64_map_insert(&served, planned->attr.config)->value = 1;
	}
	const struct sample_programs *programs = &counters->programs;
	vector_for_each (counter, &counters->open) {
		const struct planned_event *planned = event_wanting_program(counters, counter);
		if (!planned || counter->has_program)
			continue;
		if (!is_tracepoint(planned))
			counter->has_program = ioctl(counter->fd, PERF_EVENT_IOC_SET_BPF,
						     programs->perf_event) == 0;
		else if (!u64_map_insert(&served, planned->attr.config)->value++)
			counter->has_program =
				ioctl(counter->fd, PERF_EVENT_IOC_SET_BPF, programs->kprobe) == 0 ||
				ioctl(counter->fd, PERF_EVENT_IOC_SET_BPF, programs->tracepoint) ==
					0;
	}
}

bool counters_programs_need_inheriting(const struct counters *counters)
{
	vector_for_each (counter, &counters->open) {
		const struct planned_event *planned = event_wanting_program(counters, counter);
		if (planned && counter->is_on_thread && !is_tracepoint(planned))
			return true;
	}
	return false;
}
