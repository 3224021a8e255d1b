/* Turns a group's counts into samples. */
#include "perf_data/perf_group.h"

enum { MAX_COUNTERS = 1 << 22 };

void group_counts_deinit(struct group_counts *counts)
{
	u64_map_deinit(&counts->last);
}

void group_counts_split(struct group_counts *counts, const struct perf_header *header,
			const struct record *leader, struct cursor values,
			void (*take)(void *context, struct record *sample), void *context)
{
	const struct perf_event_attr *attr = &header->events.items[leader->sample.event].attr;
	uint64_t count = cursor_u64(&values);
	cursor_array(&values,
		     !!(attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			     !!(attr->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING),
		     sizeof(uint64_t));
	for (uint64_t i = 0; i < MIN(count, header->events.count); i++) {
		uint64_t value = cursor_u64(&values), id = cursor_u64(&values);
		cursor_array(&values, !!(attr->read_format & PERF_FORMAT_LOST), sizeof(uint64_t));
		const struct u64_map_entry *event = u64_map_find(&header->event_of_id, id);
		if (values.failed || !event || counts->last.count >= MAX_COUNTERS)
			continue;
		/* Threads that inherit an event share its ID, but each reports its own count. */
		struct u64_map_entry *last = u64_map_insert(
			&counts->last, attr->inherit ? id << 32 ^ (uint32_t)leader->tid : id);
		struct record sample = *leader;
		sample.sample.event = (uint32_t)event->value;
		/* A lower count is a new thread's, with an old one's number. */
		sample.sample.period = value >= last->value ? value - last->value : value;
		last->value = value;
		if (sample.sample.period)
			take(context, &sample);
	}
}
