/* Attaches to a target, follows it, and queues its records. */
#include "sampling/collector.h"

#include <errno.h>

#include "base/clock.h"
#include "base/memory_pressure.h"
#include "sampling/procfs.h"
#include "sampling/wait_watch.h"

enum {
	QUEUE_STACK_LIMIT_BYTES = 128 << 20,
	QUEUE_SHARE_OF_MEMORY = 16,
	/* A target that starts threads all the time is never found unchanged. */
	MAX_ATTACH_PASSES = 4,
	MAX_CHASING_PASSES = 64, /* while threads still appear that inherited nothing */
	CHECK_INTERVAL_MS = 900,
	MIN_SCAN_INTERVAL_MS = 200,
	MAX_SCAN_INTERVAL_MS = 2000,
	SCAN_COST_FACTOR = 1000, /* looking for a user's processes takes 1/1000 of a core */
	ANNOUNCE_BATCH = 32,
	ANNOUNCE_INTERVAL_MS = 25,
};

static const struct counter_choice all_counters = {.cpu = ANY_CPU, .event = ANY_EVENT};

void collector_queue(struct collector *collector, const struct record *record)
{
	record_queue_push(collector->queue, record);
	if (record->type == RECORD_SAMPLE && collector->plan.first_added_event)
		collector->untold_bytes += sizeof(*record) + record->sample.stack_bytes;
	else
		collector->has_news = true;
}

static void announce(struct collector *collector, struct task_id task)
{
	collector_queue(collector, &(struct record){.type = RECORD_RUNNING,
						    .time_ns = collector->drained_until_ns,
						    .pid = task.pid,
						    .tid = task.tid,
						    .cpu = -1});
}

static void report_lost(struct collector *collector, uint64_t count)
{
	collector_queue(collector, &(struct record){.type = RECORD_LOST,
						    .time_ns = collector->drained_until_ns,
						    .cpu = -1,
						    .lost_count = count});
}

/* A command's time counts from its exec. */
static bool accept_filtered(struct collector *collector, const struct record *sample)
{
	struct task_id task = {sample->pid, sample->tid};
	/* In its last microseconds a task has given up its number, so no thread could be named. */
	if (task.pid < 0 || task.tid < 0)
		return false;
	/* The kernel takes its events off a task that gains privileges, so its mappings go unseen.
	 */
	if (!sample->sample.in_kernel && !followed_has(&collector->followed, task)) {
		followed_add(&collector->followed, task);
		report_lost(collector, 0);
	}
	return !collector->counters.awaits_exec;
}

static void take_record(void *context, const void *bytes)
{
	struct collector *collector = context;
	const struct record_layout *layout = &collector->plan.side_layout;
	bool is_sample = ((const struct perf_event_header *)bytes)->type == PERF_RECORD_SAMPLE;
	bool is_filtered = false;
	uint64_t id = 0;
	if (is_sample) {
		record_peek_id(layout, bytes, &id);
		const struct u64_map_entry *event =
			u64_map_find(&collector->counters.event_of_id, id);
		if (!event)
			return;
		layout = &collector->plan.events.items[event->value]->layout;
		is_filtered = collector->plan.events.items[event->value]->is_filtered;
	}
	struct record record;
	if (record_decode(layout, bytes, &record) != DECODE_OK)
		return;
	record.time_ns += (uint64_t)collector->clock_offset_ns;
	if (is_filtered && !accept_filtered(collector, &record))
		return;
	if (collector->waits && !wait_watch_take(collector->waits, &record))
		return;

	/* A waker need not be of the target, and a repeated waking does no harm. */
	bool is_waking = is_sample && record.sample.wait.role >= SAMPLE_WAKING;
	if (!collector->plan.is_cpu_wide && !is_waking && !is_filtered) {
		if (is_sample && followed_is_duplicate(&collector->followed, &record, id))
			return;
		followed_apply(&collector->followed, &record);
		collector->counters.awaits_exec = false;
		collector->has_seen_fork |= record.type == RECORD_FORK;
	}
	if (((const struct perf_event_header *)bytes)->type == PERF_RECORD_LOST)
		collector->lost_reported += record.lost_count;
	collector_queue(collector, &record);
}

void collector_drain(struct collector *collector)
{
	counters_take_posted_programs(&collector->counters, collector->programs);
	collector->drained_until_ns = clock_now_ns();
	rings_drain(&collector->counters.rings, &collector->plan.side_layout,
		    collector->drained_until_ns - (uint64_t)collector->clock_offset_ns, take_record,
		    collector);
}

