/* Joins a sample's kernel and user frames, and counts it. */
#include "pipeline/pipeline.h"

#include "base/memory.h"
#include "pipeline/frame_names.h"

static const enum stack_end stack_ends[] = {
	[UNWIND_COMPLETE] = STACK_COMPLETE,	  [UNWIND_COPY_TOO_SHORT] = STACK_COPY_TOO_SHORT,
	[UNWIND_TOO_DEEP] = STACK_TOO_DEEP,	  [UNWIND_NO_DATA] = STACK_NO_UNWIND_DATA,
	[UNWIND_BAD_FRAME] = STACK_BAD_FRAME,	  [UNWIND_SWITCHED] = STACK_SWITCHED,
	[UNWIND_NOT_SAMPLED] = STACK_NOT_SAMPLED, [UNWIND_DROPPED] = STACK_DROPPED,
};

static uint32_t pipeline_label_frame(void *context, struct code_location location)
{
	return namer_frame(((struct pipeline *)context)->namer, location, false);
}

struct pipeline *pipeline_create(const struct pipeline_setup *setup)
{
	bool live = setup->is_live;
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));
	pipeline->profile = setup->profile;
	pipeline->max_frames = setup->max_frames;
	pipeline->leaves_out_idle = live;
	pipeline->keeps_cpus = !setup->no_cpus;
	if (setup->no_times)
		profile_ignore_time(setup->profile);
	pipeline->machine = machine_create(setup->store, setup->arch, live);
	pipeline->kernel_map = kernel_map_create(setup->store, live, setup->notes);
	struct unwinder_options unwinding = {
		.kind = setup->unwinder,
		.kernel_arch = setup->arch,
		.max_frames = pipeline->max_frames,
		.trust_frame_pointers = setup->call_graph == CALL_GRAPH_FP,
		.label_frame = pipeline_label_frame,
		.context = pipeline,
	};
	pipeline->unwinder =
		unwinder_create(&unwinding, pipeline->machine, setup->store, setup->notes);
	pipeline->probed_stacks = (struct probed_stacks){.unwinder = pipeline->unwinder,
							 .machine = pipeline->machine,
							 .kernel_map = pipeline->kernel_map,
							 .arch = setup->arch};
	struct namer_options naming = {.demangles = !setup->no_demangle,
				       .reads_dwarf = !setup->no_dwarf,
				       .bell = setup->bell};
	pipeline->namer = namer_create(setup->profile, setup->store, &naming);
	return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	namer_destroy(pipeline->namer);
	probed_stacks_deinit(&pipeline->probed_stacks);
	unwinder_destroy(pipeline->unwinder);
	kernel_map_destroy(pipeline->kernel_map);
	machine_destroy(pipeline->machine);
	vector_deinit(&pipeline->events);
	vector_deinit(&pipeline->frames);
	free(pipeline);
}

void pipeline_add_event(struct pipeline *pipeline, const struct sampled_event *event,
			enum call_graph_mode call_graph)
{
	struct profile_event described = {
		.name = event->name,
		.frequency_hz = event->frequency_hz,
		.period = event->period,
		.measures_cpu_time = event->measures_cpu_time,
		.period_is_ns = event->period_is_ns,
	};
	vector_push(&pipeline->events, {profile_add_event(pipeline->profile, &described),
					call_graph, event->measures_cpu_time});
}

static uint64_t pipeline_time(struct pipeline *pipeline, uint64_t record_time_ns)
{
	/* Counters run before the sampler is ready. Their samples need their own time to count in.
	 */
	bool is_early =
		!pipeline->latest_ns && record_time_ns && record_time_ns < pipeline->start_ns;
	if (!pipeline->start_ns || is_early)
		pipeline->start_ns = record_time_ns;
	uint64_t time_ns =
		record_time_ns > pipeline->start_ns ? record_time_ns - pipeline->start_ns : 0;
	pipeline->latest_ns = MAX(pipeline->latest_ns, time_ns);
	return time_ns;
}

static void pipeline_push(struct pipeline *pipeline, struct code_location location)
{
	vector_push(&pipeline->frames,
		    namer_frame(pipeline->namer, location, pipeline->frames.count == 0));
}

