/* The values that a tracepoint or a marker brings with it. */
#pragma once

#include "values/fetch.h"

/* A fetch of a tracepoint has, for its expression, the name of the field: "pid", "args[2]". */
MUST_USE struct error *tracepoint_translate(const struct probe_site *site,
					    const struct probe_argument *argument,
					    fetch_list *fetches);

struct event_field {
	char *name; /* as an argument: "prev_pid", "$arg1" */
	char *type;
	char *refusal; /* translated; or NULL */
};

typedef VECTOR(struct event_field) event_field_list;

/* Appends those of the site's tracepoint or marker; none for any other site. */
void probe_site_event_fields(const struct probe_site *site, event_field_list *fields);
void event_field_list_deinit(event_field_list *fields);
