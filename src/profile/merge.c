/* Matches the events and threads of profiles, and adds up their samples. */
#include "base/memory.h"
#include "base/text.h"
#include "profile/merge_internal.h"
#include "profile/units.h"

enum { MAX_EVENTS = 1024, MAX_PROBE_REPORTS = 128 };

struct merged_event {
	bool weighs_counts; /* its parts' weights have no unit in common */
	uint64_t weight;
};

struct profile_merger {
	struct profile *sum;
	struct merge_detail detail;
	struct notes *notes;
	struct merged_code code;
	VECTOR(struct merged_event) events;
	bool lacks_a_duration, lacks_cpu_time, has_unknown_cpu_time, has_several_hosts;
};

struct profile_merger *profile_merger_create(struct profile *sum, struct merge_detail detail,
					     struct notes *notes)
{
	struct profile_merger merger = {
		.sum = sum, .detail = detail, .notes = notes, .code.sum = sum};
	return xmemdup(&merger, sizeof(merger));
}

static bool events_match(const struct profile_event *a, const struct profile_event *b, bool exactly)
{
	if (a->is_before != b->is_before)
		return false;
	if (exactly)
		return string_equal(a->name, b->name);
	return a->span == b->span && (a->measures_cpu_time || event_is_unnamed(a)) &&
	       (b->measures_cpu_time || event_is_unnamed(b));
}

static bool weigh_alike(const struct profile_event *a, const struct profile_event *b)
{
	return a->period_is_ns == b->period_is_ns && string_equal(a->unit, b->unit) &&
	       (event_has_unit(a) || (event_is_unnamed(a) == event_is_unnamed(b)));
}

/* Nanoseconds, cycles and plain counts have only their samples in common. */
static void weigh_by_counts(struct profile_merger *merger, event_id id)
{
	struct profile *sum = merger->sum;
	merger->events.items[id] = (struct merged_event){true, profile_event_samples(sum, id)};
	struct profile_event *event = &sum->events.items[id];
	*event = (struct profile_event){
		.name = string_pool_intern(&sum->strings->pool, UNNAMED_EVENT),
		.before = event->before,
		.is_before = event->is_before};
	vector_for_each (slice, &sum->slices) {
		vector_for_each (entry, &slice->entries)
			if (entry->event == id)
				entry->amount.weight = entry->amount.count;
		slice_rebuild(slice);
	}
}

static void join_event(struct profile_merger *merger, event_id id,
		       const struct profile_event *event, const char *file)
{
	struct profile_event *merged = &merger->sum->events.items[id];
	if (!merger->events.items[id].weighs_counts && !weigh_alike(merged, event)) {
		notes_add(
			merger->notes,
			error_create(
				_("%s counts %s, and an earlier file %s: every sample weighs the same in their sum"),
				file ?: "", event->name, merged->name));
		weigh_by_counts(merger, id);
	}
	merged->has_no_counts |= event->has_no_counts && !merger->events.items[id].weighs_counts;
	merged->uncounted_share = MAX(merged->uncounted_share, event->uncounted_share);
	if (merged->frequency_hz != event->frequency_hz)
		merged->frequency_hz = 0;
	if (merged->period != event->period)
		merged->period = 0;
}

/* By name; and what is left of CPU time, whatever measured it. The caller frees the array. */
static event_id *merge_events(struct profile_merger *merger, const struct profile *part,
			      const char *file)
{
	struct profile *sum = merger->sum;
	size_t known = sum->events.count;
	event_id *ids = xcalloc(part->events.count, sizeof(*ids));
	memset(ids, 0xff, part->events.count * sizeof(*ids));
	AUTO_FREE bool *is_taken = xcalloc(known, sizeof(*is_taken));
	for (int exactly = 1; exactly >= 0; exactly--) {
		for (event_id from = 0; from < part->events.count; from++) {
			const struct profile_event *event = &part->events.items[from];
			for (event_id to = 0; ids[from] == NO_INDEX && to < known; to++) {
				if (is_taken[to] ||
				    !events_match(event, &sum->events.items[to], exactly))
					continue;
				is_taken[ids[from] = to] = true;
				join_event(merger, to, event, file);
			}
		}
	}
	for (event_id from = 0; from < part->events.count; from++)
		if (ids[from] == NO_INDEX)
			ids[from] = profile_add_event(sum, &part->events.items[from]);
	vector_resize(&merger->events, sum->events.count);
	for (event_id from = 0; from < part->events.count; from++)
		if (part->events.items[from].before)
			sum->events.items[ids[from]].before = ids[part->events.items[from].before];
	return ids;
}

static thread_id merge_thread(struct profile_merger *merger, const struct stored_thread *stored,
			      const char *file)
{
	struct profile_thread thread = stored->about;
	struct profile_origin origin = stored->origin;
	const struct merge_detail *detail = &merger->detail;
	if (!detail->ids)
		thread.pid = thread.tid = -1;
	if (!detail->cgroups)
		thread.cgroup = NULL;
	origin.file = detail->files ? file ?: origin.file : NULL;
	if (!detail->hosts) {
		/* One host costs nothing to remember, and the sum's own stands for it. */
		const char *host = origin.host ?: "";
		if (!merger->sum->threads.count)
			profile_set_host(merger->sum, host);
		merger->has_several_hosts |= !string_equal(host, merger->sum->host);
		origin.host = NULL;
	}
	return profile_intern_thread_from(merger->sum, &thread, origin);
}

