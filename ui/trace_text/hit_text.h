/* A probe's hits and findings as plain text. Scripts read it, so none of it is translated. */
#pragma once

#include "base/text.h"
#include "probe/plan.h"

/* "SECONDS COMM TID EVENT:", to be followed by the values. */
void append_hit_heading(struct text *text, uint64_t time_ns, const char *thread_name, pid_t tid,
			const char *event);
/* These append whole lines. */
void append_stack(struct text *text, const string_list *stack);
void append_path(struct text *text, const struct path_report *path);
/* A line for each site, with what it records. */
MUST_USE struct error *append_plan(struct text *text, const struct probe_plan *plan);
void append_summary(struct text *text, const char *event, const struct probe_report *report);
