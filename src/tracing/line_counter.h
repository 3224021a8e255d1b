/* Turns the hits of a plan that counts lines into how often each line ran. No lock. */
#pragma once

#include "tracing/tracer.h"

struct line_counter;

/* Borrows the plan. */
struct line_counter *line_counter_create(const struct probe_plan *plan);
/* NULL is ignored. */
void line_counter_destroy(struct line_counter *counter);

/* Call it once the probe is set: the lines of sites that the kernel refused get no count. */
void line_counter_start(struct line_counter *counter, const struct traced_probe *probe);
void line_counter_add(struct line_counter *counter, const struct probe_hit *hit);
/* Appends them by number. */
void line_counter_report(const struct line_counter *counter, line_count_list *lines);
