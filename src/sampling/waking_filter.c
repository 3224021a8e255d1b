/*
 * Threads that start later get numbers above the latest one given out, until numbers wrap around.
 * So a few ranges, and one that is open at the top, seldom need to be changed.
 */
#include "sampling/waking_filter.h"

#include "files/file.h"

enum { MAX_RANGES = 32 };

void waking_filter_deinit(struct waking_filter *filter)
{
	vector_deinit(&filter->ranges);
}

static bool filter_covers(const struct waking_filter *filter, pid_t tid)
{
	vector_for_each (range, &filter->ranges)
		if (tid >= range->first && tid <= range->last)
			return true;
	return false;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct tid_range *a = left, *b = right;
	return COMPARE(a->first, b->first);
}

static void join_near_ranges(struct waking_filter *filter, int64_t gap)
{
	size_t kept = 0;
	vector_for_each (range, &filter->ranges) {
		struct tid_range *before = kept ? &filter->ranges.items[kept - 1] : NULL;
		if (before && range->first <= before->last + gap)
			before->last = MAX(before->last, range->last);
		else
			filter->ranges.items[kept++] = *range;
	}
	filter->ranges.count = kept;
}

char *waking_filter_update(struct waking_filter *filter, const struct sleepers *sleepers)
{
	bool covers_all = true;
	vector_for_each (entry, &sleepers->by_tid)
		covers_all = covers_all && filter_covers(filter, (pid_t)entry->key);
	if (covers_all)
		return NULL;
	/* Threads that have started, and whose records are yet to be read, lie just below it. */
	enum { UNREAD_THREADS = 64 };
	int64_t latest = file_read_number("/proc/sys/kernel/ns_last_pid", 0);
	filter->ranges.count = 0;
	vector_push(&filter->ranges, {(pid_t)MAX(latest - UNREAD_THREADS, 0), INT32_MAX});
	vector_for_each (entry, &sleepers->by_tid)
		vector_push(&filter->ranges, {(pid_t)entry->key, (pid_t)entry->key});
	vector_sort(&filter->ranges, compare_ranges);
	for (int64_t gap = 1; gap == 1 || filter->ranges.count > MAX_RANGES; gap *= 2)
		join_near_ranges(filter, gap);

	struct text text = {0};
	vector_for_each (range, &filter->ranges)
		text_printf(&text, "%s(pid >= %d && pid <= %d)", text.count ? " || " : "",
			    range->first, range->last);
	return text_take(&text);
}