static void pipeline_push_kernel_frames(struct pipeline *pipeline, const struct record *record,
					bool with_callers)
{
	struct address_chain chain = record->sample.kernel_chain;
	if (!with_callers || chain.count == 0)
		chain = (struct address_chain){&record->sample.ip, 1};
	const struct object *previous = NULL;
	for (uint32_t i = 0; i < chain.count; i++) {
		uint64_t address = kernel_map_frame_address(pipeline->kernel_map, chain, i);
		struct code_location location =
			kernel_map_locate(pipeline->kernel_map, address, record->time_ns);
		bool is_placeholder = object_is_placeholder(location.object);
		if (is_placeholder)
			location.address = 0;
		if (!is_placeholder || location.object != previous)
			pipeline_push(pipeline, location);
		previous = location.object;
	}
}

static enum stack_end pipeline_push_frames(struct pipeline *pipeline, const struct record *record,
					   const struct thread *thread, bool with_callers)
{
	const struct sample *sample = &record->sample;
	if (sample->in_kernel) {
		pipeline_push_kernel_frames(pipeline, record, with_callers);
		if (!with_callers)
			return STACK_NOT_SAMPLED;
		/* The kernel's own frames used up its limit: user frames would hide the gap. */
		if (sample->chain_at_limit && sample->user_chain.count == 0)
			return STACK_TOO_DEEP;
		if (thread->is_kernel_thread || record->pid == 0)
			return STACK_COMPLETE;
	}
	struct user_stack stack =
		probed_stacks_unwind(&pipeline->probed_stacks, thread->process, record);
	if (stack.count)
		pipeline_push(pipeline, stack.frames[0]);
	for (size_t i = 1; with_callers && i < stack.count; i++)
		vector_push(&pipeline->frames, stack.labels[i]);
	return with_callers ? stack_ends[stack.end] : STACK_NOT_SAMPLED;
}

static void pipeline_count_sample(struct pipeline *pipeline, const struct record *record)
{
	if (record->sample.event >= pipeline->events.count)
		return;
	const struct pipeline_event *event = &pipeline->events.items[record->sample.event];
	if (event->measures_cpu_time && pipeline->leaves_out_idle &&
	    kernel_map_is_idle(pipeline->kernel_map, record))
		return;

	const char *cgroup = machine_cgroup(pipeline->machine, record);
	const struct thread *thread = machine_thread(pipeline->machine, record);
	struct profile_thread described = {thread->pid, thread->tid, thread->name, cgroup};
	struct profile_sample sample = {
		.time_ns = pipeline_time(pipeline, record->time_ns),
		.thread = profile_intern_thread(pipeline->profile, &described),
		.event = event->id,
		.cpu = pipeline->keeps_cpus ? record->cpu : -1,
		.count = 1,
		.weight = MAX(record->sample.period, 1),
	};
	pipeline->frames.count = 0;
	enum stack_end end = pipeline_push_frames(pipeline, record, thread,
						  event->call_graph != CALL_GRAPH_NONE);
	if (pipeline->frames.count > pipeline->max_frames) {
		pipeline->frames.count = pipeline->max_frames;
		end = STACK_TOO_DEEP;
	}
	sample.stack = profile_intern_stack(pipeline->profile, pipeline->frames.items,
					    pipeline->frames.count, end);
	profile_add_sample(pipeline->profile, &sample);
	pipeline->sample_count++;
}

void pipeline_take(struct pipeline *pipeline, const struct record *record)
{
	machine_apply(pipeline->machine, record);
	kernel_map_apply(pipeline->kernel_map, record);
	if (record->type == RECORD_SAMPLE)
		pipeline_count_sample(pipeline, record);
	else if (record->type == RECORD_LOST)
		profile_add_lost(pipeline->profile, pipeline_time(pipeline, record->time_ns),
				 record->lost_count, 0);
	else if (record->type == RECORD_THROTTLE)
		profile_add_lost(pipeline->profile, pipeline_time(pipeline, record->time_ns), 0, 1);
}

void pipeline_advance(struct pipeline *pipeline, uint64_t record_time_ns)
{
	if (record_time_ns)
		pipeline_time(pipeline, record_time_ns);
	profile_advance(pipeline->profile, pipeline->latest_ns);
	if (profile_wants_sweep(pipeline->profile)) {
		profile_sweep(pipeline->profile);
		namer_forget_ids(pipeline->namer);
		unwinder_forget(pipeline->unwinder, NULL);
	}
}

static void pipeline_on_object_changed(void *context, struct object *object)
{
	unwinder_forget(((struct pipeline *)context)->unwinder, object);
}

void pipeline_refresh_names(struct pipeline *pipeline)
{
	namer_refresh(pipeline->namer, pipeline_on_object_changed, pipeline);
}
