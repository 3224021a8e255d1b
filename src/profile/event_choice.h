/* Finds a profile's events by the names that users give. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "profile/profile.h"

/*
 * Renumbers the events of a finished profile, so that the named ones come first, in that order.
 * A name may lack its modifiers, if that leaves one event. With none named, that is the first one
 * that has samples. On failure nothing has changed.
 */
MUST_USE struct error *profile_choose_events(struct profile *profile, const string_list *names,
					     bool drops_others);
/* The other of a pair of cycles and instructions. False if there is none. */
bool profile_find_partner(const struct profile *profile, event_id event, event_id *partner);

bool event_counts_cycles(const struct profile_event *event);
bool event_counts_instructions(const struct profile_event *event);
/* Waits have rows of another kind, and the two halves of a comparison are shown as a change. */
static inline bool events_go_side_by_side(const struct profile_event *a,
					  const struct profile_event *b)
{
	return a != b && !a->span && !b->span && !a->is_before && !b->is_before;
}
