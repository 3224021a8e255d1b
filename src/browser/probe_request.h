/* A probe that a key asks for, away from a line of source, and the plan for it. */
#pragma once

#include "probe/plan_text.h"

enum probe_request_kind {
	REQUEST_ENTRY,
	REQUEST_CALL,
	REQUEST_PATH,
	REQUEST_POINT, /* `name` is a point, as typed */
};

/* It borrows its object and its strings. */
struct probe_request {
	enum probe_request_kind kind;
	struct object *object;
	uint64_t address; /* in the function */
	const char *name; /* of a function that is inlined there; or NULL */
	/* "[ARG]... [if CONDITION]". With NULL, a path is that of the calls that fail. */
	const char *tail;
	uint32_t depth;
	struct probe_key
		replaced; /* of a probe that is to go once this one is planned; or zeroed */

	/* A point with no object is looked for in this process, if not 0, and then in the kernel.
	 */
	struct object_store *store;
	pid_t pid;
};

/* Appends one plan, or one for each match of a glob. It is too slow for the screen's thread. */
MUST_USE struct error *probe_request_plan(const struct probe_request *request,
					  probe_plan_list *plans);
/* The same probe as the report's, with its arguments and condition left for the caller to give. */
struct probe_request probe_request_like(const struct probe_report *report);
