/* Feeds the engine from a live target. */
#include <sys/utsname.h>

#include "base/clock.h"
#include "engine/engine_internal.h"
#include "kernel/kernel_layout.h"
#include "tracefs/probe_group.h"

/* Under overload, requests are still answered this often. */
#define BATCH_NS (50 * NS_PER_MS)
enum { RECORDS_PER_CLOCK_READ = 64 };

/* By the time that their records have their turn, they may be gone from /proc. */
static void engine_meet_running_tasks(struct engine *engine)
{
	AUTO_VECTOR task_list tasks = {0};
	sampler_list_tasks(engine->sampler, &tasks);
	vector_for_each (task, &tasks) {
		struct record record = {.type = RECORD_RUNNING, .pid = task->pid, .tid = task->tid};
		if (task->pid != engine->target.launched_pid)
			pipeline_take(engine->pipeline, &record);
	}
}

/* The two lists go by the same numbers, even if a failed attempt used one up. */
static void engine_meet_events(struct engine *engine)
{
	for (uint32_t event = (uint32_t)engine->pipeline->events.count;
	     event < sampler_event_count(engine->sampler); event++)
		pipeline_add_event(engine->pipeline, sampler_event(engine->sampler, event),
				   engine->options->sampling.call_graph);
	if (sampler_has_tracepoint(engine->sampler))
		runtimes_expect_tracepoints(engine->pipeline->runtimes);
}

static void *read_kernel_names(void *store)
{
	uint64_t start, end;
	if (kallsyms_text_address(kernel_running_kallsyms(store)))
		kernel_text_extent(kernel_get_running(store), &start, &end);
	return NULL;
}

/* A whole box's first rows wait for kallsyms, which takes as long as all the rest of the start. */
static void engine_read_kernel_names_ahead(struct engine *engine)
{
	const struct target *target = &engine->target;
	engine->has_kernel_reader = target->whole_box || (!target->pids.count &&
							  !target->tids.count && !engine->command);
	if (engine->has_kernel_reader)
		engine->kernel_reader =
			thread_start("tui-top-names", read_kernel_names, engine->store);
}

/* The past gets about as many minutes at any rate, so that a small box levels off as soon. */
static void engine_fit_ceiling_to_rate(struct engine *engine)
{
	enum { BYTES_PER_HERTZ = 8 << 10, LEAST_BYTES = 16 << 20 };
	uint64_t hertz = sampler_event(engine->sampler, 0)->frequency_hz *
			 sampler_cpu_count(engine->sampler) * sampler_event_count(engine->sampler);
	if (hertz && !engine->pipeline->switches)
		profile_set_ceiling(engine->profile,
				    CLAMP(hertz * BYTES_PER_HERTZ, (uint64_t)LEAST_BYTES,
					  (uint64_t)PROFILE_CEILING_BYTES));
}

struct error *engine_start_sampling(struct engine *engine)
{
	const struct engine_options *options = engine->options;
	const struct arch *arch = arch_of_running_kernel();
	if (!arch)
		return error_advise(
			error_create(
				_("cannot sample: this machine's architecture is not supported")),
			_("tui-top samples on x86_64, i386, aarch64 and ppc64."));
	if (options->command) {
		TRY(command_prepare(options->command, options->command_streams, &engine->command));
		engine->target.launched_pid = command_pid(engine->command);
	}
	engine_read_kernel_names_ahead(engine);
	probe_groups_sweep();
	engine_create_pipeline(engine, arch);
	if (options->puts_off_dwarf)
		namer_put_off_dwarf(engine->pipeline->namer);
	engine->target.programs = runtimes_go_live(engine->pipeline->runtimes);
	TRY(sampler_create(&engine->target, &options->sampling, engine->notes, &engine->sampler));
	runtimes_set_sampler(engine->pipeline->runtimes, engine->sampler, engine->command);
	engine->pipeline->start_ns = clock_now_ns() + options->delay_ns;
	engine->pipeline->is_clipped = options->delay_ns > 0;
	profile_set_date(engine->profile, clock_date_ns() + options->delay_ns);
	struct utsname box;
	uname(&box);
	profile_set_host(engine->profile, box.nodename);
	engine_meet_events(engine);
	if (options->runs_without_end)
		engine_fit_ceiling_to_rate(engine);
	engine_meet_running_tasks(engine);
	if (options->duration_ns)
		engine->deadline_ns = engine->pipeline->start_ns + options->duration_ns;
	engine->pipeline->stop_ns = engine->deadline_ns;
	engine->status = (struct engine_status){
		.phase = ENGINE_SAMPLING,
		.is_live = true,
		.target_name = sampler_target_name(engine->sampler),
		.has_command = engine->command != NULL,
		.cpu_count = sampler_cpu_count(engine->sampler),
	};
	return engine->command ? command_release(engine->command) : NULL;
}

/* Returns whether it stopped for lack of time, not of records. */
static bool engine_take_records(struct engine *engine, uint64_t until_ns)
{
	struct record record;
	for (unsigned taken = 1; sampler_next(engine->sampler, &record); taken++) {
		pipeline_take(engine->pipeline, &record);
		if (taken % RECORDS_PER_CLOCK_READ == 0 && clock_now_ns() >= until_ns)
			return true;
	}
	return false;
}

static bool engine_should_end(struct engine *engine, enum engine_ending *why)
{
	if (engine->command ? engine->status.command_exited
			    : sampler_target_exited(engine->sampler))
		*why = ENDED_TARGET_EXITED;
	else if (engine->deadline_ns && clock_now_ns() >= engine->deadline_ns)
		*why = ENDED_TIME_UP;
	else if (engine_is_stopping(engine))
		*why = ENDED_STOPPED;
	else
		return false;
	return true;
}

bool engine_sample(struct engine *engine, bool up_to_now)
{
	uint64_t now_ns = clock_now_ns();
	if (engine_should_end(engine, &engine->status.ending)) {
		sampler_stop(engine->sampler);
		engine_take_records(engine, UINT64_MAX);
		pipeline_advance(engine->pipeline, now_ns);
		pipeline_finish(engine->pipeline);
		namer_resume_dwarf(engine->pipeline->namer);
		engine->status.phase = ENGINE_ENDED;
		engine_note_coverage(engine);
		return false;
	}
	if (up_to_now)
		sampler_flush(engine->sampler);
	bool is_behind = engine_take_records(engine, now_ns + BATCH_NS);
	pipeline_advance(engine->pipeline, up_to_now && !is_behind ? now_ns : 0);
	engine_note_coverage(engine);
	return is_behind;
}

struct wait_request {
	bool with_wakers;
	struct error *err;
};

static void run_watch_waits(struct engine *engine, void *context)
{
	struct wait_request *request = context;
	request->err = sampler_watch_waits(engine->sampler, request->with_wakers);
	engine_meet_events(engine);
	profile_set_ceiling(engine->profile, PROFILE_CEILING_BYTES);
}

struct error *engine_watch_waits(struct engine *engine, bool with_wakers)
{
	struct wait_request request = {.with_wakers = with_wakers};
	engine_call_and_wait(engine, run_watch_waits, &request);
	return request.err;
}