static void report_cpu_time(struct collector *collector)
{
	if (!collector->plan.first_added_event)
		return;
	AUTO_VECTOR record_list records = {0};
	cpu_meter_read(&collector->meter, &collector->counters, &collector->followed,
		       collector->drained_until_ns, &records);
	vector_for_each (record, &records)
		record_queue_push(collector->queue, record);
}

void collector_flush(struct collector *collector)
{
	collector_drain(collector);
	collector->untold_bytes = 0;
	if (cpu_meter_is_due(&collector->meter, collector->drained_until_ns))
		report_cpu_time(collector);
}

static struct error *start_filter(struct collector *collector)
{
	TRY(perf_access_explain(&collector->plan.access, PERF_RIGHT_WHOLE_BOX));
	CLEANUP(task_filter_destroy_at_exit) struct task_filter *filter = NULL;
	TRY(task_filter_create(&filter));
	AUTO_VECTOR task_list tasks = {0};
	if (task_filter_is_in_container(filter) && procfs_is_ours())
		resolved_target_list_tasks(&collector->resolved, &tasks);
	vector_for_each (task, &tasks)
		if (!task_filter_can_see(filter, task->pid))
			return error_create(
				_("pid %d is in a PID namespace below this container's"),
				task->pid);
	collector->counters.filter = TAKE(filter);
	event_plan_use_filter(&collector->plan);
	return NULL;
}

static void add_to_filter(struct collector *collector, struct task_id task)
{
	bool is_lone_thread = false;
	vector_for_each (tid, &collector->resolved.tids)
		is_lone_thread |= *tid == task.tid;
	struct task_filter *filter = collector->counters.filter;
	struct error *err = is_lone_thread ? task_filter_add_thread(filter, task.tid)
					   : task_filter_add_process(filter, task.pid);
	if (err)
		notes_add(collector->notes, err);
}

/* Is the failure the thread's own, so that other threads may still work? */
static bool is_forbidden(const struct error *err)
{
	return err->errnum == EACCES || err->errnum == EPERM;
}

static struct error *attach_task(struct collector *collector, struct task_id task)
{
	if (collector->counters.filter)
		add_to_filter(collector, task);
	struct counter_choice choice = all_counters;
	choice.is_second = followed_has(&collector->followed, task);
	AUTO_ERROR struct error *err = counters_attach(&collector->counters, task.tid, choice);
	if (err && err->errnum != ESRCH &&
	    (!is_forbidden(err) || resolved_target_names_task(&collector->resolved, task)))
		return TAKE(err);
	/* One that is refused is not tried again. */
	followed_add(&collector->followed, task);
	if (!err && collector->resolved.kind != TARGET_COMMAND)
		announce(collector, task);
	if (err && is_forbidden(err))
		notes_add(collector->notes,
			  error_advise(error_create(_("some processes may not be sampled, and are "
						      "left out")),
				       _("Run tui-top as root, with sudo.")));
	/* With many threads, attaching takes long enough for a ring to fill. */
	collector_drain(collector);
	return NULL;
}

/*
 * Attaches to the target's threads that no counter reaches yet. A fork record proves that a child
 * has its parent's counters only if the parent had them all, so threads that appear meanwhile get
 * their own regardless.
 */
static struct error *attach_new_tasks(struct collector *collector, size_t *tried)
{
	CLEANUP(followed_deinit) struct followed reached = {0};
	*tried = 0;
	for (unsigned pass = 0; pass < MAX_CHASING_PASSES; pass++) {
		AUTO_VECTOR task_list tasks = {0};
		resolved_target_list_tasks(&collector->resolved, &tasks);
		collector_drain(collector);
		vector_for_each (task, &tasks)
			if (pass == 0 && followed_has(&collector->followed, *task))
				followed_add(&reached, *task);
		bool found_new = false, found_unfollowed = false;
		/* The newest first: it is the likeliest to be about to exit, or to start another.
		 */
		for (size_t i = tasks.count; i-- > 0;) {
			struct task_id task = tasks.items[i];
			if (followed_has(&reached, task))
				continue;
			found_new = true;
			found_unfollowed |= !followed_has(&collector->followed, task);
			followed_add(&reached, task);
			++*tried;
			TRY(attach_task(collector, task));
		}
		if (!found_new || (!found_unfollowed && pass >= MAX_ATTACH_PASSES))
			break;
	}
	return NULL;
}

