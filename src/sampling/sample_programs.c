/* Attaches the programs that run at each sample. */
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

#include "base/memory.h"
#include "sampling/counters.h"

struct program_post {
	atomic_uint references;
	atomic_bool is_filled;
	struct sample_programs programs;
};

struct program_post *program_post_create(void)
{
	return program_post_retain(xcalloc(1, sizeof(struct program_post)));
}

struct program_post *program_post_retain(struct program_post *post)
{
	if (post)
		post->references++;
	return post;
}

void program_post_release(struct program_post *post)
{
	if (!post || --post->references)
		return;
	if (post->is_filled) {
		cleanup_close(&post->programs.perf_event);
		cleanup_close(&post->programs.tracepoint);
		cleanup_close(&post->programs.kprobe);
	}
	free(post);
}

void program_post_fill(struct program_post *post, struct sample_programs programs)
{
	post->programs = (struct sample_programs){fcntl(programs.perf_event, F_DUPFD_CLOEXEC, 0),
						  fcntl(programs.tracepoint, F_DUPFD_CLOEXEC, 0),
						  fcntl(programs.kprobe, F_DUPFD_CLOEXEC, 0)};
	post->is_filled = true;
}

void counters_take_posted_programs(struct counters *counters, const struct program_post *post)
{
	if (!post || !post->is_filled || counters->has_programs)
		return;
	counters->programs = post->programs;
	counters->has_programs = true;
	counters_give_programs(counters);
}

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

void counters_gate_event(const struct counters *counters, uint32_t event, int program_fd)
{
	/* On one counter it serves them all. On two it would run twice. */
	vector_for_each (counter, &counters->open)
		if (counter->event == event && !counter->is_retired &&
		    ioctl(counter->fd, PERF_EVENT_IOC_SET_BPF, program_fd) == 0)
			return;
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
