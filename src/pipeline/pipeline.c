/* Takes in records, and counts their samples. */
#include "pipeline/pipeline.h"

#include "base/clock.h"
#include "base/memory.h"
#include "pipeline/memory_budget.h"
#include "pipeline/switches.h"

/* A recording's CPU time is put into the profile in steps well below a slice. */
#define RECORDED_TIME_STEP_NS (10 * NS_PER_MS)

static uint32_t pipeline_label_frame(void *context, struct code_location location)
{
	return namer_frame(((struct pipeline *)context)->namer, location, false);
}

static void pipeline_on_machinery_found(void *context, struct object *object)
{
	namer_mark_machinery(((struct pipeline *)context)->namer, object);
}

static void pipeline_on_object_changed(void *context, struct object *object)
{
	unwinder_forget(((struct pipeline *)context)->unwinder, object);
}

struct pipeline *pipeline_create(const struct pipeline_setup *setup)
{
	bool live = setup->is_live;
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));
	pipeline->profile = setup->profile;
	pipeline->store = setup->store;
	pipeline->notes = setup->notes;
	pipeline->is_live = live;
	pipeline->own_pid = live ? getpid() : 0;
	pipeline->has_callers = setup->call_graph != CALL_GRAPH_NONE;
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
	pipeline->runtimes = runtimes_create(&(struct runtimes_setup){
		.machine = pipeline->machine,
		.unwinder = pipeline->unwinder,
		.store = setup->store,
		.notes = setup->notes,
		.label_frame = pipeline_label_frame,
		.found_machinery = pipeline_on_machinery_found,
		.context = pipeline,
	});
	struct namer_options naming = {
		.demangles = !setup->no_demangle,
		.reads_dwarf = !setup->no_dwarf,
		.is_live = live,
		.bell = setup->bell,
		.notes = setup->notes,
		.changed = pipeline_on_object_changed,
		.context = pipeline,
	};
	pipeline->namer = namer_create(setup->profile, setup->store, &naming);
	return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	switches_destroy(pipeline->switches);
	runtimes_destroy(pipeline->runtimes);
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
	if (event->span)
		described = (struct profile_event){
			.name = event->name, .period_is_ns = true, .span = event->span};
	cpu_account_add_event(&pipeline->cpu_account, (uint32_t)pipeline->events.count, event);
	vector_push(&pipeline->events,
		    {
			    .id = event->is_helper
					  ? 0
					  : profile_add_event(pipeline->profile, &described),
			    .call_graph = call_graph,
			    .measures_cpu_time = event->measures_cpu_time,
			    .is_counted = !event->is_helper && !event->span,
		    });
	switches_add_event(pipeline, event);
}

uint64_t pipeline_time(struct pipeline *pipeline, uint64_t record_time_ns)
{
	/* Counters run before the sampler is ready. Their samples need their own time to count in.
	 */
	bool is_early =
		!pipeline->latest_ns && record_time_ns && record_time_ns < pipeline->start_ns;
	if (pipeline->is_clipped)
		record_time_ns = MIN(record_time_ns, pipeline->stop_ns ?: UINT64_MAX);
	else if (!pipeline->start_ns || is_early)
		pipeline->start_ns = record_time_ns;
	uint64_t time_ns =
		record_time_ns > pipeline->start_ns ? record_time_ns - pipeline->start_ns : 0;
	pipeline->latest_ns = MAX(pipeline->latest_ns, time_ns);
	return time_ns;
}

static void pipeline_account_for(struct pipeline *pipeline, const struct record *sample)
{
	struct cpu_account *account = &pipeline->cpu_account;
	if (!pipeline->is_live && pipeline->latest_ns >= account->since_ns + RECORDED_TIME_STEP_NS)
		cpu_account_advance_recording(account, pipeline->profile, pipeline->latest_ns);
	/* A recording keeps the samples of idle CPUs, which are those of pid 0. */
	if (pipeline->is_live || sample->pid != 0)
		cpu_account_add_sample(account, sample);
}

static bool pipeline_clips(const struct pipeline *pipeline, const struct record *record)
{
	return pipeline->is_clipped && (record->time_ns < pipeline->start_ns ||
					record->time_ns > (pipeline->stop_ns ?: UINT64_MAX));
}

