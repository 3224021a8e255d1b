/* Tracks followed threads, and which counter speaks for each. */
#include "sampling/followed.h"

#include "base/memory.h"
#include "sampling/procfs.h"

enum { PRUNE_SLACK = 256 };

struct followed_task {
	pid_t pid;
	struct u64_map counter_ids; /* by CPU and event */
};

static void forget(struct followed *followed, uint64_t tid)
{
	struct followed_task *task = u64_map_pointer(&followed->by_tid, tid);
	if (!task)
		return;
	u64_map_deinit(&task->counter_ids);
	free(task);
	u64_map_remove(&followed->by_tid, tid);
}

void followed_deinit(struct followed *followed)
{
	while (followed->by_tid.count)
		forget(followed, vector_last(&followed->by_tid).key);
	u64_map_deinit(&followed->by_tid);
}

static struct followed_task *find_or_add(struct followed *followed, struct task_id id)
{
	struct u64_map_entry *entry = u64_map_insert(&followed->by_tid, (uint64_t)id.tid);
	if (!entry->pointer)
		entry->pointer = xcalloc(1, sizeof(struct followed_task));
	struct followed_task *task = entry->pointer;
	task->pid = id.pid;
	return task;
}

void followed_add(struct followed *followed, struct task_id task)
{
	if (!followed_has(followed, task))
		forget(followed, (uint64_t)task.tid);
	find_or_add(followed, task);
}

bool followed_has(const struct followed *followed, struct task_id task)
{
	const struct followed_task *known = u64_map_pointer(&followed->by_tid, (uint64_t)task.tid);
	return known && known->pid == task.pid;
}

void followed_list(const struct followed *followed, task_list *tasks)
{
	vector_for_each (entry, &followed->by_tid) {
		const struct followed_task *task = entry->pointer;
		vector_push(tasks, (struct task_id){task->pid, (pid_t)entry->key});
	}
}

void followed_apply(struct followed *followed, const struct record *record)
{
	/* A thread that calls exec takes its leader's number, and brings its own counters. */
	bool is_new = record->type == RECORD_FORK ||
		      (record->type == RECORD_COMM && record->comm.is_exec);
	if (is_new || record->type == RECORD_EXIT)
		forget(followed, (uint64_t)record->tid);
	if (is_new)
		find_or_add(followed, (struct task_id){record->pid, record->tid});
}

void followed_prune(struct followed *followed)
{
	if (followed->by_tid.count < 2 * followed->count_after_pruning + PRUNE_SLACK)
		return;
	AUTO_VECTOR task_list tasks = {0};
	followed_list(followed, &tasks);
	vector_for_each (task, &tasks)
		if (!procfs_has_task(task->pid, task->tid))
			forget(followed, (uint64_t)task->tid);
	followed->count_after_pruning = followed->by_tid.count;
}

bool followed_is_duplicate(struct followed *followed, const struct record *sample,
			   uint64_t counter_id)
{
	struct followed_task *task =
		find_or_add(followed, (struct task_id){sample->pid, sample->tid});
	struct u64_map_entry *first = u64_map_insert(
		&task->counter_ids, (uint64_t)(uint32_t)sample->cpu << 32 | sample->sample.event);
	if (!first->value)
		first->value = counter_id;
	return first->value != counter_id;
}

void followed_forget_event(struct followed *followed, uint32_t event)
{
	vector_for_each (entry, &followed->by_tid) {
		struct followed_task *task = entry->pointer;
		vector_for_each (first, &task->counter_ids)
			if ((uint32_t)first->key == event)
				first->value = 0;
	}
}
