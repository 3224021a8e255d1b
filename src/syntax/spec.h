/*
 * A whole probe, as typed:
 *
 *	PROBE = [[GROUP:]EVENT=]POINT [ARGUMENT]... [if CONDITION]
 *
 * A failure is a usage error, and leaves nothing to free.
 */
#pragma once

#include "syntax/argument.h"
#include "syntax/point.h"

struct probe_spec {
	char *group, *event; /* NULL when not given */
	struct probe_point point;
	VECTOR(struct probe_argument) arguments;
	char *condition; /* as typed after "if", or NULL */
};

MUST_USE struct error *probe_spec_parse(const char *text, struct probe_spec *spec);
/* Adds what follows the point, "[ARGUMENT]... [if CONDITION]". The spec needs freeing either way.
 */
MUST_USE struct error *probe_spec_parse_tail(const char *text, struct probe_spec *spec);
void probe_spec_deinit(struct probe_spec *spec);
