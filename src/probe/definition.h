/* Probes in the kernel's own syntax, as `probe -D` prints them and `probe --add` sets them. */
#pragma once

#include "sites/sites.h"
#include "tracefs/probe_events.h"

struct probe_definition {
	enum probe_kind kind;
	struct object *object;
	char *group, *event;
	char *line; /* one site, ready for kprobe_events or uprobe_events */
};

typedef VECTOR(struct probe_definition) probe_definition_list;

/*
 * Appends a definition for each site of the spec. Sites that record the same fields share an event;
 * others get _1, _2 and so on, as does a default name that the list or `existing` (which may be
 * NULL) already has. Warnings go to the notes.
 */
MUST_USE struct error *probe_define(struct probe_scope *scope, const struct probe_spec *spec,
				    const probe_event_list *existing, struct notes *notes,
				    probe_definition_list *definitions);
void probe_definition_list_deinit(probe_definition_list *definitions);
