/* What a probe records. A failure is a usage error, and leaves nothing to free. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

enum probe_step_kind { STEP_ARROW, STEP_DOT, STEP_INDEX };

struct probe_step {
	enum probe_step_kind kind;
	char *member; /* NULL for STEP_INDEX */
	int64_t index;
};

enum probe_argument_kind {
	ARGUMENT_VARIABLE,
	ARGUMENT_PARAMS,
	ARGUMENT_VARS,
	ARGUMENT_RETVAL,
	ARGUMENT_REGISTER,
};

struct probe_argument {
	enum probe_argument_kind kind;
	char *text;	/* the whole argument as typed, for messages */
	char *name;	/* before =, or NULL */
	char *variable; /* or the register without its %; NULL for the other kinds */
	VECTOR(struct probe_step) steps;
	char *type; /* after the colon, unchecked; or NULL */
};

MUST_USE struct error *probe_argument_parse(const char *text, struct probe_argument *argument);
void probe_argument_deinit(struct probe_argument *argument);
