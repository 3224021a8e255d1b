/* The kernel's lists of probe events, kprobe_events and uprobe_events. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

enum probe_kind { PROBE_KERNEL, PROBE_USER, PROBE_KIND_COUNT };

enum { PROBE_NAME_MAX_BYTES = 63 }; /* of a group or an event */

/* One line of a list. An event with several sites has a line for each. */
struct probe_event {
	enum probe_kind kind;
	bool is_return;
	char *group, *name;
	char *place;	 /* a path, a kernel symbol, or NULL for a bare kernel address */
	char *module;	 /* where the line names one, else NULL */
	uint64_t offset; /* in the file, from the symbol, or the address */
	char *arguments; /* may be empty */
};

typedef VECTOR(struct probe_event) probe_event_list;

/* Can probes of this kind be set? The error names what is missing, and the remedy. Quick. */
MUST_USE struct error *probe_events_check(enum probe_kind kind);
/* For what may be a tracepoint, which needs the same rights but neither kind. */
MUST_USE struct error *probe_events_check_any(void);
/* A descriptor that appends to the list. The caller closes it. */
MUST_USE struct error *probe_events_open(enum probe_kind kind, int *fd);

/* Adds one site. The error gives the kernel's own reason, where it has one. */
MUST_USE struct error *probe_events_add(enum probe_kind kind, const char *definition);
/* Removes an event with all its sites. Fails with EBUSY while anything has it open. */
MUST_USE struct error *probe_events_remove(enum probe_kind kind, const char *group,
					   const char *name);

/* Appends the lines of both lists. A kernel that lacks one of them is no failure. */
MUST_USE struct error *probe_events_list(probe_event_list *list);
/* Appends the lines of `text` that can be understood. */
void probe_events_parse(enum probe_kind kind, const char *text, probe_event_list *list);
bool probe_event_list_has(const probe_event_list *list, const char *group, const char *name);
void probe_event_list_deinit(probe_event_list *list);
