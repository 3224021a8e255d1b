/*
 * A precise event's address is that of the instruction that caused it, but the stack is taken a
 * little later, when the interrupt arrives.
 */
#pragma once

#include "pipeline/pipeline.h"

/* Makes the sample's own address the leaf of pipeline->frames, if the stack starts elsewhere. */
void precise_leaf_apply(struct pipeline *pipeline, const struct record *record,
			struct process *process);
