/* What a probe records. A failure is a usage error, and leaves nothing to free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

enum probe_step_kind {
	STEP_ARROW,
	STEP_DOT,
	STEP_INDEX,
	STEP_STAR,   /* *ARG, around all the steps before it */
	STEP_OFFSET, /* +OFFSET(ARG), likewise */
};

struct probe_step {
	enum probe_step_kind kind;
	char *member;  /* of STEP_ARROW and STEP_DOT; else NULL */
	int64_t index; /* or offset */
};

enum probe_argument_kind {
	ARGUMENT_VARIABLE,
	ARGUMENT_PARAMS,
	ARGUMENT_VARS,
	ARGUMENT_RETVAL,
	ARGUMENT_REGISTER,
	ARGUMENT_NUMBERED, /* $argN */
	ARGUMENT_SYMBOL,   /* @SYMBOL[+OFFSET], or with no `variable` @ADDRESS */
	ARGUMENT_COMM,
	ARGUMENT_DURATION,
};

struct probe_argument {
	enum probe_argument_kind kind;
	char *text;	 /* the whole argument as typed, for messages */
	char *name;	 /* before =, or NULL */
	char *variable;	 /* or the register or symbol without its sign; NULL for the other kinds */
	uint64_t number; /* the N of $argN, from 1; a symbol's offset; an address */
	VECTOR(struct probe_step) steps;
	char *type; /* after the colon, unchecked; or NULL */
};

MUST_USE struct error *probe_argument_parse(const char *text, struct probe_argument *argument);
void probe_argument_deinit(struct probe_argument *argument);
/* What its value is called: the name given, or "file->f_mode", "arg1", "+8(%di)". Free it. */
char *probe_argument_name(const struct probe_argument *argument);
/* Does it need debug data or BTF to say where something is? */
static inline bool probe_argument_reads_variables(const struct probe_argument *argument)
{
	return argument->kind == ARGUMENT_VARIABLE || argument->kind == ARGUMENT_PARAMS ||
	       argument->kind == ARGUMENT_VARS;
}
