/* Finds a profile's events by the names that users give. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* The first that has samples; the first of all if none has. */
event_id profile_default_event(const struct profile *profile);
/* By its whole name or, if that leaves one, by its name without modifiers. The error lists all. */
MUST_USE struct error *profile_find_event(const struct profile *profile, const char *name,
					  event_id *event);
/* The other of a pair of cycles and instructions. False if there is none. */
bool profile_find_partner(const struct profile *profile, event_id event, event_id *partner);

bool event_counts_cycles(const struct profile_event *event);
bool event_counts_instructions(const struct profile_event *event);
