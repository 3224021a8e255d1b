/* What is known of an event, whether it is sampled live or was recorded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "records/waiting.h"

enum call_graph_mode { CALL_GRAPH_DWARF, CALL_GRAPH_FP, CALL_GRAPH_NONE };

/* An event as it was opened, after any fallback. */
struct sampled_event {
	const char *name;
	uint64_t frequency_hz, period; /* one is 0 */
	bool measures_cpu_time;	       /* clocks and cycles */
	bool period_is_ns;
	enum event_span span;
	bool is_helper; /* it serves the events that have a span, and is not shown itself */
	bool is_user_only, is_kernel_only;
};
