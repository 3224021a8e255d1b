/* Creates a snapshot, and works out the figures of its header. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "objects/object.h"
#include "profile/event_choice.h"
#include "profile/selection.h"
#include "snapshot/wait_stacks.h"

void *snapshot_allocate(struct snapshot *snapshot, size_t count, size_t size)
{
	vector_push(&snapshot->allocations, xcalloc(count, size));
	return vector_last(&snapshot->allocations);
}

static struct amount slice_amount(const struct slice *slice, event_id event)
{
	return event < slice->by_event.count ? slice->by_event.items[event] : (struct amount){0};
}

static void copy_slices(struct snapshot *snapshot, const struct profile *profile)
{
	if (!profile->now_ns)
		return;
	struct snapshot_slice *copy =
		snapshot_allocate(snapshot, profile->slices.count, sizeof(*copy));
	snapshot->totals.slices = copy;
	snapshot->totals.slice_count = profile->slices.count;
	vector_for_each (slice, &profile->slices)
		*copy++ = (struct snapshot_slice){
			.from_ns = slice->from_ns,
			.to_ns = CLAMP(profile->now_ns, slice->from_ns + 1, slice->to_ns),
			.amount = slice_amount(slice, snapshot->totals.event),
			.lost = slice->lost,
		};
}

static void fill_totals(struct snapshot *snapshot, const struct profile *profile)
{
	struct slice_range range = query_slices(&snapshot->query, profile);
	size_t event_count = MAX(profile->events.count, 1);
	struct profile_event *events = snapshot_allocate(snapshot, event_count, sizeof(*events));
	uint64_t *samples = snapshot_allocate(snapshot, event_count, sizeof(*samples));
	events[0].name = "";
	for (event_id id = 0; id < profile->events.count; id++)
		events[id] = profile->events.items[id];
	struct cpu_use use = slices_cpu_use(profile, &range);
	struct snapshot_totals *totals = &snapshot->totals;
	*totals = (struct snapshot_totals){
		.busy_cpus = use.busy_cpus,
		.unsampled_share = use.unsampled_share,
		.from_ns = range.from_ns,
		.to_ns = range.to_ns,
		.first_ns = profile->first_ns,
		.now_ns = profile->now_ns,
		.events = events,
		.event_samples = samples,
		.event_count = profile->events.count,
		.event = snapshot->query.event < event_count ? snapshot->query.event : 0,
	};
	for (const struct slice *slice = range.first; slice != range.end; slice++) {
		totals->lost += slice->lost;
		totals->throttled += slice->throttled;
		for (event_id id = 0; id < event_count; id++)
			samples[id] += slice_amount(slice, id).count;
	}
	copy_slices(snapshot, profile);
}

/* The screen leaves out the suffix with which the linker tells statics apart. */
static uint64_t namesake_key(const struct snapshot *snapshot,
			     const struct snapshot_function *function, bool with_line)
{
	bool drops_suffix = snapshot->query.interactive &&
			    function->stem_hash != function->name_hash &&
			    strstr(function->name, ".lto_priv.");
	/* Strings are interned, so their pointers stand for them. */
	uint64_t key = hash_combine((drops_suffix ? function->stem_hash : function->name_hash) +
					    function->is_inlined,
				    hash_u64((uintptr_t)function->object->name));
	if (with_line && function->file)
		key = hash_combine(key,
				   hash_string(path_basename(function->file)) + function->line);
	return key;
}

static char *function_qualifier(const struct snapshot_function *function, bool line_is_unique)
{
	if (function->file && line_is_unique)
		return function->line
			       ? xasprintf("%s:%u", path_basename(function->file), function->line)
			       : xstrdup(path_basename(function->file));
	if (function->start)
		return xasprintf("0x%llx", (unsigned long long)function->start);
	if (function->linkage_name && function->linkage_name != function->name)
		return xstrdup(function->linkage_name);
	return xstrdup_or_null(function->file);
}

