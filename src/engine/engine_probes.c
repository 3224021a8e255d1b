/* Brings the probes' stacks and findings to the engine's thread. */
#include "engine/engine_probes.h"

#include "base/memory.h"
#include "engine/engine_internal.h"
#include "profile/profile_internal.h"
#include "tracing/tracer.h"

struct event_request {
	const char *name;
	event_id event;
};

static void run_add_event(struct engine *engine, void *context)
{
	struct event_request *request = context;
	if (engine->status.phase == ENGINE_SAMPLING)
		runtimes_expect_tracepoints(engine->pipeline->runtimes);
	for (event_id id = 0; id < profile_event_count(engine->profile); id++) {
		request->event = id;
		if (string_equal(engine->profile->events.items[id].name, request->name))
			return;
	}
	request->event = profile_add_event(
		engine->profile,
		&(struct profile_event){.name = request->name, .frequency_hz = PROBE_CALLERS_HZ});
}

event_id engine_add_probe_event(struct engine *engine, const char *name)
{
	struct event_request request = {.name = name};
	engine_call_and_wait(engine, run_add_event, &request);
	return request.event;
}

static void run_take_stacks(struct engine *engine, void *context)
{
	AUTO_FREE posted_stack_list *stacks = context;
	/* Their code may have been mapped a moment ago. */
	if (stacks->count && engine->status.phase == ENGINE_SAMPLING)
		engine_sample(engine, true);
	vector_for_each (posted, stacks) {
		pipeline_take_hit_stack(engine->pipeline, posted->stack, posted->event,
					&engine->unnamed_stacks);
		hit_stack_release(posted->stack);
	}
	vector_deinit(stacks);
	pipeline_name_hit_stacks(engine->pipeline, &engine->unnamed_stacks, false);
}

void engine_post_stacks(struct engine *engine, posted_stack_list *stacks)
{
	engine_post(engine, (struct engine_call){.run = run_take_stacks,
						 .context = xmemdup(stacks, sizeof(*stacks))});
	*stacks = (posted_stack_list){0};
}

static void run_finish_stacks(struct engine *engine, UNUSED void *context)
{
	pipeline_name_hit_stacks(engine->pipeline, &engine->unnamed_stacks, true);
}

void engine_finish_stacks(struct engine *engine)
{
	engine_call_and_wait(engine, run_finish_stacks, NULL);
}

static void run_keep_reports(struct engine *engine, void *context)
{
	AUTO_FREE probe_report_list *reports = context;
	profile_keep_probe_reports(engine->profile, reports);
}

void engine_post_probe_reports(struct engine *engine, probe_report_list *reports)
{
	engine_post(engine, (struct engine_call){.run = run_keep_reports,
						 .context = xmemdup(reports, sizeof(*reports))});
	*reports = (probe_report_list){0};
}

static void run_set_probed_instructions(struct engine *engine, void *context)
{
	const probed_instruction_list *given = context;
	probed_instruction_list *kept = &engine->pipeline->probed_stacks.instructions;
	kept->count = 0;
	vector_for_each (instruction, given)
		vector_push(kept, *instruction);
}

void engine_set_probed_instructions(struct engine *engine,
				    const probed_instruction_list *instructions)
{
	engine_call_and_wait(engine, run_set_probed_instructions, (void *)instructions);
}
