/* Meets a target's threads, and looks at those that sleep with no sample. */
#include "sampling/wait_watch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "sampling/procfs.h"
#include "sampling/sleepers.h"
#include "sampling/thread_look.h"
#include "sampling/wait_events.h"
#include "sampling/waking_filter.h"

#define LOOK_INTERVAL_NS (10 * NS_PER_MS)
#define CALM_INTERVAL_NS (250 * NS_PER_MS)
#define LEAST_LOOKED_NS (100 * NS_PER_US) /* a look takes about as long */
#define LIST_INTERVAL_NS (2 * NS_PER_SECOND)
enum { LOOKS_AT_ONCE = 16, NUMBERS_PER_THREAD = 4, SPARE_NUMBERS = 4096 };

struct wait_watch {
	struct collector *collector;
	struct wait_events events;
	struct sleepers sleepers;
	struct thread_look look;
	struct waking_filter filter;
	pid_t own_pid;
	bool reads_proc;
	/* Tracepoints number threads as the first PID namespace does. */
	bool is_in_first_namespace;
	struct u64_map tid_of_first_number;
	uint64_t listed_ns, next_look_ns, next_list_ns;
};

void wait_watch_destroy(struct wait_watch *watch)
{
	if (!watch)
		return;
	sleepers_deinit(&watch->sleepers);
	thread_look_deinit(&watch->look);
	waking_filter_deinit(&watch->filter);
	u64_map_deinit(&watch->tid_of_first_number);
	free(watch);
}

static void take_leaving(struct wait_watch *watch, struct record *record)
{
	const struct sched_fields *fields = &watch->events.switch_fields;
	struct u64_map *numbers = &watch->tid_of_first_number;
	record->sample.wait.state = sched_fields_state(fields, &record->sample);
	if (!watch->is_in_first_namespace) {
		if (numbers->count >
		    NUMBERS_PER_THREAD * watch->sleepers.by_tid.count + SPARE_NUMBERS)
			u64_map_deinit(numbers);
		u64_map_insert(numbers, (uint32_t)sched_fields_pid(fields, &record->sample))
			->value = (uint32_t)record->tid;
	}
	record->sample.raw_bytes = 0;
}

static bool take_waking(struct wait_watch *watch, struct sample *sample)
{
	pid_t tid = sched_fields_pid(&watch->events.waking_fields, sample);
	if (!watch->is_in_first_namespace) {
		const struct u64_map_entry *known =
			u64_map_find(&watch->tid_of_first_number, (uint32_t)tid);
		tid = known ? (pid_t)known->value : 0;
	}
	sample->wait.woken_tid = tid;
	sample->wait.context = sched_fields_context(sample);
	sample->raw_bytes = 0;
	return sleepers_find(&watch->sleepers, tid) != NULL;
}

bool wait_watch_take(struct wait_watch *watch, struct record *record)
{
	wait_events_count(&watch->events, watch->collector, record);
	enum sample_role role =
		record->type == RECORD_SAMPLE ? record->sample.wait.role : SAMPLE_COUNTED;
	if (role == SAMPLE_WAKING || role == SAMPLE_WOKEN)
		return take_waking(watch, &record->sample);
	/* The idle task waits for nothing, and our own waits would feed themselves. */
	if (record->type != RECORD_LOST && (record->tid <= 0 || record->pid == watch->own_pid))
		return role == SAMPLE_COUNTED && record->type != RECORD_SWITCH;
	if (role == SAMPLE_LEAVING)
		take_leaving(watch, record);
	sleepers_apply(&watch->sleepers, record);
	return true;
}

static void list_threads(const struct wait_watch *watch, task_list *tasks)
{
	const struct collector *collector = watch->collector;
	if (!collector->plan.is_cpu_wide) {
		followed_list(&collector->followed, tasks);
		return;
	}
	AUTO_VECTOR pid_list pids = {0}, tids = {0};
	if (collector->resolved.cgroup_fd < 0)
		procfs_list_processes(&pids);
	else
		procfs_list_cgroup_threads(collector->resolved.cgroup_fd, &tids);
	vector_for_each (tid, &tids) {
		const struct sleeper *known = sleepers_find(&watch->sleepers, *tid);
		pid_t pid = known ? known->task.pid : procfs_process_of_thread(*tid);
		if (pid && pid != watch->own_pid)
			vector_push(tasks, (struct task_id){pid, *tid});
	}
	vector_for_each (pid, &pids) {
		tids.count = 0;
		if (*pid != watch->own_pid)
			procfs_list_threads(*pid, &tids);
		vector_for_each (tid, &tids)
			vector_push(tasks, (struct task_id){*pid, *tid});
	}
}

/* No record tells of a thread that sleeps on, or that joins or leaves a cgroup in its sleep. */
static void meet_threads(struct wait_watch *watch)
{
	struct collector *collector = watch->collector;
	collector_drain(collector);
	watch->listed_ns = collector->drained_until_ns;
	watch->next_list_ns = watch->listed_ns + LIST_INTERVAL_NS;
	if (!watch->reads_proc || collector->counters.awaits_exec)
		return;
	AUTO_VECTOR task_list listed = {0}, met = {0}, gone = {0};
	list_threads(watch, &listed);
	sleepers_compare(&watch->sleepers, &listed, watch->listed_ns, &met, &gone);
	struct record record = {.type = RECORD_SWITCH,
				.time_ns = watch->listed_ns,
				.cpu = -1,
				.switch_kind = SWITCH_MET};
	vector_for_each (task, &met) {
		record.pid = task->pid;
		record.tid = task->tid;
		collector_queue(collector, &record);
	}
	record.switch_kind = SWITCH_LEFT;
	vector_for_each (task, &gone) {
		record.pid = task->pid;
		record.tid = task->tid;
		collector_queue(collector, &record);
	}
	if (met.count)
		watch->next_look_ns = 0;
}