static void pipeline_count_sample(struct pipeline *pipeline, const struct record *record)
{
	if (record->sample.event >= pipeline->events.count)
		return;
	const struct pipeline_event *event = &pipeline->events.items[record->sample.event];
	/* A wait that began too early may still end in time. */
	bool is_clipped = pipeline_clips(pipeline, record);
	if (is_clipped && !event->leaves_cpu)
		return;
	if (event->measures_cpu_time && pipeline->leaves_out_idle &&
	    kernel_map_is_idle(pipeline->kernel_map, record))
		return;

	struct resolved_sample resolved =
		pipeline_resolve(pipeline, record, event->call_graph != CALL_GRAPH_NONE);
	if (pipeline->switches)
		switches_take_counted(pipeline->switches, record, &resolved);
	pipeline->sample_count++;
	pipeline_account_for(pipeline, record);
	if (!event->is_counted || is_clipped)
		return;
	struct profile_sample sample = {
		.time_ns = pipeline_time(pipeline, record->time_ns),
		.stack = profile_intern_stack(pipeline->profile, resolved.frames, resolved.count,
					      resolved.end),
		.thread = resolved.thread,
		.event = event->id,
		.cpu = pipeline->keeps_cpus ? record->cpu : -1,
		.count = 1,
		.weight = MAX(record->sample.period, 1),
	};
	profile_add_sample(pipeline->profile, &sample);
}

void pipeline_take(struct pipeline *pipeline, const struct record *record)
{
	machine_apply(pipeline->machine, record);
	runtimes_apply(pipeline->runtimes, record);
	if (record->type == RECORD_EXIT)
		namer_catch_up(pipeline->namer);
	kernel_map_apply(pipeline->kernel_map, record);
	bool is_counted =
		record->type == RECORD_SAMPLE && record->sample.wait.role == SAMPLE_COUNTED;
	if (pipeline->switches && !is_counted)
		switches_take(pipeline->switches, record);
	if (is_counted)
		pipeline_count_sample(pipeline, record);
	else if (pipeline_clips(pipeline, record))
		return;
	else if (record->type == RECORD_LOST)
		profile_add_lost(pipeline->profile, pipeline_time(pipeline, record->time_ns),
				 record->lost_count, 0);
	else if (record->type == RECORD_THROTTLE)
		profile_add_lost(pipeline->profile, pipeline_time(pipeline, record->time_ns), 0, 1);
	else if (record->type == RECORD_CPU_TIME)
		cpu_account_add_reading(&pipeline->cpu_account, pipeline->profile, record,
					pipeline_time(pipeline, record->time_ns));
	else if (record->type == RECORD_MULTIPLEXED)
		profile_set_multiplexed(pipeline->profile,
					pipeline->events.items[record->multiplexed.event].id,
					record->multiplexed.running_share);
}

void pipeline_advance(struct pipeline *pipeline, uint64_t record_time_ns)
{
	if (record_time_ns)
		pipeline_time(pipeline, record_time_ns);
	if (pipeline->switches)
		switches_advance(pipeline->switches, record_time_ns != 0);
	machine_advance(pipeline->machine, record_time_ns);
	runtimes_advance(pipeline->runtimes, record_time_ns);
	pipeline_fit_to_memory(pipeline);
	profile_advance(pipeline->profile, pipeline->latest_ns);
	if (profile_wants_sweep(pipeline->profile)) {
		profile_sweep(pipeline->profile);
		namer_forget_ids(pipeline->namer);
		unwinder_forget(pipeline->unwinder, NULL);
	}
	pipeline_tell_of_folding(pipeline);
}

void pipeline_finish(struct pipeline *pipeline)
{
	if (pipeline->switches)
		switches_finish(pipeline->switches);
	if (!pipeline->is_live)
		cpu_account_advance_recording(&pipeline->cpu_account, pipeline->profile,
					      pipeline->latest_ns);
}

void pipeline_refresh_names(struct pipeline *pipeline)
{
	namer_refresh(pipeline->namer);
}
