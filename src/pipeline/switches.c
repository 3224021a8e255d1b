/* Resolves the stacks of waits and wakers, and hands them to the ledger. */
#include "pipeline/switches.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "machine/kernel_roles.h"
#include "pipeline/kernel_text.h"
#include "profile/profile_internal.h"
#include "records/sched_fields.h"
#include "sampling/procfs.h"
#include "waits/ledger.h"

#define LEAST_SAMPLE_GAP_NS (250 * NS_PER_MS)
#define ADVANCE_INTERVAL_NS (500 * NS_PER_MS)
enum { PERIODS_PER_GAP = 4 };

struct switches {
	struct pipeline *pipeline;
	struct ledger ledger;
	struct kernel_text kernel_text;
	frame_list frames;
	uint64_t advanced_ns;
};

static thread_id identify_thread(void *context, int32_t pid, int32_t tid)
{
	struct pipeline *pipeline = context;
	struct record record = {.type = RECORD_SAMPLE,
				.pid = pid,
				.tid = tid,
				.sample = {.in_kernel = true, .stack_unreadable = true}};
	AUTO_FREE char *cgroup =
		pipeline->is_live && procfs_is_ours() ? procfs_read_cgroup(pid, tid) : NULL;
	const struct thread *thread = machine_thread(pipeline->machine, &record);
	return profile_intern_thread(
		pipeline->profile,
		&(struct profile_thread){
			.pid = pid, .tid = tid, .name = thread->name, .cgroup = cgroup});
}

static uint64_t longest_sample_gap_ns(const struct sampled_event *clock)
{
	uint64_t period_ns = clock->period_is_ns ? clock->period : NS_PER_SECOND;
	if (clock->frequency_hz)
		period_ns = NS_PER_SECOND / clock->frequency_hz;
	uint64_t gap_ns = MIN(period_ns, NS_PER_SECOND) * PERIODS_PER_GAP;
	return clock->is_user_only ? gap_ns : MAX(gap_ns, LEAST_SAMPLE_GAP_NS);
}

void switches_add_event(struct pipeline *pipeline, const struct sampled_event *event)
{
	struct pipeline_event *added = &vector_last(&pipeline->events);
	added->leaves_cpu = !pipeline->is_live && string_equal(event->name, "sched:sched_switch");
	if (event->measures_cpu_time && !pipeline->sample_gap_ns) {
		added->feeds_wall = true;
		pipeline->sample_gap_ns = longest_sample_gap_ns(event);
	}
	struct switches *switches = pipeline->switches;
	if (event->span && !switches) {
		switches = pipeline->switches = xcalloc(1, sizeof(*switches));
		switches->pipeline = pipeline;
		switches->ledger = (struct ledger){
			.books = {pipeline->profile,
				  {.profile = pipeline->profile},
				  NO_EVENT,
				  NO_EVENT},
			.identify = identify_thread,
			.context = pipeline,
		};
	}
	if (!switches)
		return;
	switches->ledger.longest_sample_gap_ns = pipeline->sample_gap_ns;
	struct wait_books *books = &switches->ledger.books;
	event_id *entered = event->span == SPAN_WALL ? &books->wall : &books->off_cpu;
	if (event->span && *entered == NO_EVENT)
		*entered = added->id;
}

void switches_destroy(struct switches *switches)
{
	if (!switches)
		return;
	ledger_deinit(&switches->ledger);
	kernel_text_deinit(&switches->kernel_text);
	vector_deinit(&switches->frames);
	free(switches);
}

/* Only time inside the run counts. */
static struct thread_moment moment_of(const struct switches *switches, const struct record *record)
{
	struct pipeline *pipeline = switches->pipeline;
	uint64_t time_ns = MIN(record->time_ns, pipeline->stop_ns ?: UINT64_MAX);
	return (struct thread_moment){record->pid, record->tid,
				      pipeline_time(pipeline, MAX(time_ns, pipeline->start_ns))};
}

