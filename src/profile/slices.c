/* Counts samples in slices of time, which merge into longer ones as they get older. */
#include "base/clock.h"
#include "base/memory.h"
#include "profile/profile_internal.h"

#define NEW_SLICE_NS (100 * NS_PER_MS)

/* Oldest first. Each length divides the one above, so slices always merge whole. */
static const struct {
	uint64_t age_seconds, length_seconds;
} aging[] = {
	{2592000, 864000}, {172800, 21600}, {7200, 1800}, {600, 60}, {90, 10}, {12, 1},
};

static uint64_t entry_hash(const struct slice_entry *entry)
{
	return hash_u64(((uint64_t)entry->thread << 32 | entry->stack) ^
			hash_u64((uint64_t)entry->event << 32 | (uint32_t)entry->cpu));
}

/* The entry that is alike but for its amount, or NULL. */
static struct slice_entry *slice_find(struct slice *slice, const struct slice_entry *entry,
				      uint64_t hash)
{
	for (uint32_t i = slice->index.count; i < slice->entries.count; i++)
		hash_index_add(&slice->index, entry_hash(&slice->entries.items[i]), i);
	hash_index_for_each (probe, &slice->index, hash) {
		struct slice_entry *known = &slice->entries.items[probe.item];
		if (known->stack == entry->stack && known->thread == entry->thread &&
		    known->event == entry->event && known->cpu == entry->cpu)
			return known;
	}
	return NULL;
}

void slice_add(struct slice *slice, const struct slice_entry *entry)
{
	if (entry->event >= slice->by_event.count)
		vector_resize(&slice->by_event, (size_t)entry->event + 1);
	amount_add(&slice->by_event.items[entry->event], entry->amount);

	uint64_t hash = entry_hash(entry);
	struct slice_entry *known = slice_find(slice, entry, hash);
	if (known) {
		amount_add(&known->amount, entry->amount);
		known->longest_ns = MAX(known->longest_ns, entry->longest_ns);
		return;
	}
	hash_index_add(&slice->index, hash, (uint32_t)slice->entries.count);
	vector_push(&slice->entries, *entry);
}

struct amount slice_take(struct slice *slice, const struct slice_entry *entry)
{
	struct slice_entry *known = slice_find(slice, entry, entry_hash(entry));
	if (!known)
		return (struct amount){0};
	struct amount taken = {MIN(known->amount.count, entry->amount.count),
			       MIN(known->amount.weight, entry->amount.weight)};
	known->amount = amount_minus(known->amount, taken);
	struct amount *of_event = &slice->by_event.items[entry->event];
	*of_event = amount_minus(*of_event, taken);
	if (known->amount.count || known->amount.weight)
		return taken;
	uint32_t place = (uint32_t)(known - slice->entries.items);
	uint32_t last = (uint32_t)--slice->entries.count;
	hash_index_remove(&slice->index, entry_hash(known), place);
	if (place != last) {
		*known = slice->entries.items[last];
		hash_index_remove(&slice->index, entry_hash(known), last);
		hash_index_add(&slice->index, entry_hash(known), place);
	}
	return taken;
}

static void slice_deinit(struct slice *slice)
{
	vector_deinit(&slice->entries);
	vector_deinit(&slice->by_event);
	hash_index_deinit(&slice->index);
}

/* Gives back the memory that only adding needs. */
static void slice_seal(struct slice *slice)
{
	hash_index_deinit(&slice->index);
	if (slice->entries.count && slice->entries.capacity > slice->entries.count) {
		slice->entries.capacity = slice->entries.count;
		slice->entries.items = xreallocarray(slice->entries.items, slice->entries.count,
						     sizeof(*slice->entries.items));
	}
}

void profile_seal(struct profile *profile)
{
	vector_for_each (slice, &profile->slices)
		slice_seal(slice);
	stacks_reindex(profile);
}

void slice_add_totals(struct slice *slice, const struct slice *more)
{
	slice->lost += more->lost;
	slice->throttled += more->throttled;
	cpu_time_add(&slice->cpu_time, more->cpu_time);
}

static struct slice slices_combine(struct slice *parts, size_t count)
{
	struct slice whole = {.from_ns = parts[0].from_ns, .to_ns = parts[count - 1].to_ns};
	for (struct slice *part = parts; part < parts + count; part++) {
		vector_for_each (entry, &part->entries)
			slice_add(&whole, entry);
		slice_add_totals(&whole, part);
		slice_deinit(part);
	}
	slice_seal(&whole);
	return whole;
}

void slice_rebuild(struct slice *slice)
{
	*slice = slices_combine(slice, 1);
}

void slices_merge(struct profile *profile, size_t first, size_t count)
{
	struct slice *slices = profile->slices.items + first;
	*slices = slices_combine(slices, count);
	profile->slices.count -= count - 1;
	memmove(slices + 1, slices + count, (profile->slices.count - first - 1) * sizeof(*slices));
}

