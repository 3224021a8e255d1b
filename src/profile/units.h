/* Spells an event's weights in their unit, the same in every locale. */
#pragma once

#include <string.h>

#include "profile/profile.h"

/* The event of a file that does not say what it counted. */
#define UNNAMED_EVENT "samples"

static inline bool event_is_unnamed(const struct profile_event *event)
{
	return strcmp(event->name, UNNAMED_EVENT) == 0;
}

static inline bool event_has_unit(const struct profile_event *event)
{
	return event->period_is_ns || event->unit;
}

/* Do its weights say more than its samples? A clock's do not, and waits have columns of their own.
 */
static inline bool event_is_an_amount(const struct profile_event *event)
{
	return event_has_unit(event) && event->span == SPAN_NONE &&
	       (event->has_no_counts || !strstr(event->name, "-clock"));
}

struct quantity_text {
	char text[64];
};

/* "52.63 ms" */
struct quantity_text time_format(uint64_t ns);
/* "52.63 ms", "1.50 MiB", "12 widgets", or with no unit "12". A file's unit is made printable. */
struct quantity_text weight_format(const struct profile_event *event, uint64_t weight);
