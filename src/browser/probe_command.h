/* The command that does what a probe on the screen does, quoted for a shell. */
#pragma once

#include "base/text.h"
#include "findings/report.h"

/* Free each result. */

/* "[ARG]... [if CONDITION]". The condition may be NULL. */
char *probe_tail_format(const string_list *arguments, const char *condition);
/* `flags` take the probe as their value. The object may be NULL, the tail empty and the pid 0. */
char *probe_command_format(struct object *object, const char *flags, const char *point,
			   const char *tail, pid_t pid);
char *probe_command_of_report(const struct probe_report *report, pid_t pid);
