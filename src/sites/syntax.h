/*
 * The probe language:
 *
 *	RANGE = FUNC[@FILE][:N[+COUNT|-M]] | FILE[:N[+COUNT|-M]]
 *	POINT = FUNC[@FILE][:N|+OFFSET|%return] | FILE:N
 *	PROBE = [[GROUP:]EVENT=]POINT [ARGUMENT]...
 *
 * Only a look-up can tell FUNC from FILE, so both are a `name` here. A failure is a usage error,
 * and leaves nothing to free.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

struct probe_range {
	char *name;
	char *file;	      /* after @, or NULL */
	uint32_t first, last; /* inclusive; 0 and UINT32_MAX when not given */
};

enum probe_point_kind { POINT_ENTRY, POINT_LINE, POINT_OFFSET, POINT_RETURN };

struct probe_point {
	char *name;
	char *file; /* after @, or NULL */
	enum probe_point_kind kind;
	uint32_t line;	 /* of POINT_LINE */
	uint64_t offset; /* of POINT_OFFSET */
};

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

struct probe_spec {
	char *group, *event; /* NULL when not given */
	struct probe_point point;
	VECTOR(struct probe_argument) arguments;
};

MUST_USE struct error *probe_range_parse(const char *text, struct probe_range *range);
void probe_range_deinit(struct probe_range *range);
MUST_USE struct error *probe_point_parse(const char *text, struct probe_point *point);
void probe_point_deinit(struct probe_point *point);
MUST_USE struct error *probe_argument_parse(const char *text, struct probe_argument *argument);
void probe_argument_deinit(struct probe_argument *argument);
MUST_USE struct error *probe_spec_parse(const char *text, struct probe_spec *spec);
void probe_spec_deinit(struct probe_spec *spec);

/* The text that parses to this point, in double quotes where it needs them. Free the result. */
char *probe_point_format(const struct probe_point *point);