/* The end of the longest stretch around the time that is old enough to be one slice, or 0. */
static uint64_t aged_slice_end(uint64_t time_ns, uint64_t now_ns)
{
	for (size_t i = 0; i < ARRAY_COUNT(aging); i++) {
		uint64_t length_ns = aging[i].length_seconds * NS_PER_SECOND;
		uint64_t end_ns = time_ns - time_ns % length_ns + length_ns;
		if (end_ns + aging[i].age_seconds * NS_PER_SECOND <= now_ns)
			return end_ns;
	}
	return 0;
}

void slices_age(struct profile *profile)
{
	if (profile->now_ns - profile->aged_ns < NS_PER_SECOND)
		return;
	profile->aged_ns = profile->now_ns;
	for (size_t first = 0; first + 1 < profile->slices.count; first++) {
		struct slice *slices = profile->slices.items + first;
		uint64_t end_ns = aged_slice_end(slices->from_ns, profile->now_ns);
		size_t count = 1;
		while (first + count < profile->slices.count && slices[count].to_ns <= end_ns)
			count++;
		if (count > 1)
			slices_merge(profile, first, count);
		else
			slice_seal(slices);
	}
}

void slices_remove(struct profile *profile, size_t index)
{
	struct slice *slice = &profile->slices.items[index];
	vector_for_each (amount, &slice->by_event)
		profile->summary.samples -= amount->count;
	profile->summary.lost -= slice->lost;
	profile->summary.throttled -= slice->throttled;
	slice_deinit(slice);
	vector_remove(&profile->slices, index);
}

void slices_clear(struct profile *profile)
{
	vector_for_each (slice, &profile->slices)
		slice_deinit(slice);
	vector_deinit(&profile->slices);
}

/* The index of the first slice that ends after the time. */
static size_t slices_search(const struct profile *profile, uint64_t time_ns)
{
	const struct slice *slices = profile->slices.items;
	size_t low = 0, high = profile->slices.count;
	if (high && slices[high - 1].from_ns <= time_ns)
		low = high - 1;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (slices[middle].to_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static struct slice *slices_insert(struct profile *profile, size_t at, uint64_t from_ns,
				   uint64_t to_ns)
{
	vector_resize(&profile->slices, profile->slices.count + 1);
	struct slice *slice = profile->slices.items + at;
	memmove(slice + 1, slice, (profile->slices.count - 1 - at) * sizeof(*slice));
	*slice = (struct slice){.from_ns = from_ns, .to_ns = to_ns};
	return slice;
}

struct slice *slices_open(struct profile *profile, uint64_t from_ns, uint64_t to_ns)
{
	size_t at = slices_search(profile, from_ns);
	if (at == profile->slices.count || profile->slices.items[at].from_ns >= to_ns)
		return slices_insert(profile, at, from_ns, to_ns);
	struct slice *slice = &profile->slices.items[at];
	return slice->from_ns == from_ns && slice->to_ns == to_ns ? slice : NULL;
}

/* A sample from before a zeroing counts as just after it. */
struct slice *slices_find(struct profile *profile, uint64_t time_ns)
{
	time_ns = CLAMP(time_ns, profile->first_ns, PROFILE_MAX_TIME_NS);
	profile->now_ns = MAX(profile->now_ns, time_ns);
	if (profile->ignores_time)
		return profile->slices.count ? &vector_last(&profile->slices)
					     : slices_insert(profile, 0, profile->first_ns,
							     PROFILE_MAX_TIME_NS + 1);
	size_t at = slices_search(profile, time_ns);
	struct slice *slices = profile->slices.items;
	bool has_next = at < profile->slices.count;
	if (has_next && slices[at].from_ns <= time_ns)
		return &slices[at];
	uint64_t from_ns = time_ns - time_ns % NEW_SLICE_NS, to_ns = from_ns + NEW_SLICE_NS;
	uint64_t earliest_ns = at ? slices[at - 1].to_ns : profile->first_ns;
	return slices_insert(profile, at, MAX(from_ns, earliest_ns),
			     has_next ? MIN(to_ns, slices[at].from_ns) : to_ns);
}

void profile_ignore_time(struct profile *profile)
{
	profile->ignores_time = true;
}

void profile_add_sample(struct profile *profile, const struct profile_sample *sample)
{
	if (!sample->count && !sample->weight)
		return;
	struct slice_entry entry = {
		.stack = sample->stack,
		.thread = sample->thread,
		.event = (uint16_t)sample->event,
		.cpu = (int16_t)(sample->cpu > INT16_MAX ? -1 : sample->cpu),
		.longest_ns = (float)MIN(sample->longest_ns, PROFILE_MAX_TIME_NS),
		.amount = {sample->count, sample->weight},
	};
	slice_add(slices_find(profile, sample->time_ns), &entry);
	profile->summary.samples += sample->count;
}

void profile_add_lost(struct profile *profile, uint64_t time_ns, uint64_t lost, uint64_t throttled)
{
	if (!lost && !throttled)
		return;
	struct slice *slice = slices_find(profile, time_ns);
	slice->lost += lost;
	slice->throttled += throttled;
	profile->summary.lost += lost;
	profile->summary.throttled += throttled;
}

uint64_t profile_event_samples(const struct profile *profile, event_id event)
{
	uint64_t samples = 0;
	vector_for_each (slice, &profile->slices)
		if (event < slice->by_event.count)
			samples += slice->by_event.items[event].count;
	return samples;
}