static void qualify_namesakes(struct snapshot *snapshot)
{
	struct u64_map by_name = {0}, by_line = {0};
	VECTOR(struct snapshot_function *) namesakes = {0};
	vector_for_each (function, &snapshot->functions) {
		struct u64_map_entry *entry =
			u64_map_insert(&by_name, namesake_key(snapshot, function, false));
		if (!entry->value) {
			entry->value = (uint64_t)(function - snapshot->functions.items) + 1;
			continue;
		}
		if (entry->value != NO_INDEX)
			vector_push(&namesakes, &snapshot->functions.items[entry->value - 1]);
		entry->value = NO_INDEX;
		vector_push(&namesakes, function);
	}
	vector_for_each (function, &namesakes)
		u64_map_insert(&by_line, namesake_key(snapshot, *function, true))->value++;
	vector_for_each (function, &namesakes) {
		bool unique =
			u64_map_insert(&by_line, namesake_key(snapshot, *function, true))->value ==
			1;
		vector_push(&snapshot->allocations, function_qualifier(*function, unique));
		(*function)->qualifier = vector_last(&snapshot->allocations);
	}
	vector_deinit(&namesakes);
	u64_map_deinit(&by_name);
	u64_map_deinit(&by_line);
}

static atomic_ulong last_serial;

/* Only its rows are looked at, so it needs no trees. NULL if there is none to show. */
static struct snapshot *create_beside(struct profile *profile, const struct snapshot_query *query,
				      event_id shown)
{
	struct snapshot_query other = *query;
	other.event = query->beside - 1;
	if (!query->beside && query->interactive &&
	    !profile_find_partner(profile, shown, &other.event))
		return NULL;
	if (other.event >= profile->events.count ||
	    !events_go_side_by_side(&profile->events.items[shown],
				    &profile->events.items[other.event]))
		return NULL;
	other.beside = other.tree_keys = 0;
	other.interactive = false;
	struct snapshot *beside = snapshot_create(profile, &other);
	if (query->interactive)
		snapshot_functions(beside);
	return beside;
}

struct snapshot *snapshot_create(struct profile *profile, const struct snapshot_query *query)
{
	struct snapshot *snapshot = snapshot_retain(xcalloc(1, sizeof(*snapshot)));
	snapshot->serial = atomic_fetch_add(&last_serial, 1) + 1;
	snapshot->query = *query;
	snapshot->strings = shared_strings_retain(profile->strings);
	fill_totals(snapshot, profile);
	snapshot_collect(snapshot, profile);
	if (snapshot_span(snapshot))
		snapshot_read_waits(snapshot);
	struct snapshot_totals *totals = &snapshot->totals;
	totals->complete_share =
		totals->whole.count ? snapshot_share(snapshot, totals->by_end[STACK_COMPLETE]) : 1;
	qualify_namesakes(snapshot);
	if (query->row_keys)
		snapshot_rows(snapshot, query->row_keys);
	if (query->interactive && snapshot->waiting)
		snapshot_waits(snapshot);
	if (query->interactive) {
		snapshot_prepare_inlined(snapshot);
		call_trees_prepare(snapshot);
	}
	struct snapshot_query before = *query;
	before.beside = NOTHING_BESIDE;
	before.event = totals->events[totals->event].before;
	if (before.event)
		snapshot->before = snapshot_create(profile, &before);
	snapshot->beside = create_beside(profile, query, totals->event);
	return snapshot;
}

struct snapshot *snapshot_retain(struct snapshot *snapshot)
{
	atomic_fetch_add(&snapshot->references, 1);
	return snapshot;
}

struct snapshot *snapshot_twin(const struct snapshot *snapshot)
{
	struct snapshot *twin = xcalloc(1, sizeof(*twin));
	/* All that is built on first use comes after. */
	memcpy(&twin->query, &snapshot->query,
	       offsetof(struct snapshot, original) - offsetof(struct snapshot, query));
	twin->serial = atomic_fetch_add(&last_serial, 1) + 1;
	twin->allocations = (__typeof__(twin->allocations)){0};
	twin->query.tucks_inlined = false;
	twin->before = NULL;
	twin->waiting = NULL;
	twin->original = snapshot_retain((struct snapshot *)snapshot);
	return snapshot_retain(twin);
}