static struct error *attach_first_tasks(struct collector *collector)
{
	size_t tried;
	TRY(attach_new_tasks(collector, &tried));
	if (counters_exit_fd(&collector->counters) >= 0)
		return NULL;
	if (collector->resolved.kind != TARGET_USER)
		return error_create(_("cannot sample %s: it has exited"), collector->resolved.name);
	if (tried && geteuid() != 0 && collector->resolved.uid != geteuid())
		return error_advise(
			error_from_errno(EACCES, _("cannot sample %s"), collector->resolved.name),
			_("Run tui-top as root, with sudo."));
	return NULL;
}

/* Opens counters for a new event or a new CPU on all that is sampled. */
static struct error *extend(struct collector *collector, struct counter_choice choice)
{
	if (collector->plan.is_cpu_wide)
		return counters_attach(&collector->counters, -1, choice);
	CLEANUP(followed_deinit) struct followed tried = {0};
	AUTO_ERROR struct error *refusal = NULL;
	bool found = true, attached_any = false;
	for (unsigned pass = 0; found && pass < MAX_ATTACH_PASSES; pass++) {
		collector_drain(collector);
		AUTO_VECTOR task_list tasks = {0};
		followed_list(&collector->followed, &tasks);
		found = false;
		vector_for_each (task, &tasks) {
			/* After a missed exit, the number may be another process's by now. */
			if (followed_has(&tried, *task) ||
			    (procfs_is_ours() && !procfs_has_task(task->pid, task->tid)))
				continue;
			followed_add(&tried, *task);
			found = true;
			AUTO_ERROR struct error *err =
				counters_attach(&collector->counters, task->tid, choice);
			attached_any |= !err;
			if (err && err->errnum != ESRCH && !is_forbidden(err))
				return TAKE(err);
			if (err && is_forbidden(err) && !refusal)
				refusal = TAKE(err);
			collector_drain(collector);
		}
	}
	return attached_any ? NULL : TAKE(refusal);
}

struct error *collector_init(struct collector *collector, const struct target *target,
			     const struct sampling_options *options, struct notes *notes)
{
	*collector = (struct collector){
		.notes = notes,
		.programs = program_post_retain(target->programs),
		.resolved.cgroup_fd = -1,
		.plan.access = perf_access_probe(),
		.queue = record_queue_create(MIN((uint64_t)QUEUE_STACK_LIMIT_BYTES,
						 memory_limit_bytes() / QUEUE_SHARE_OF_MEMORY)),
		.clock_offset_ns = procfs_clock_offset_ns(),
		.drained_until_ns = clock_now_ns(),
		.next_check_ns = clock_now_ns() + CHECK_INTERVAL_MS * NS_PER_MS,
	};
	TRY(perf_access_explain(&collector->plan.access, PERF_RIGHT_OWN_PROCESSES));
	TRY(resolved_target_init(&collector->resolved, target, &collector->plan.access, notes));

	AUTO_VECTOR cpu_list online = {0};
	cpu_list_online(&online);
	uint32_t sampled_cpus = 0;
	vector_for_each (cpu, &online)
		sampled_cpus += resolved_target_has_cpu(&collector->resolved, *cpu);
	TRY(event_plan_init(&collector->plan, options, &collector->resolved, MAX(sampled_cpus, 1),
			    notes));

	counters_init(&collector->counters, &collector->plan, &collector->resolved, notes);
	TRY(counters_open_rings(&collector->counters, &online, notes));
	bool is_cpu_wide = collector->plan.is_cpu_wide;
	if (event_plan_wants_filter(&collector->plan))
		collector->no_filter = start_filter(collector);
	if (!is_cpu_wide)
		TRY(attach_first_tasks(collector));
	TRY(counters_attach(&collector->counters, -1, all_counters));
	cpu_meter_start(&collector->meter, &collector->counters, &collector->followed);
	if (is_cpu_wide && collector->plan.reports_mappings && !target->cgroup && procfs_is_ours())
		procfs_list_processes(&collector->unannounced);
	return event_plan_has_span(&collector->plan) ? wait_watch_start(collector, options->wakers)
						     : NULL;
}

void collector_deinit(struct collector *collector)
{
	counters_deinit(&collector->counters);
	event_plan_deinit(&collector->plan);
	resolved_target_deinit(&collector->resolved);
	followed_deinit(&collector->followed);
	cpu_meter_deinit(&collector->meter);
	error_destroy(collector->no_filter);
	wait_watch_destroy(collector->waits);
	vector_deinit(&collector->unannounced);
	program_post_release(collector->programs);
	record_queue_destroy(collector->queue);
}

