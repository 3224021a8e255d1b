/* Takes CPU time from the events' own clocks, the processes' clocks, a cgroup's, or /proc/stat. */
#include "sampling/cpu_meter.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/clock.h"
#include "files/file.h"
#include "sampling/procfs.h"

#define MIN_INTERVAL_NS (20 * NS_PER_MS)
/* Reading takes at most 1/200 of a core, and a tenth of that once a run is long enough not to show
 * it. */
enum { COST_FACTOR = 200, THRIFTY_COST_FACTOR = 2000, LEAST_READINGS = 50 };
/* Counters are read one after another, so their times never agree exactly. */
#define WHOLLY_COUNTED 0.98

static bool is_whole_family(const struct resolved_target *resolved)
{
	return (resolved->kind == TARGET_COMMAND || resolved->kind == TARGET_LISTED) &&
	       !resolved->tids.count && !resolved->only_cpus.count && procfs_is_ours();
}

/* The time of the followed processes and of the children that they have collected. Never more. */
static uint64_t read_family_ns(const struct followed *followed)
{
	AUTO_VECTOR task_list tasks = {0};
	followed_list(followed, &tasks);
	CLEANUP(u64_map_deinit) struct u64_map used_ns = {0};
	vector_for_each (task, &tasks)
		if (!u64_map_find(&used_ns, (uint64_t)task->pid))
			u64_map_insert(&used_ns, (uint64_t)task->pid)->value =
				procfs_process_cpu_ns(task->pid);
	uint64_t sum_ns = 0;
	/* One that was collected meanwhile may be in its parent's figure as well. */
	vector_for_each (process, &used_ns)
		if (kill((pid_t)process->key, 0) == 0 || errno != ESRCH)
			sum_ns += process->value;
	return sum_ns;
}

/*
 * A task's events miss the end of its exit, which is a tenth of a short process. The processes'
 * own clocks have that, but lose orphans. Both are lower bounds, so the higher one counts.
 */
static uint64_t busy_of_tasks(struct cpu_meter *meter, const struct counter_totals *totals,
			      uint64_t family_ns)
{
	uint64_t events_ns = 0;
	vector_for_each (ns, &totals->task_ns)
		events_ns += *ns;
	if (family_ns > meter->family_at_start_ns + events_ns)
		meter->beyond_events_ns =
			MAX(MIN(family_ns - meter->family_at_start_ns - events_ns, events_ns / 2),
			    meter->beyond_events_ns);
	return events_ns + meter->beyond_events_ns;
}

/*
 * It has no figure for single CPUs, nor in the first version of cgroups. An event's own clock will
 * not do: on Linux 6.12 it was seen to start with the box's uptime.
 */
static bool read_cgroup_ns(const struct resolved_target *resolved, uint64_t *used_ns)
{
	AUTO_CLOSE int fd = openat(resolved->cgroup_fd, "cpu.stat", O_RDONLY | O_CLOEXEC);
	char start[64] = {0};
	unsigned long long used_us;
	if (resolved->only_cpus.count || fd < 0 || read(fd, start, sizeof(start) - 1) < 0 ||
	    sscanf(start, "usage_usec %llu", &used_us) != 1)
		return false;
	*used_ns = used_us * NS_PER_US;
	return true;
}

/* Idle time is measured exactly, whereas busy time is only sampled at the scheduler's ticks. */
static bool add_time_not_idle(struct cpu_meter *meter, const struct resolved_target *resolved,
			      uint64_t span_ns)
{
	AUTO_VECTOR idle_time_list now = {0};
	procfs_read_idle_times(&now);
	AUTO_VECTOR VECTOR(uint64_t) before = {meter->idle_ns.items, meter->idle_ns.count, 0};
	memset(&meter->idle_ns, 0, sizeof(meter->idle_ns));
	vector_for_each (cpu, &now) {
		if (cpu->number >= MAX_CPUS || !resolved_target_has_cpu(resolved, cpu->number))
			continue;
		vector_resize(&meter->idle_ns, MAX(meter->idle_ns.count, cpu->number + 1));
		/* One more, since 0 stands for a CPU that is offline. */
		meter->idle_ns.items[cpu->number] = cpu->idle_ns + 1;
		if (cpu->number < before.count && before.items[cpu->number])
			meter->not_idle_ns += (int64_t)(span_ns + before.items[cpu->number]) -
					      (int64_t)meter->idle_ns.items[cpu->number];
	}
	return meter->idle_ns.count > 0;
}

/* False if it cannot be measured. */
static bool read_busy_of_cpus(struct cpu_meter *meter, const struct resolved_target *resolved,
			      uint64_t span_ns, uint64_t *busy_ns)
{
	if (resolved->cgroup_fd >= 0)
		return read_cgroup_ns(resolved, busy_ns);
	bool is_known = add_time_not_idle(meter, resolved, span_ns);
	*busy_ns = (uint64_t)MAX(meter->not_idle_ns, 0);
	return is_known;
}