/* NULL for a frame outside the kernel. */
static const char *kernel_function_at(const struct profile *profile, frame_id id)
{
	const struct stored_frame *frame = &profile->frames.items[id];
	if (!frame->line_count ||
	    !code_kind_is_kernel(profile_object_at(profile, frame->object)->kind))
		return NULL;
	const struct frame_line *own =
		&profile->lines.items[frame->first_line + frame->line_count - 1];
	return profile->functions.items[own->function].about.name;
}

/* What takes the sample is no part of the wait, and nor is the switch itself. */
static struct resolved_sample without_tracing(const struct profile *profile,
					      struct resolved_sample sample)
{
	for (; sample.count; sample.count--, sample.frames++) {
		const char *name = kernel_function_at(profile, *sample.frames);
		if (!name || (!string_starts_with(name, "perf_trace_") &&
			      !string_starts_with(name, "__traceiter_") &&
			      !string_equal(name, "__schedule")))
			break;
	}
	return sample;
}

static struct profile_held place_of(struct profile *profile, const struct resolved_sample *sample)
{
	return (struct profile_held){
		profile_intern_stack(profile, sample->frames, sample->count, sample->end),
		sample->thread};
}

static struct resolved_sample resolve(struct pipeline *pipeline, const struct record *record)
{
	return pipeline_resolve(pipeline, record, pipeline->has_callers);
}

static void take_leaving(struct switches *switches, const struct record *record,
			 struct resolved_sample sample, enum thread_state state)
{
	struct profile *profile = switches->pipeline->profile;
	sample = without_tracing(profile, sample);
	ledger_leaving(&switches->ledger, moment_of(switches, record), place_of(profile, &sample),
		       state);
}

static void take_look(struct switches *switches, const struct record *record)
{
	struct pipeline *pipeline = switches->pipeline;
	const struct thread *thread = machine_thread(pipeline->machine, record);
	struct resolved_sample sample = {.end = thread->is_kernel_thread ? STACK_COMPLETE
									 : STACK_NOT_SAMPLED};
	frame_list *frames = &switches->frames;
	frames->count = 0;
	if (pipeline->has_callers)
		kernel_text_frames(&switches->kernel_text, pipeline, &switches->ledger.books.marks,
				   record, frames);
	if (record->sample.register_mask) {
		struct record in_user_code = *record;
		const struct mapping *code =
			machine_find_mapping(pipeline->machine, thread->process, record->sample.ip);
		const struct arch *arch = code ? object_identity(code->object)->arch : NULL;
		in_user_code.sample.user_is_32_bit =
			arch ? arch->word_bytes == 4 : record->sample.ip <= UINT32_MAX;
		sample = resolve(pipeline, &in_user_code);
		for (size_t i = 0; i < sample.count; i++)
			vector_push(frames, sample.frames[i]);
	}
	sample.thread = identify_thread(pipeline, record->pid, record->tid);
	sample.frames = frames->items;
	sample.count = MIN(frames->count, pipeline->max_frames);
	sample.end = sample.count < frames->count ? STACK_TOO_DEEP : sample.end;
	ledger_looked(&switches->ledger, moment_of(switches, record),
		      place_of(pipeline->profile, &sample), record->sample.wait.state);
}

/*
 * How many frames are an interrupt's, or 0 if a thread does the waking. A softirq that a thread
 * runs as it leaves its own work, as for a packet on loopback, is that thread's doing.
 */
static size_t count_interrupt_frames(const struct profile *profile,
				     const struct resolved_sample *sample,
				     enum waking_context context)
{
	bool is_interrupt = context == WAKING_IN_HARDIRQ;
	size_t count = 0;
	while (context != WAKING_IN_THREAD && count < sample->count) {
		const char *name = kernel_function_at(profile, sample->frames[count]);
		if (!name)
			break;
		count++;
		if (kernel_roles_of(name) & ROLE_ENTRY_STUB)
			return is_interrupt || !string_starts_with(name, "asm_exc_") ? count : 0;
		is_interrupt |= strstr(name, "irq_exit") != NULL;
	}
	return is_interrupt ? count : 0;
}