uint32_t collector_cpu_count(const struct collector *collector)
{
	uint32_t count = 0;
	vector_for_each (ring, &collector->counters.rings)
		count += resolved_target_has_cpu(&collector->resolved, ring->cpu);
	return count;
}

static bool has_ring(const struct collector *collector, uint32_t cpu)
{
	vector_for_each (ring, &collector->counters.rings)
		if (ring->cpu == cpu)
			return true;
	return false;
}

static struct error *add_cpu(struct collector *collector, uint32_t cpu)
{
	int errnum = counters_add_ring(&collector->counters, cpu);
	if (errnum)
		return errnum == ENODEV
			       ? NULL
			       : error_from_errno(errnum, _("cannot open the rings for samples"));
	vector_for_each (event, &collector->plan.events)
		event_variants_reread_cpus(&(*event)->variants);
	/* What was mapped on it before now went unseen. */
	report_lost(collector, 0);
	return extend(collector, (struct counter_choice){.cpu = cpu, .event = ANY_EVENT});
}

/* Events on a whole CPU end with it for good. A thread's outlast its absence, and so their ring. */
static void close_dead_counters(struct collector *collector)
{
	struct counters *counters = &collector->counters;
	if (!collector->plan.is_cpu_wide && counters_retire_dead(counters)) {
		collector_drain(collector);
		counters_close_retired(counters);
	}
	for (size_t i = counters->rings.count; collector->plan.is_cpu_wide && i-- > 0;) {
		if (counters_ring_died(&counters->rings.items[i])) {
			collector_drain(collector);
			counters_close_ring(counters, i);
		}
	}
}

static void follow_cpus(struct collector *collector)
{
	close_dead_counters(collector);
	bool is_covered[MAX_CPUS] = {0};
	counters_find_covered_cpus(&collector->counters, is_covered);
	AUTO_VECTOR cpu_list online = {0};
	cpu_list_online(&online);
	vector_for_each (cpu, &online) {
		struct error *err = has_ring(collector, *cpu) ? NULL : add_cpu(collector, *cpu);
		if (!err && !collector->plan.is_cpu_wide && !is_covered[*cpu])
			err = counters_attach(
				&collector->counters, -1,
				(struct counter_choice){.cpu = *cpu, .event = ANY_EVENT});
		if (err)
			notes_add(collector->notes,
				  error_wrap(err, _("CPU %u came online, but is left out"), *cpu));
	}
}

/* A login or a service starts a user's processes from outside, so nothing is inherited. */
static void follow_user(struct collector *collector)
{
	uint64_t start_ns = clock_thread_cpu_ns();
	collector_reap(collector);
	size_t tried;
	struct error *err = attach_new_tasks(collector, &tried);
	if (err) {
		struct error *note =
			error_from_errno(err->errnum, _("some new processes are left out"));
		notes_add(collector->notes,
			  err->remedy ? error_advise(note, "%s", err->remedy) : note);
		error_destroy(err);
	}
	uint64_t cost_ns = tried ? 0 : clock_thread_cpu_ns() - start_ns;
	collector->next_scan_ns =
		clock_now_ns() + CLAMP(cost_ns * SCAN_COST_FACTOR, MIN_SCAN_INTERVAL_MS * NS_PER_MS,
				       MAX_SCAN_INTERVAL_MS * NS_PER_MS);
}

uint64_t collector_maintain(struct collector *collector)
{
	uint64_t now_ns = clock_now_ns();
	if (now_ns >= collector->next_check_ns) {
		collector->next_check_ns = now_ns + CHECK_INTERVAL_MS * NS_PER_MS;
		follow_cpus(collector);
		followed_prune(&collector->followed);
		if (collector->counters.filter)
			task_filter_prune(collector->counters.filter);
	}
	bool by_user = collector->resolved.kind == TARGET_USER;
	if (by_user && now_ns >= collector->next_scan_ns)
		follow_user(collector);

	/*
	 * A process is read from /proc at its first sample, unless it exits just then. Announcing
	 * all covers that case, and doing so by and by keeps it out of the way of the first rows.
	 */
	pid_list *pids = &collector->unannounced;
	if (pids->count && now_ns >= collector->next_scan_ns) {
		for (unsigned i = 0; i < ANNOUNCE_BATCH && pids->count; i++, pids->count--)
			announce(collector, (struct task_id){vector_last(pids), vector_last(pids)});
		collector->next_scan_ns = now_ns + ANNOUNCE_INTERVAL_MS * NS_PER_MS;
	}
	uint64_t next_ns = collector->next_check_ns;
	if (by_user || pids->count)
		next_ns = MIN(next_ns, collector->next_scan_ns);
	uint64_t next_look_ns = collector->waits ? wait_watch_maintain(collector->waits) : next_ns;
	return MIN(next_ns, next_look_ns);
}