void cpu_meter_start(struct cpu_meter *meter, const struct counters *counters,
		     const struct followed *followed)
{
	const struct resolved_target *resolved = counters->resolved;
	meter->started_ns = meter->read_at_ns = clock_now_ns();
	if (resolved->kind == TARGET_CPUS) {
		read_busy_of_cpus(meter, resolved, 0, &meter->busy_ns);
		return;
	}
	if (is_whole_family(resolved))
		meter->family_at_start_ns = read_family_ns(followed);
	/* Attaching takes a while, in which the first threads were counted already. */
	CLEANUP(counter_totals_deinit) struct counter_totals totals = {0};
	counters_read_totals(counters, &totals);
	meter->busy_ns = busy_of_tasks(meter, &totals, 0);
	meter->family_at_start_ns -= MIN(meter->family_at_start_ns, meter->busy_ns);
}

void cpu_meter_deinit(struct cpu_meter *meter)
{
	vector_deinit(&meter->idle_ns);
}

bool cpu_meter_is_due(const struct cpu_meter *meter, uint64_t now_ns)
{
	return now_ns >= meter->next_ns;
}

/* An event on a thread is "enabled" while that runs on any CPU, so its own time will not do. */
static struct event_totals totals_of_event(const struct counters *counters,
					   const struct counter_totals *totals, uint32_t event)
{
	const struct planned_event *planned = counters->plan->events.items[event];
	struct event_totals own = totals->events.items[event];
	if (!planned->is_on_pmu)
		return (struct event_totals){0};
	if (counters->plan->is_cpu_wide || planned->is_filtered)
		return own;
	own.enabled_ns = 0;
	for (uint32_t cpu = 0; cpu < totals->task_ns.count; cpu++)
		if (planned_event_runs_on(planned, cpu))
			own.enabled_ns += totals->task_ns.items[cpu];
	return own;
}

static double running_share(uint64_t running_ns, uint64_t enabled_ns)
{
	double share = enabled_ns ? (double)running_ns / (double)enabled_ns : 1;
	return share < WHOLLY_COUNTED ? share : 1;
}

static void report_events(struct cpu_meter *meter, const struct counters *counters,
			  const struct counter_totals *totals, struct record *cpu_time,
			  record_list *records)
{
	const struct event_plan *plan = counters->plan;
	bool has_timed = false;
	for (uint32_t event = 0; event < plan->events.count; event++) {
		const struct planned_event *planned = plan->events.items[event];
		struct event_totals now = totals_of_event(counters, totals, event);
		double share = running_share(now.running_ns, now.enabled_ns);
		meter->has_multiplexed |= share < 1;
		if (meter->has_multiplexed && planned->is_on_pmu)
			vector_push(records, {.type = RECORD_MULTIPLEXED,
					      .time_ns = cpu_time->time_ns,
					      .cpu = -1,
					      .multiplexed = {event, share}});
		if (has_timed || !planned->shown.measures_cpu_time)
			continue;
		has_timed = true;
		/* On a whole CPU it also counts what no sample is kept of. */
		if (!plan->is_cpu_wide && !planned->is_filtered)
			cpu_time->cpu_time.count = now.count - meter->timed_count;
		meter->timed_count = now.count;
	}
}

void cpu_meter_read(struct cpu_meter *meter, const struct counters *counters,
		    const struct followed *followed, uint64_t now_ns, record_list *records)
{
	const struct resolved_target *resolved = counters->resolved;
	uint64_t cost_ns = clock_thread_cpu_ns(), span_ns = now_ns - meter->read_at_ns;
	/* First, so that what runs between the two readings does not look missed by the events. */
	uint64_t family_ns = is_whole_family(resolved) ? read_family_ns(followed) : 0;
	CLEANUP(counter_totals_deinit) struct counter_totals totals = {0};
	counters_read_totals(counters, &totals);

	uint64_t busy_ns = 0;
	bool is_known = true;
	if (resolved->kind == TARGET_CPUS)
		is_known = read_busy_of_cpus(meter, resolved, span_ns, &busy_ns);
	else
		busy_ns = busy_of_tasks(meter, &totals, family_ns);
	busy_ns = MAX(busy_ns, meter->busy_ns);
	struct record record = {
		.type = RECORD_CPU_TIME,
		.time_ns = now_ns,
		.cpu = -1,
		.cpu_time = {.span_ns = span_ns, .busy_ns = busy_ns - meter->busy_ns}};
	report_events(meter, counters, &totals, &record, records);
	if (is_known)
		vector_push(records, record);
	meter->busy_ns = busy_ns;
	meter->read_at_ns = now_ns;
	cost_ns = clock_thread_cpu_ns() - cost_ns;
	uint64_t longest_ns = CLAMP((now_ns - MIN(meter->started_ns, now_ns)) / LEAST_READINGS,
				    MIN_INTERVAL_NS, NS_PER_SECOND);
	meter->next_ns = now_ns + MAX(cost_ns * COST_FACTOR, CLAMP(cost_ns * THRIFTY_COST_FACTOR,
								   MIN_INTERVAL_NS, longest_ns));
}
