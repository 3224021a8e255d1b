/*
 * Events as the user writes them, in perf's syntax:
 *
 *	NAME[:MODIFIERS]   SUBSYSTEM:TRACEPOINT[:MODIFIERS]   PMU/TERM,../[MODIFIERS]
 *	{EVENT,..}[:MODIFIERS]
 */
#pragma once

#include <linux/perf_event.h>

#include "events/pmu.h"

enum { MAX_PRECISION = 3 };

/* What one PMU calls an event. */
struct event_encoding {
	char *pmu; /* whose CPUs it is for; NULL for all */
	uint32_t type;
	uint64_t config[PMU_CONFIG_WORDS];
};

struct event_modifiers {
	bool user, kernel, hypervisor; /* u, k and h; none means all */
	bool guest, host;	       /* G and H; neither means both */
	bool not_idle, pinned;	       /* I and D */
	uint8_t precision;	       /* the number of p */
	bool most_precise;	       /* P */
};

struct event_spec {
	char *name;				 /* to be shown */
	VECTOR(struct event_encoding) encodings; /* one, or one for each kind of core */
	struct event_modifiers modifiers;
	uint64_t frequency_hz, period; /* from its terms, or 0 */
	bool is_of_core;	       /* the PMU of a core counts it */
	bool counts_cycles;
	bool joins_group; /* that of the event before it */
};

typedef VECTOR(struct event_spec) event_spec_list;

/* Appends a copy of each event or group in a list that is parted by commas. */
void event_list_split(const char *list, string_list *events);
/* Appends one event, or the members of one group. The list needs its deinit even on failure. */
MUST_USE struct error *event_spec_parse(const char *text, event_spec_list *specs);
void event_spec_list_deinit(event_spec_list *specs);

/* Sets the fields that the modifiers stand for, but for the precision of P. */
void event_modifiers_apply(const struct event_modifiers *modifiers, struct perf_event_attr *attr);
/* The name with one more modifier. The caller frees it. */
char *event_name_with_modifiers(const char *name, const char *modifiers);
