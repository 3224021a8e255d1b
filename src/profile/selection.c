/* Decides which slices, threads, stacks and functions a query selects. */
#include "profile/selection.h"

#include "base/memory.h"
#include "base/text.h"
#include "dwarf/name_match.h"

/* Looks for the name between commas, not among split pieces, since C++ names hold commas too. */
static bool list_holds(const char *list, const char *name)
{
	if (!name || !*name)
		return false;
	size_t length = strlen(name);
	for (const char *at = list; (at = strstr(at, name)); at++)
		if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
			return true;
	return false;
}

static bool set_passes(struct number_set set, int32_t number)
{
	for (size_t i = 0; i < set.count; i++)
		if (set.items[i] == number)
			return true;
	return !set.count;
}

struct slice_range query_slices(const struct snapshot_query *query, const struct profile *profile)
{
	uint64_t from_ns = 0, to_ns = UINT64_MAX;
	if (query->to_ns) {
		from_ns = query->from_ns;
		to_ns = query->to_ns;
	} else if (query->window_ns && query->window_ns < profile->now_ns) {
		from_ns = profile->now_ns - query->window_ns;
	}
	struct slice_range range = {.first = profile->slices.items, .end = profile->slices.items};
	vector_for_each (slice, &profile->slices) {
		if (slice->to_ns <= from_ns)
			range.first = range.end = slice + 1;
		else if (slice->from_ns < to_ns)
			range.end = slice + 1;
	}
	if (range.first != range.end) {
		from_ns = MIN(from_ns, range.first->from_ns);
		to_ns = MAX(to_ns, range.end[-1].to_ns);
	}
	range.from_ns = CLAMP(from_ns, profile->first_ns, profile->now_ns);
	range.to_ns = CLAMP(to_ns, range.from_ns, profile->now_ns);
	return range;
}

bool query_selects_thread(const struct snapshot_query *query, const struct stored_thread *thread)
{
	return (!query->only_thread || query->only_thread == thread->id) &&
	       (!query->only_process || query->only_process == thread->process_id) &&
	       (!query->only_tid || query->only_tid == thread->about.tid) &&
	       (!query->only_name_hash ||
		query->only_name_hash == hash_string(thread->about.name)) &&
	       set_passes(query->pids, thread->about.pid) &&
	       set_passes(query->tids, thread->about.tid) &&
	       (!query->comms || list_holds(query->comms, thread->about.name));
}

bool query_selects_cpu(const struct snapshot_query *query, int32_t cpu)
{
	return set_passes(query->cpus, cpu);
}

bool query_selects_leaf(const struct snapshot_query *query, const struct profile *profile,
			stack_id stack)
{
	if (!query->hide_kernel && !query->hide_user)
		return true;
	if (stack_is_root(stack))
		return !query->hide_user;
	object_id object = profile->frames.items[profile->stacks.items[stack].frame].object;
	bool in_kernel = code_kind_is_kernel(profile->objects.items[object].about.kind);
	return in_kernel ? !query->hide_kernel : !query->hide_user;
}

bool query_filters_code(const struct snapshot_query *query)
{
	return query->only_object || query->dsos || query->symbols;
}

/* By name or path; a module also without its brackets. */
static bool list_holds_object(const char *list, const struct profile_object *object)
{
	if (list_holds(list, object->name) || list_holds(list, object->path))
		return true;
	size_t length = strlen(object->name);
	if (length < 3 || object->name[0] != '[' || object->name[length - 1] != ']')
		return false;
	AUTO_TEXT struct text bare = {0};
	text_append_bytes(&bare, object->name + 1, length - 2);
	return list_holds(list, text_string(&bare));
}

/* "work" stands for work.constprop.0 and work.cold too. */
static bool list_holds_function(const char *list, const struct profile_function *function)
{
	AUTO_FREE char *stem = xstrndup(function->name, name_length_without_suffix(function->name));
	return list_holds(list, function->name) || list_holds(list, function->linkage_name) ||
	       list_holds(list, stem);
}

bool query_selects_function(const struct snapshot_query *query, const struct profile *profile,
			    function_id function)
{
	const struct profile_function *about = &profile->functions.items[function].about;
	const struct profile_object *object = &profile->objects.items[about->object].about;
	return (!query->only_object || query->only_object == (uint64_t)about->object + 1) &&
	       (!query->dsos || list_holds_object(query->dsos, object)) &&
	       (!query->symbols || list_holds_function(query->symbols, about));
}

bool query_hides_function(const struct snapshot_query *query, const struct profile *profile,
			  function_id function)
{
	const struct stored_function *stored = &profile->functions.items[function];
	for (size_t i = 0; i < query->hidden_count; i++)
		if (query->hidden[i].id ==
		    (query->hidden[i].is_object ? (uint64_t)stored->about.object + 1 : stored->id))
			return true;
	return false;
}

bool *query_select_stacks(const struct snapshot_query *query, const struct profile *profile)
{
	bool *stacks = xcalloc(profile->stacks.count, sizeof(*stacks));
	if (!query_filters_code(query))
		return memset(stacks, true, profile->stacks.count);
	AUTO_FREE bool *frames = xcalloc(profile->frames.count, sizeof(*frames));
	for (frame_id id = 0; id < profile->frames.count; id++) {
		const struct stored_frame *frame = &profile->frames.items[id];
		for (uint32_t i = 0; i < frame->line_count && !frames[id]; i++)
			frames[id] = query_selects_function(
				query, profile,
				profile->lines.items[frame->first_line + i].function);
	}
	for (stack_id id = STACK_END_COUNT; id < profile->stacks.count; id++)
		stacks[id] = stacks[profile->stacks.items[id].parent] ||
			     frames[profile->stacks.items[id].frame];
	return stacks;
}

bool query_narrows_stacks(const struct snapshot_query *query)
{
	return query_filters_code(query) || query->hide_kernel || query->hide_user ||
	       query->no_inline || query->collapse_recursion || query->hidden_count;
}

uint64_t query_count_samples(const struct snapshot_query *query, const struct profile *profile,
			     bool of_its_event)
{
	AUTO_FREE bool *stack_passes = query_select_stacks(query, profile);
	struct slice_range range = query_slices(query, profile);
	uint64_t samples = 0;
	for (const struct slice *slice = range.first; slice != range.end; slice++)
		vector_for_each (entry, &slice->entries)
			if ((!of_its_event || entry->event == query->event) &&
			    stack_passes[entry->stack] && query_selects_cpu(query, entry->cpu) &&
			    query_selects_leaf(query, profile, entry->stack) &&
			    query_selects_thread(query, &profile->threads.items[entry->thread]))
				samples += entry->amount.count;
	return samples;
}
