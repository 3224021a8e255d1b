/*
 * A BPF program in front of a hot probe. It drops the hits that one test of the condition rejects,
 * or only counts those of which nothing else is wanted, for a fraction of the cost of a record.
 */
#pragma once

#include "probe/plan.h"

struct gate;

/* NULL if the condition has no test that a gate can make, or BPF cannot be had. */
struct gate *gate_create_for_condition(const struct probe_plan *plan);
/* NULL if BPF cannot be had. */
struct gate *gate_create_counter(void);
/* NULL is ignored. */
void gate_destroy(struct gate *gate);

int gate_program_fd(const struct gate *gate);
/* The hits that a counter has held so far. */
uint64_t gate_count(const struct gate *gate);
