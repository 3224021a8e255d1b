/* What a live engine does for the probes' thread. Any thread but the engine's may call. */
#pragma once

#include "engine/engine.h"
#include "tracing/hit_stack.h"

struct posted_stack {
	struct hit_stack *stack;
	event_id event;
};

typedef VECTOR(struct posted_stack) posted_stack_list;

/* Adds an event for a probe's callers to the profile, and waits. */
event_id engine_add_probe_event(struct engine *engine, const char *name);
/*
 * Takes the stacks, and leaves the list empty. Those that wait for better names are finished by
 * later calls, which may bring none, and at the latest by engine_finish_stacks.
 */
void engine_post_stacks(struct engine *engine, posted_stack_list *stacks);
/* Waits. */
void engine_finish_stacks(struct engine *engine);
/* Takes the reports, which the profile keeps in place of earlier ones, to be saved with it. */
void engine_post_probe_reports(struct engine *engine, probe_report_list *reports);
/* Copies the list of all instructions that have our uprobes, so that stacks stay whole. Waits. */
void engine_set_probed_instructions(struct engine *engine,
				    const probed_instruction_list *instructions);