void snapshot_release_handles(struct snapshot *snapshot)
{
	vector_for_each (object, &snapshot->objects)
		object_release(TAKE(object->handle), HOLD_IDENTITY);
	if (snapshot->before)
		snapshot_release_handles(snapshot->before);
}

void snapshot_destroy(struct snapshot *snapshot)
{
	if (!snapshot || atomic_fetch_sub(&snapshot->references, 1) > 1)
		return;
	vector_for_each (table, &snapshot->tables)
		snapshot_table_destroy(*table);
	vector_deinit(&snapshot->tables);
	vector_for_each (allocation, &snapshot->allocations)
		free(*allocation);
	vector_deinit(&snapshot->allocations);
	snapshot_waiting_destroy(snapshot->waiting);
	tree_scratch_destroy(snapshot->whole_scratch);
	tree_scratch_destroy(snapshot->row_scratch);
	call_graph_deinit(&snapshot->graph);
	if (snapshot->original) {
		snapshot_destroy(snapshot->original);
		free(snapshot);
		return;
	}
	snapshot_destroy(TAKE(snapshot->before));
	snapshot_destroy(snapshot->beside);
	path_tree_deinit(&snapshot->frame_tree);
	snapshot_release_handles(snapshot);
	vector_deinit(&snapshot->objects);
	vector_deinit(&snapshot->functions);
	vector_deinit(&snapshot->function_is_listed);
	vector_deinit(&snapshot->threads);
	vector_deinit(&snapshot->frames);
	vector_deinit(&snapshot->lines);
	vector_deinit(&snapshot->entries);
	shared_strings_release(snapshot->strings);
	free(snapshot);
}

const struct snapshot *snapshot_before(const struct snapshot *snapshot)
{
	return snapshot->before;
}

/* Strings are interned, so their pointers stand for them. */
unsigned snapshot_origin_keys(const struct snapshot *snapshot)
{
	unsigned keys = 0;
	vector_for_each (thread, &snapshot->threads) {
		const struct profile_origin *first = &snapshot->threads.items[0].origin;
		keys |= thread->origin.host != first->host ? SORT_BIT(SORT_HOST) : 0;
		keys |= thread->origin.file != first->file ? SORT_BIT(SORT_FILE) : 0;
	}
	return keys;
}

const struct snapshot_query *snapshot_query(const struct snapshot *snapshot)
{
	return &snapshot->query;
}

const struct snapshot_totals *snapshot_totals(const struct snapshot *snapshot)
{
	return &snapshot->totals;
}

double snapshot_share(const struct snapshot *snapshot, struct amount amount)
{
	return amount_share(amount, snapshot->totals.whole);
}

void snapshot_activity(const struct snapshot *snapshot, uint64_t from_ns, uint64_t to_ns,
		       double *rates, size_t count)
{
	const struct snapshot_slice *slices = snapshot->totals.slices;
	size_t slice_count = snapshot->totals.slice_count, first = 0;
	double step_ns = to_ns > from_ns ? (double)(to_ns - from_ns) / (double)count : 0;
	for (size_t step = 0; step < count; step++) {
		double start = (double)from_ns + step_ns * (double)step, end = start + step_ns;
		while (first < slice_count && (double)slices[first].to_ns <= start)
			first++;
		double weight = 0;
		for (size_t i = first; i < slice_count && (double)slices[i].from_ns < end; i++) {
			double overlap = MIN(end, (double)slices[i].to_ns) -
					 MAX(start, (double)slices[i].from_ns);
			weight += (double)slices[i].amount.weight * overlap /
				  (double)(slices[i].to_ns - slices[i].from_ns);
		}
		rates[step] = step_ns > 0 ? weight * NS_PER_SECOND / step_ns : 0;
	}
}
