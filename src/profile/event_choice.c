/* Matches the names of events. */
#include "profile/event_choice.h"

#include "base/text.h"
#include "profile/profile_internal.h"
#include "profile/units.h"

/* Is it NAME, NAME:MODIFIERS or PMU/NAME/MODIFIERS? */
static bool is_spelling_of(const char *spelled, const char *name)
{
	const char *slash = strchr(spelled, '/');
	size_t length = strlen(name);
	if (slash && string_starts_with(slash + 1, name) && slash[1 + length] &&
	    strchr("/:,", slash[1 + length]))
		return true;
	if (!string_starts_with(spelled, name))
		return false;
	const char *rest = spelled + length;
	return !*rest || *rest == '/' ||
	       (*rest == ':' && !rest[1 + strspn(rest + 1, "ukhpPGHIDS")]);
}

bool event_counts_cycles(const struct profile_event *event)
{
	return is_spelling_of(event->name, "cycles") || is_spelling_of(event->name, "cpu-cycles") ||
	       is_spelling_of(event->name, "cpu_cycles");
}

bool event_counts_instructions(const struct profile_event *event)
{
	return is_spelling_of(event->name, "instructions") ||
	       is_spelling_of(event->name, "inst_retired");
}

event_id profile_default_event(const struct profile *profile)
{
	for (event_id id = 0; id < profile->events.count; id++) {
		if (profile->events.items[id].is_before)
			continue;
		vector_for_each (slice, &profile->slices)
			if (id < slice->by_event.count &&
			    (slice->by_event.items[id].count || slice->by_event.items[id].weight))
				return id;
	}
	return 0;
}

struct error *profile_find_event(const struct profile *profile, const char *name, event_id *event)
{
	AUTO_TEXT struct text names = {0};
	size_t matches = 0;
	for (event_id id = 0; id < profile->events.count; id++) {
		const struct profile_event *known = &profile->events.items[id];
		if (known->is_before)
			continue;
		/* Folded stacks do not say what they count. */
		bool is_sole_unnamed = profile->events.count == 1 && event_is_unnamed(known);
		if (string_equal(known->name, name) || is_sole_unnamed) {
			*event = id;
			return NULL;
		}
		if (is_spelling_of(known->name, name) && !matches++)
			*event = id;
		text_append(&names, names.count ? ", " : "");
		text_append_printable(&names, known->name);
	}
	if (matches == 1)
		return NULL;
	return error_advise(matches ? error_create(_("'%s' could be several events"), name)
				    : error_create(_("the profile has no event '%s'"), name),
			    _("Its events are: %s"), text_string(&names));
}

bool profile_find_partner(const struct profile *profile, event_id event, event_id *partner)
{
	for (*partner = 0; *partner < profile->events.count; ++*partner) {
		const struct profile_event *own = &profile->events.items[event];
		const struct profile_event *other = &profile->events.items[*partner];
		if (!other->is_before &&
		    ((event_counts_cycles(own) && event_counts_instructions(other)) ||
		     (event_counts_instructions(own) && event_counts_cycles(other))))
			return true;
	}
	return false;
}
