/* Counts lines. Where several share code, the line that the call ran before tells them apart. */
#include "tracing/line_counter.h"

#include "base/hash.h"
#include "base/memory.h"

enum { MAX_OWNERS = 16384, MAX_OPEN_CALLS = 256 };

struct open_call {
	uint64_t position;
	uint32_t last_line;
};

typedef VECTOR(struct open_call) open_call_list;

struct line_counter {
	const struct probe_plan *plan;
	line_count_list lines;
	struct u64_map indices; /* of the lines, by number */
	struct u64_map calls;	/* an open_call_list for each thread or goroutine */
};

struct line_counter *line_counter_create(const struct probe_plan *plan)
{
	struct line_counter *counter = xcalloc(1, sizeof(*counter));
	counter->plan = plan;
	return counter;
}

static void forget_calls(struct line_counter *counter)
{
	vector_for_each (entry, &counter->calls) {
		vector_deinit((open_call_list *)entry->pointer);
		free(entry->pointer);
	}
	u64_map_deinit(&counter->calls);
}

void line_counter_destroy(struct line_counter *counter)
{
	if (!counter)
		return;
	forget_calls(counter);
	u64_map_deinit(&counter->indices);
	vector_deinit(&counter->lines);
	free(counter);
}

/* NULL if none of the line's sites is set. */
static struct line_count *find_line(const struct line_counter *counter, uint32_t number)
{
	const struct u64_map_entry *known = u64_map_find(&counter->indices, number);
	return known ? &counter->lines.items[known->value] : NULL;
}

static void lower_quality(struct line_count *line, enum count_quality quality)
{
	if (quality != COUNT_EXACT && quality != line->quality)
		line->quality = line->quality == COUNT_EXACT ? quality : COUNT_INFERRED;
}

void line_counter_start(struct line_counter *counter, const struct traced_probe *probe)
{
	const struct probe_plan *plan = counter->plan;
	for (size_t i = 0; i < plan->sites.count; i++) {
		if (!traced_probe_has_site(probe, i))
			continue;
		vector_for_each (line, &plan->sites.items[i].lines) {
			if (!find_line(counter, line->number)) {
				u64_map_insert(&counter->indices, line->number)->value =
					counter->lines.count;
				vector_push(&counter->lines, {.number = line->number});
			}
			lower_quality(find_line(counter, line->number), line->quality);
		}
	}
	for (size_t i = 0; i < plan->sites.count; i++)
		vector_for_each (line, &plan->sites.items[i].lines)
			if (find_line(counter, line->number) && !traced_probe_has_site(probe, i))
				lower_quality(find_line(counter, line->number), COUNT_AT_LEAST);
}

/* Returns have no site, so a call is known to be over when a hit lies higher on the stack. */
static struct open_call *find_call(struct line_counter *counter, const struct probe_hit *hit)
{
	if (counter->calls.count == MAX_OWNERS && !u64_map_find(&counter->calls, hit->call.owner))
		forget_calls(counter);
	struct u64_map_entry *entry = u64_map_insert(&counter->calls, hit->call.owner);
	open_call_list *calls = entry->pointer = entry->pointer ?: xcalloc(1, sizeof(*calls));
	bool is_new = hit->site->lines.items[0].starts_call;
	while (calls->count && vector_last(calls).position + is_new > hit->call.position)
		calls->count--;
	if (is_new && calls->count == MAX_OPEN_CALLS)
		vector_remove(calls, 0);
	if (is_new || !calls->count)
		vector_push(calls, {.position = is_new ? hit->call.position : 0});
	return &vector_last(calls);
}

static bool has_run(const struct counted_line *line, uint32_t line_before)
{
	if (line->after_line)
		return line_before >= line->after_line && line_before < line->number;
	return !line->may_repeat || line_before != line->number;
}

void line_counter_add(struct line_counter *counter, const struct probe_hit *hit)
{
	struct open_call unfollowed = {0};
	struct open_call *call =
		counter->plan->infers_lines ? find_call(counter, hit) : &unfollowed;
	vector_for_each (line, &hit->site->lines) {
		struct line_count *counted = find_line(counter, line->number);
		if (!counted || !has_run(line, call->last_line))
			continue;
		counted->count++;
		if (line->quality != COUNT_AT_MOST)
			call->last_line = line->number;
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct line_count *a = left, *b = right;
	return COMPARE(a->number, b->number);
}

void line_counter_report(const struct line_counter *counter, line_count_list *lines)
{
	vector_for_each (line, &counter->lines)
		vector_push(lines, *line);
	vector_sort(lines, compare_lines);
}