static void note_refused_look(struct notes *notes)
{
	struct error *note = error_create(
		_("the stacks of some sleeping threads may not be read, so their waits have none"));
	if (geteuid() == 0)
		error_advise(note, _("Give the container the right to sample: %s"),
			     "docker run --cap-add PERFMON --cap-add SYS_PTRACE");
	else
		error_advise(note, _("Run tui-top as root, with sudo."));
	notes_add(notes, note);
}

static void look_at(struct wait_watch *watch, const struct sleeper *asleep)
{
	struct collector *collector = watch->collector;
	struct sleeper *now = sleepers_find(&watch->sleepers, asleep->task.tid);
	if (!now || now->switched_ns != asleep->switched_ns)
		return;
	thread_look_take(&watch->look, asleep->task, !asleep->has_stack);
	/* If it ran during the look, the rings say so. */
	collector_drain(collector);
	now = sleepers_find(&watch->sleepers, asleep->task.tid);
	if (!now || now->switched_ns != asleep->switched_ns)
		return;
	now->wants_look = false;
	if (watch->look.was_refused)
		note_refused_look(collector->notes);
	watch->look.record.time_ns = collector->drained_until_ns;
	collector_queue(collector, &watch->look.record);
}

/* Returns when to look again. */
static uint64_t look_at_sleepers(struct wait_watch *watch, uint64_t now_ns)
{
	AUTO_VECTOR sleeper_list wanting = {0};
	if (watch->reads_proc)
		sleepers_list_wanting(&watch->sleepers,
				      MAX(now_ns - LEAST_LOOKED_NS, watch->listed_ns), &wanting);
	for (size_t i = 0; i < MIN(wanting.count, LOOKS_AT_ONCE); i++)
		look_at(watch, &wanting.items[i]);
	/* Those that were met asleep are all to show at once; the others' looks are rationed. */
	if (wanting.count > LOOKS_AT_ONCE &&
	    wanting.items[LOOKS_AT_ONCE].switched_ns == watch->listed_ns)
		return now_ns;
	bool is_sampled = watch->events.has_states && !watch->events.leaving.is_slowed;
	return now_ns + (is_sampled && !wanting.count ? CALM_INTERVAL_NS : LOOK_INTERVAL_NS);
}

static void aim_wakers(struct wait_watch *watch)
{
	const struct collector *collector = watch->collector;
	bool is_whole_box = collector->plan.is_cpu_wide && collector->resolved.cgroup_fd < 0;
	if (is_whole_box || !watch->is_in_first_namespace || !watch->sleepers.has_grown ||
	    watch->events.waking.full == NO_PLANNED_EVENT)
		return;
	watch->sleepers.has_grown = false;
	AUTO_FREE char *filter = waking_filter_update(&watch->filter, &watch->sleepers);
	if (filter)
		wait_events_aim_wakers(&watch->events, watch->collector, filter);
}

uint64_t wait_watch_maintain(struct wait_watch *watch)
{
	uint64_t now_ns = clock_now_ns();
	if (now_ns >= watch->next_list_ns)
		meet_threads(watch);
	if (watch->events.leaving.is_slowed)
		watch->next_look_ns = MIN(watch->next_look_ns, now_ns + LOOK_INTERVAL_NS);
	if (now_ns >= watch->next_look_ns) {
		wait_events_relax(&watch->events, watch->collector, now_ns);
		aim_wakers(watch);
		watch->next_look_ns = look_at_sleepers(watch, now_ns);
	}
	return MIN(watch->next_look_ns, watch->next_list_ns);
}

static struct error *wait_watch_create(struct collector *collector)
{
	if (collector->resolved.only_cpus.count)
		return error_advise(
			error_usage(_(
				"cannot measure waits on some CPUs: a waiting thread is on none")),
			_("Leave out -C."));
	struct wait_watch *watch = collector->waits = xcalloc(1, sizeof(*watch));
	watch->collector = collector;
	watch->own_pid = getpid();
	watch->reads_proc = procfs_is_ours();
	watch->is_in_first_namespace = procfs_is_in_first_pid_namespace();
	uint32_t first = (uint32_t)collector->plan.events.count;
	struct error *err = wait_events_open(&watch->events, collector);
	if (!err) {
		meet_threads(watch);
		return NULL;
	}
	for (uint32_t event = first; event < collector->plan.events.count; event++)
		collector_remove_event(collector, event);
	wait_watch_destroy(TAKE(collector->waits));
	return err;
}

struct error *wait_watch_start(struct collector *collector, bool with_wakers)
{
	if (!collector->waits)
		TRY(wait_watch_create(collector));
	struct wait_watch *watch = collector->waits;
	if (!with_wakers || watch->events.has_wakers)
		return NULL;
	waking_filter_deinit(&watch->filter);
	watch->sleepers.has_grown = true;
	struct error *err = wait_events_add_wakers(&watch->events, collector);
	if (err)
		notes_add(collector->notes, err);
	return NULL;
}
