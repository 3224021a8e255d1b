/* Finds the threads that do nothing but wait for work, whose time would bury every other wait. */
#include "base/clock.h"
#include "base/memory.h"
#include "snapshot/wait_stacks.h"

/* Of its time, for all that is not waiting for work. */
#define MOST_BUSY_SHARE 0.02
/* A pool's threads wake for timeouts. One that reads or sleeps more often is making its way. */
enum { MOST_WAITS_FOR_WORK_HZ = 25, MOST_OTHER_WAITS_HZ = 1 };

/* Of all that has one thread's id. */
struct activity {
	uint64_t all_ns, busy_ns;
	uint64_t waits[WAITS_FOR_LOCK + 1];
	bool was_uninterruptible;
};

static bool activity_is_idle(const struct activity *activity, uint64_t least_ns)
{
	uint64_t seconds = activity->all_ns / NS_PER_SECOND + 1;
	return !activity->was_uninterruptible && activity->all_ns >= least_ns &&
	       (double)activity->busy_ns < MOST_BUSY_SHARE * (double)activity->all_ns &&
	       activity->waits[WAITS_FOR_WORK] <= MOST_WAITS_FOR_WORK_HZ * seconds &&
	       activity->waits[WAITS_FOR_ANYTHING] <= MOST_OTHER_WAITS_HZ * seconds + 1;
}

static void add_time(struct activity *activity, struct thread_times *times, enum thread_state state,
		     uint64_t ns)
{
	times->by_state[state] += ns;
	activity->all_ns += ns;
	activity->busy_ns += state == THREAD_SLEEPING ? 0 : ns;
	activity->was_uninterruptible |= state == THREAD_UNINTERRUPTIBLE;
}

uint64_t snapshot_watched_ns(const struct snapshot *snapshot)
{
	const struct snapshot_totals *totals = &snapshot->totals;
	for (size_t i = 0; i < totals->slice_count; i++)
		if (totals->slices[i].amount.weight)
			return totals->to_ns -
			       CLAMP(totals->slices[i].from_ns, totals->from_ns, totals->to_ns);
	return 0;
}

/* With no event for time on the CPU, that is what is left of the time range. */
static uint64_t least_time_of_thread(const struct snapshot *snapshot)
{
	const struct snapshot_totals *totals = &snapshot->totals;
	for (size_t i = 0; i < totals->event_count; i++)
		if (totals->events[i].span == SPAN_WALL ||
		    (totals->events[i].measures_cpu_time && totals->events[i].period_is_ns))
			return 0;
	/* Threads take a moment to start and to end. */
	return snapshot_watched_ns(snapshot) / 10 * 9;
}

void snapshot_find_idle_threads(struct snapshot *snapshot)
{
	struct snapshot_waiting *waiting = snapshot->waiting;
	size_t count = snapshot->threads.count;
	waiting->threads = snapshot_allocate(snapshot, count, sizeof(*waiting->threads));
	AUTO_FREE struct activity *activities = xcalloc(count, sizeof(*activities));
	AUTO_FREE uint32_t *activity_of = xcalloc(count, sizeof(*activity_of));
	CLEANUP(u64_map_deinit) struct u64_map by_id = {0};
	for (size_t i = 0; i < count; i++) {
		const struct snapshot_thread *thread = &snapshot->threads.items[i];
		const struct u64_map_entry *known = u64_map_insert(&by_id, thread->id);
		activity_of[i] = (uint32_t)(known - by_id.items);
		add_time(&activities[activity_of[i]], &waiting->threads[i], THREAD_RUNNING,
			 thread->running_ns);
	}
	for (size_t i = 0; i < snapshot->entries.count; i++) {
		const struct snapshot_entry *entry = &snapshot->entries.items[i];
		const struct wait_stack *stack = &waiting->stacks.items[waiting->stack_of_entry[i]];
		struct activity *activity = &activities[activity_of[entry->thread]];
		add_time(activity, &waiting->threads[entry->thread], stack->state,
			 entry->amount.weight);
		if (stack->state == THREAD_SLEEPING && entry->longest_ns > 0)
			activity->waits[stack->purpose] += entry->amount.count;
		if (stack->purpose == WAITS_FOR_LOCK)
			activity->busy_ns += entry->amount.weight;
	}

	size_t idle_count = 0;
	uint64_t least_ns = least_time_of_thread(snapshot);
	for (size_t i = 0; i < by_id.count; i++)
		idle_count += activity_is_idle(&activities[i], least_ns);
	snapshot->totals.thread_count = by_id.count;
	/* Where all are idle, they bury nothing. */
	if (!snapshot->query.sets_idle_aside || idle_count == by_id.count)
		return;
	snapshot->totals.idle_thread_count = idle_count;
	for (size_t i = 0; i < count; i++)
		waiting->threads[i].is_idle =
			activity_is_idle(&activities[activity_of[i]], least_ns);
}
