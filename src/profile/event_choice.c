/* Matches the names of events, and puts those that were chosen first. */
#include "profile/event_choice.h"

#include "base/memory.h"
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

static event_id first_with_samples(const struct profile *profile)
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

static struct error *find_event(const struct profile *profile, const char *name, event_id *event)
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

typedef VECTOR(event_id) event_order;

static event_id place_in(const event_order *order, event_id event)
{
	for (event_id place = 0; place < order->count; place++)
		if (order->items[place] == event)
			return place;
	return NO_INDEX;
}

static void add_once(event_order *order, event_id event)
{
	if (place_in(order, event) == NO_INDEX)
		vector_push(order, event);
}

static void renumber_slice(struct slice *slice, const event_order *order)
{
	size_t kept = 0;
	slice->by_event.count = 0;
	vector_resize(&slice->by_event, order->count);
	vector_for_each (entry, &slice->entries) {
		event_id place = place_in(order, entry->event);
		if (place == NO_INDEX)
			continue;
		entry->event = (uint16_t)place;
		amount_add(&slice->by_event.items[place], entry->amount);
		slice->entries.items[kept++] = *entry;
	}
	slice->entries.count = kept;
	hash_index_deinit(&slice->index);
}

static void renumber_events(struct profile *profile, const event_order *order)
{
	AUTO_FREE struct profile_event *old =
		xmemdup(profile->events.items, profile->events.count * sizeof(*old));
	profile->events.count = 0;
	vector_for_each (id, order) {
		struct profile_event event = old[*id];
		event.before = event.before ? place_in(order, event.before) : 0;
		vector_push(&profile->events, event);
	}
	profile->summary.samples = 0;
	vector_for_each (slice, &profile->slices) {
		renumber_slice(slice, order);
		vector_for_each (amount, &slice->by_event)
			profile->summary.samples += amount->count;
	}
}

struct error *profile_choose_events(struct profile *profile, const string_list *names,
				    bool drops_others)
{
	AUTO_VECTOR event_order order = {0};
	vector_for_each (name, names) {
		event_id event = 0;
		TRY(find_event(profile, *name, &event));
		add_once(&order, event);
	}
	if (!names->count && !first_with_samples(profile))
		return NULL;
	if (!names->count)
		add_once(&order, first_with_samples(profile));
	for (event_id id = 0; !(drops_others && names->count) && id < profile->events.count; id++)
		add_once(&order, id);
	for (size_t i = 0; i < order.count; i++)
		if (profile->events.items[order.items[i]].before)
			add_once(&order, profile->events.items[order.items[i]].before);
	renumber_events(profile, &order);
	return NULL;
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
