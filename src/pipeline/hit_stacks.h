/* Unwinds the stacks of a probe's hits, counts them and names them. On the profile's thread. */
#pragma once

#include "pipeline/pipeline.h"
#include "tracing/hit_stack.h"

/* Stacks that wait for DWARF to tell their inlined frames. A zeroed one is empty. */
typedef VECTOR(struct hit_stack *) unnamed_stacks;

/* One that has a weight counts as a sample of the event. It may be retained in `unnamed`. */
void pipeline_take_hit_stack(struct pipeline *pipeline, struct hit_stack *stack, event_id event,
			     unnamed_stacks *unnamed);
/* Finishes those that can get no better names or have waited long; with `is_last`, all. */
void pipeline_name_hit_stacks(struct pipeline *pipeline, unnamed_stacks *unnamed, bool is_last);
