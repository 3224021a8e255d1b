/* Prints hits in their order, each once its stack has its names. A zeroed one is empty. */
#pragma once

#include "trace_text/line_writer.h"
#include "tracing/tracer.h"

struct waiting_hit {
	struct text lines;
	struct hit_stack *stack; /* or NULL */
};

struct hit_printer {
	struct line_writer *writer;
	uint64_t start_ns;
	bool with_stacks;
	VECTOR(struct waiting_hit) waiting;
	struct text lines;
};

void hit_printer_add(struct hit_printer *printer, const struct probe_plan *plan,
		     const struct traced_hit *hit);
/* Hands the writer all that is ready. */
void hit_printer_flush(struct hit_printer *printer);
void hit_printer_deinit(struct hit_printer *printer);