static stack_id resolve_waker(struct switches *switches, const struct record *record)
{
	struct profile *profile = switches->pipeline->profile;
	struct resolved_sample sample =
		without_tracing(profile, resolve(switches->pipeline, record));
	struct waker waker = {INTERRUPT_WAKER_NAME, 0, sample.frames,
			      count_interrupt_frames(profile, &sample, record->sample.wait.context),
			      false};
	if (!waker.count && record->sample.wait.context != WAKING_IN_HARDIRQ) {
		const struct profile_thread *thread = &profile->threads.items[sample.thread].about;
		waker = (struct waker){thread->name, thread->tid, sample.frames, sample.count,
				       sample.count && sample.end != STACK_COMPLETE};
	}
	return wait_marks_waker(&switches->ledger.books.marks, &waker);
}

static void take_sample(struct switches *switches, const struct record *record)
{
	const struct sample *sample = &record->sample;
	if (sample->wait.role == SAMPLE_LEAVING)
		take_leaving(switches, record, resolve(switches->pipeline, record),
			     sample->wait.state);
	else if (sample->wait.role == SAMPLE_LOOKED)
		take_look(switches, record);
	else if (ledger_is_asleep(&switches->ledger, sample->wait.woken_tid))
		ledger_wake(&switches->ledger, sample->wait.woken_tid,
			    moment_of(switches, record).time_ns,
			    sample->wait.role == SAMPLE_WAKING ? resolve_waker(switches, record)
							       : STACK_COMPLETE);
}

/* A recording's made-up records have no time, and tell of no switch. */
static bool is_of_watched_thread(const struct switches *switches, const struct record *record)
{
	return record->tid > 0 && record->time_ns && record->pid != switches->pipeline->own_pid;
}

void switches_take(struct switches *switches, const struct record *record)
{
	struct ledger *ledger = &switches->ledger;
	if (record->type == RECORD_SAMPLE)
		take_sample(switches, record);
	else if (record->type == RECORD_LOST)
		ledger_loss(ledger, moment_of(switches, record).time_ns);
	else if (!is_of_watched_thread(switches, record))
		return;
	else if (record->type == RECORD_SWITCH)
		ledger_switch(ledger, moment_of(switches, record), record->switch_kind);
	else if (record->type == RECORD_FORK && !record->fork.happened_earlier)
		ledger_fork(ledger, moment_of(switches, record));
	else if (record->type == RECORD_COMM)
		ledger_rename(ledger, moment_of(switches, record), record->comm.is_exec);
	else if (record->type == RECORD_EXIT)
		ledger_exit(ledger, moment_of(switches, record));
	switches->pipeline->sample_count += record->type == RECORD_SWITCH;
}

void switches_take_counted(struct switches *switches, const struct record *record,
			   const struct resolved_sample *resolved)
{
	struct pipeline *pipeline = switches->pipeline;
	const struct pipeline_event *event = &pipeline->events.items[record->sample.event];
	if (!is_of_watched_thread(switches, record))
		return;
	if (event->leaves_cpu) {
		struct sched_fields fields = sched_fields_of_recorded_switch(&record->sample);
		take_leaving(switches, record, *resolved,
			     sched_fields_state(&fields, &record->sample));
	} else if (event->feeds_wall) {
		ledger_sampled(&switches->ledger, moment_of(switches, record),
			       place_of(pipeline->profile, resolved));
	}
}

static uint64_t present_of(const struct pipeline *pipeline)
{
	return MIN(pipeline->latest_ns, (pipeline->stop_ns ?: UINT64_MAX) - pipeline->start_ns);
}

void switches_advance(struct switches *switches, bool is_urgent)
{
	uint64_t time_ns = present_of(switches->pipeline);
	if (!is_urgent && time_ns < switches->advanced_ns + ADVANCE_INTERVAL_NS)
		return;
	switches->advanced_ns = time_ns;
	ledger_advance(&switches->ledger, time_ns);
}

void switches_finish(struct switches *switches)
{
	ledger_finish(&switches->ledger, present_of(switches->pipeline));
}