/* The kernel takes its events off a process that gains privileges. */
static void explain_early_end(struct collector *collector)
{
	struct task_status status;
	vector_for_each (pid, &collector->resolved.pids) {
		if (!procfs_is_ours() || !procfs_read_task(*pid, *pid, &status) ||
		    status.is_exiting)
			continue;
		struct error *note = error_create(
			_("pid %d changed its privileges, so the kernel stopped sampling it"),
			*pid);
		notes_add(collector->notes,
			  error_advise(note, _("Attach to it as root, with: sudo tui-top -p %d"),
				       *pid));
	}
}

void collector_reap(struct collector *collector)
{
	counters_retire_exited(&collector->counters);
	collector_drain(collector);
	counters_close_retired(&collector->counters);
	if (collector->resolved.kind == TARGET_USER || counters_exit_fd(&collector->counters) >= 0)
		return;
	explain_early_end(collector);
	collector->target_exited = collector->has_news = true;
}

void collector_stop(struct collector *collector)
{
	counters_retire(&collector->counters, all_counters);
	collector_drain(collector);
	report_cpu_time(collector);
	/* The kernel reports a loss only along with the next record that it can write. */
	uint64_t lost = counters_read_lost(&collector->counters);
	if (lost > collector->lost_reported)
		report_lost(collector, lost - collector->lost_reported);
	record_queue_settle(collector->queue, collector->drained_until_ns);
	counters_deinit(&collector->counters);
	collector->has_news = true;
}

struct error *collector_open_event(struct collector *collector, uint32_t event)
{
	struct counter_choice choice = {.cpu = ANY_CPU, .event = event};
	const struct planned_event *planned = collector->plan.events.items[event];
	struct error *err = planned->is_box_wide || planned->is_filtered
				    ? counters_attach(&collector->counters, -1, choice)
				    : extend(collector, choice);
	if (err)
		collector_remove_event(collector, event);
	return err;
}

struct error *collector_add_event(struct collector *collector,
				  const struct tracepoint_request *request, uint32_t *event)
{
	*event = (uint32_t)collector->plan.events.count;
	event_plan_add_tracepoint(&collector->plan, request);
	return collector_open_event(collector, *event);
}

void collector_remove_event(struct collector *collector, uint32_t event)
{
	if (event < collector->plan.first_added_event || event >= collector->plan.events.count)
		return;
	collector->plan.events.items[event]->removed = true;
	counters_retire(&collector->counters,
			(struct counter_choice){.cpu = ANY_CPU, .event = event});
	collector_drain(collector);
	counters_close_retired(&collector->counters);
}

struct error *collector_restore_event(struct collector *collector, uint32_t event, uint64_t period)
{
	event_plan_restore(&collector->plan, event, period);
	followed_forget_event(&collector->followed, event);
	return collector_open_event(collector, event);
}

/* Replaces the threads' counters, and with them the copies that their descendants inherited. */
static struct error *renew_thread_counters(struct collector *collector)
{
	struct counters *counters = &collector->counters;
	size_t old_count = counters->open.count;
	TRY(extend(collector, (struct counter_choice){.cpu = ANY_CPU, .event = ANY_EVENT}));
	for (size_t i = 0; i < old_count; i++)
		if (counters->open.items[i].is_on_thread)
			counter_retire(&counters->open.items[i]);
	collector_drain(collector);
	counters_close_retired(counters);
	for (uint32_t event = 0; event < collector->plan.events.count; event++)
		followed_forget_event(&collector->followed, event);
	return NULL;
}

struct error *collector_run_at_samples(struct collector *collector, struct sample_programs programs)
{
	struct counters *counters = &collector->counters;
	int errnum =
		counters->filter ? task_filter_chain(counters->filter, programs.perf_event) : 0;
	if (errnum)
		return error_from_errno(errnum, _("cannot attach the BPF program %s"), "at_sample");
	bool is_first = !counters->has_programs;
	counters->programs = programs;
	counters->has_programs = true;
	counters_give_programs(counters);
	collector_drain(collector);
	return is_first && collector->has_seen_fork && counters_programs_need_inheriting(counters)
		       ? renew_thread_counters(collector)
		       : NULL;
}
