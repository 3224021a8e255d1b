/* The part of an event between slashes. */
#pragma once

#include "events/event_spec.h"

/* Appends the encoding that the terms stand for on the PMU, and takes their name and rate. */
MUST_USE struct error *event_terms_parse(const char *pmu, const char *terms,
					 struct event_spec *spec);
/* For one of the kernel's own events, as in cycles/period=100003/: takes the name and rate. */
MUST_USE struct error *event_terms_parse_common(const char *terms, struct event_spec *spec);
