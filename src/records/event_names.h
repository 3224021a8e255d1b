/* The names of events, as perf spells them, and what the kernel calls each. */
#pragma once

#include <linux/perf_event.h>

#include "base/vector.h"
#include "records/sampled_event.h"

/* Sets the type and config of one of the kernel's own names, or of rHEX. False if it is none. */
bool event_name_find(const char *name, struct perf_event_attr *attr);
/* Appends the names of a PERF_TYPE_. */
void event_names_list(uint32_t type, string_list *names);
/* The reverse, for a recording that names no events. The caller frees it. */
char *event_name_of_attr(const struct perf_event_attr *attr);
/* `name` is borrowed. */
struct sampled_event event_describe(const char *name, const struct perf_event_attr *attr);
/* Is it counted by the PMU of a core? */
bool event_is_hardware(const struct perf_event_attr *attr);
