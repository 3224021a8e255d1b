/* Follows threads through their switches. */
#include "sampling/sleepers.h"

#include "base/clock.h"
#include "base/memory.h"

/* Lost records are nearly all of the threads that have switched of late. */
#define RECENT_NS (2 * NS_PER_SECOND)

void sleepers_deinit(struct sleepers *sleepers)
{
	vector_for_each (entry, &sleepers->by_tid)
		free(entry->pointer);
	u64_map_deinit(&sleepers->by_tid);
}

struct sleeper *sleepers_find(const struct sleepers *sleepers, pid_t tid)
{
	return u64_map_pointer(&sleepers->by_tid, (uint32_t)tid);
}

void sleepers_forget(struct sleepers *sleepers, pid_t tid)
{
	free(sleepers_find(sleepers, tid));
	u64_map_remove(&sleepers->by_tid, (uint32_t)tid);
}

static struct sleeper *sleepers_get(struct sleepers *sleepers, struct task_id task)
{
	struct u64_map_entry *entry = u64_map_insert(&sleepers->by_tid, (uint32_t)task.tid);
	sleepers->has_grown |= !entry->pointer;
	struct sleeper *sleeper = entry->pointer = entry->pointer ?: xcalloc(1, sizeof(*sleeper));
	sleeper->task = task;
	return sleeper;
}

static void doubt_recent(struct sleepers *sleepers, uint64_t time_ns)
{
	vector_for_each (entry, &sleepers->by_tid) {
		struct sleeper *sleeper = entry->pointer;
		if (sleeper->switched_ns + RECENT_NS < time_ns)
			continue;
		sleeper->wants_look = true;
		sleeper->has_stack = sleeper->has_state = false;
	}
}

void sleepers_apply(struct sleepers *sleepers, const struct record *record)
{
	if (record->type == RECORD_LOST)
		doubt_recent(sleepers, record->time_ns);
	if (record->type == RECORD_EXIT)
		sleepers_forget(sleepers, record->tid);
	bool is_leaving =
		record->type == RECORD_SAMPLE && record->sample.wait.role == SAMPLE_LEAVING;
	if (!is_leaving && record->type != RECORD_SWITCH && record->type != RECORD_FORK)
		return;

	struct sleeper *sleeper =
		sleepers_get(sleepers, (struct task_id){record->pid, record->tid});
	sleeper->switched_ns = record->time_ns;
	if (is_leaving) {
		sleeper->has_stack = true;
		sleeper->has_state = record->sample.wait.state != THREAD_UNKNOWN;
	} else if (record->type == RECORD_SWITCH && record->switch_kind == SWITCH_OUT) {
		sleeper->wants_look = !sleeper->has_stack || !sleeper->has_state;
	} else {
		sleeper->wants_look = sleeper->has_stack = sleeper->has_state = false;
	}
}

void sleepers_compare(struct sleepers *sleepers, const task_list *listed, uint64_t listed_ns,
		      task_list *met, task_list *gone)
{
	vector_for_each (task, listed) {
		struct sleeper *sleeper = sleepers_find(sleepers, task->tid);
		if (!sleeper) {
			sleeper = sleepers_get(sleepers, *task);
			sleeper->switched_ns = listed_ns;
			sleeper->wants_look = true;
			vector_push(met, *task);
		}
		sleeper->is_listed = true;
	}
	for (size_t i = sleepers->by_tid.count; i-- > 0;) {
		struct sleeper *sleeper = sleepers->by_tid.items[i].pointer;
		bool has_left = !sleeper->is_listed && sleeper->switched_ns < listed_ns;
		sleeper->is_listed = false;
		if (has_left) {
			vector_push(gone, sleeper->task);
			sleepers_forget(sleepers, sleeper->task.tid);
		}
	}
}

static int compare_longest_first(const void *left, const void *right)
{
	const struct sleeper *a = left, *b = right;
	return COMPARE(a->switched_ns, b->switched_ns);
}

void sleepers_list_wanting(const struct sleepers *sleepers, uint64_t since_ns,
			   sleeper_list *wanting)
{
	vector_for_each (entry, &sleepers->by_tid) {
		const struct sleeper *sleeper = entry->pointer;
		if (sleeper->wants_look && sleeper->switched_ns <= since_ns)
			vector_push(wanting, *sleeper);
	}
	vector_sort(wanting, compare_longest_first);
}
