/* The names of events, as perf spells them, and what the kernel calls each. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "records/sampled_event.h"

/* Sets the type, config and exclusions that EVENT[:MODIFIERS] stands for. */
MUST_USE struct error *event_name_parse(const char *name, struct perf_event_attr *attr);
/* The reverse, for a recording that names no events. The caller frees it. */
char *event_name_of_attr(const struct perf_event_attr *attr);
/* `name` is borrowed. */
struct sampled_event event_describe(const char *name, const struct perf_event_attr *attr);
/* Is it counted by the PMU of a core? */
bool event_is_hardware(const struct perf_event_attr *attr);
