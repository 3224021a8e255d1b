/* The moments at which modules are loaded and freed, from their tracepoints. One thread calls. */
#pragma once

#include "kernel/module_list.h"

struct module_event {
	uint64_t time_ns;
	bool is_load; /* placed, and about to run its init function; otherwise about to be freed */
	char name[MODULE_NAME_BYTES];
};

typedef VECTOR(struct module_event) module_event_list;

struct module_events;

/* NULL without tracefs or the right to watch every CPU. */
struct module_events *module_events_open(void);
void module_events_close(struct module_events *events);

/* Polls readable when there are events. */
int module_events_fd(const struct module_events *events);
/* Makes no system call. */
bool module_events_pending(const struct module_events *events);
/* Appends those that have come, and sorts the list by time. */
void module_events_take(struct module_events *events, module_event_list *list);
/* Watches CPUs that have come online since. */
void module_events_follow_cpus(struct module_events *events);