/* For each of the part's stacks that has samples, the sum's. The caller frees the array. */
static stack_id *merge_stacks(struct profile_merger *merger, const struct profile *part)
{
	const struct stored_stack *stacks = part->stacks.items;
	stack_id *ids = xcalloc(part->stacks.count, sizeof(*ids));
	AUTO_FREE bool *frame_is_used = xcalloc(part->frames.count, sizeof(bool));
	vector_for_each (slice, &part->slices)
		vector_for_each (entry, &slice->entries)
			for (stack_id id = entry->stack; !stack_is_root(id) && !ids[id];
			     id = stacks[id].parent)
				ids[id] = frame_is_used[stacks[id].frame] = true;
	AUTO_FREE frame_id *frames = merged_code_add(&merger->code, part, frame_is_used);
	for (stack_id id = 0; id < part->stacks.count; id++) {
		if (stack_is_root(id))
			ids[id] = id;
		else if (ids[id])
			ids[id] = stacks_child(merger->sum, ids[stacks[id].parent],
					       frames[stacks[id].frame]);
	}
	return ids;
}

/* Profiles of other days and boxes share no clock, so each follows the one before. */
static struct slice *open_slice(struct profile_merger *merger, const struct profile *part)
{
	struct profile *sum = merger->sum;
	uint64_t duration_ns =
		MIN(part->now_ns - part->first_ns, PROFILE_MAX_TIME_NS - sum->now_ns);
	merger->lacks_a_duration |= !duration_ns && part->summary.samples;
	merger->lacks_cpu_time |= part->summary.samples && !part->has_cpu_time;
	merger->has_unknown_cpu_time |=
		part->summary.samples && part->has_cpu_time && !part->cpu_time_until_ns;
	if (!sum->slices.count || (merger->detail.times && duration_ns && sum->now_ns))
		vector_push(&sum->slices, {.from_ns = sum->now_ns});
	sum->now_ns += duration_ns;
	vector_last(&sum->slices).to_ns = MAX(sum->now_ns, 1);
	uint64_t date_ns = profile_start_date_ns(part);
	if (date_ns && (!sum->start_unix_ns || date_ns < sum->start_unix_ns))
		sum->start_unix_ns = date_ns;
	return &vector_last(&sum->slices);
}

/* Percentiles and slowest calls do not add up, so each file's probes stay its own. */
static void merge_probes(struct profile_merger *merger, const struct profile *part,
			 const char *file)
{
	probe_report_list *reports = &merger->sum->probe_reports;
	vector_for_each (report, &part->probe_reports) {
		if (reports->count == MAX_PROBE_REPORTS) {
			notes_add(
				merger->notes,
				error_create(
					_("the sum keeps the results of only the first %d probes"),
					MAX_PROBE_REPORTS));
			return;
		}
		struct probe_report copy = probe_report_copy(report);
		AUTO_FREE char *label = copy.label;
		copy.label = file ? xasprintf("%s (%s)", label, file) : xstrdup(label);
		vector_push(reports, copy);
	}
}

struct error *profile_merger_add(struct profile_merger *merger, const struct profile *part,
				 const char *file)
{
	struct profile *sum = merger->sum;
	if (part->summary.samples > INT64_MAX - sum->summary.samples)
		return error_create(_("its values add up to more than 63 bits can hold"));
	AUTO_FREE event_id *events = merge_events(merger, part, file);
	if (sum->events.count > MAX_EVENTS)
		return error_create(_("it has more sample types than the limit of %d"), MAX_EVENTS);
	AUTO_FREE stack_id *stacks = merge_stacks(merger, part);
	AUTO_FREE thread_id *threads = xcalloc(part->threads.count, sizeof(*threads));
	struct slice *into = open_slice(merger, part);
	vector_for_each (slice, &part->slices) {
		slice_add_totals(into, slice);
		vector_for_each (stored, &slice->entries) {
			struct slice_entry entry = *stored;
			if (!threads[entry.thread])
				threads[entry.thread] =
					1 + merge_thread(merger, &part->threads.items[entry.thread],
							 file);
			entry.thread = threads[entry.thread] - 1;
			entry.stack = stacks[entry.stack];
			entry.event = (uint16_t)events[entry.event];
			if (!merger->detail.cpus)
				entry.cpu = -1;
			struct merged_event *event = &merger->events.items[entry.event];
			if (event->weighs_counts)
				entry.amount.weight = entry.amount.count;
			if (entry.amount.weight > INT64_MAX - event->weight)
				return error_create(
					_("its values add up to more than 63 bits can hold"));
			event->weight += entry.amount.weight;
			slice_add(into, &entry);
		}
	}
	merge_probes(merger, part, file);
	profile_summary_add(&sum->summary, &part->summary);
	profile_keep_under_ceiling(sum);
	return NULL;
}

void profile_merger_finish(struct profile_merger *merger)
{
	struct profile *sum = merger->sum;
	merged_code_finish(&merger->code);
	if (merger->has_several_hosts) {
		profile_set_host(sum, "");
		vector_for_each (thread, &sum->threads)
			thread->origin.host = NULL;
	}
	/* Samples with no time to them would make the CPUs look busier than they were. */
	if (merger->lacks_a_duration) {
		slices_merge(sum, 0, sum->slices.count);
		sum->now_ns = 0;
	}
	sum->has_cpu_time = !merger->lacks_cpu_time || merger->has_unknown_cpu_time;
	sum->cpu_time_until_ns = merger->has_unknown_cpu_time ? 0 : sum->now_ns;
	vector_deinit(&merger->events);
	free(merger);
}
