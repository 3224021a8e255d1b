/* Keeps the rings, and reads and closes perf events. */
#include "sampling/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/memory.h"
#include "files/file.h"

enum { SPARE_DESCRIPTORS = 512, SIDE_RING_BYTES = 256 << 10 };

/* As the plan's read_format lays it out. */
struct counter_reading {
	uint64_t count, enabled_ns, running_ns, lost;
};

static int raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return INT_MAX;
	rlim_t most = (rlim_t)file_read_number("/proc/sys/fs/nr_open", 0);
	if (most > limit.rlim_max && setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}) == 0)
		limit.rlim_cur = most;
	else if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
		limit.rlim_cur = limit.rlim_max;
	int count = (int)MIN(limit.rlim_cur, INT_MAX);
	return count - MIN(count / 4, SPARE_DESCRIPTORS);
}

void counters_init(struct counters *counters, struct event_plan *plan,
		   const struct resolved_target *resolved, struct notes *notes)
{
	*counters = (struct counters){
		.plan = plan,
		.resolved = resolved,
		.notes = notes,
		.awaits_exec = resolved->kind == TARGET_COMMAND,
		.highest_fd = raise_descriptor_limit(),
	};
}

static void close_rings(struct counters *counters)
{
	vector_for_each (ring, &counters->rings)
		ring_close(ring);
	vector_deinit(&counters->rings);
}

void counters_deinit(struct counters *counters)
{
	vector_for_each (counter, &counters->open)
		close(counter->fd);
	vector_deinit(&counters->open);
	close_rings(counters);
	task_filter_destroy(TAKE(counters->filter));
	counter_totals_deinit(&counters->closed);
	u64_map_deinit(&counters->event_of_id);
}

static int add_ring(struct counters *counters, uint32_t cpu, size_t bytes)
{
	/* A process maps its code on any CPU, so those that are not sampled need a ring too. */
	if (!resolved_target_has_cpu(counters->resolved, cpu))
		bytes = MIN(bytes, SIDE_RING_BYTES);
	/* Otherwise the owner is an idle event on ourselves, so that it outlives every target. */
	struct perf_event_attr owner = counters->plan->side_attr;
	bool is_cpu_wide = counters->plan->is_cpu_wide;
	if (!is_cpu_wide) {
		owner = perf_dummy_attr();
		owner.disabled = 1;
	}
	struct ring ring;
	int errnum = ring_open(&ring, &owner, is_cpu_wide ? -1 : getpid(), cpu, bytes);
	if (!errnum)
		vector_push(&counters->rings, ring);
	return errnum;
}

int counters_add_ring(struct counters *counters, uint32_t cpu)
{
	int errnum = ENOMEM;
	for (size_t bytes = counters->plan->ring_bytes;
	     errnum == ENOMEM && bytes >= (size_t)getpagesize(); bytes /= 2)
		errnum = add_ring(counters, cpu, bytes);
	return errnum;
}

struct error *counters_open_rings(struct counters *counters, const cpu_list *cpus,
				  struct notes *notes)
{
	for (size_t bytes = counters->plan->ring_bytes; bytes >= (size_t)getpagesize();
	     bytes /= 2) {
		int errnum = 0;
		for (size_t i = 0; i < cpus->count && (!errnum || errnum == ENODEV); i++)
			errnum = add_ring(counters, cpus->items[i], bytes);
		if (errnum == ENOMEM) {
			close_rings(counters);
			continue;
		}
		/* ENODEV is a CPU that has just gone offline. */
		if (errnum && (errnum != ENODEV || !counters->rings.count))
			return error_from_errno(errnum, _("cannot open the rings for samples"));
		if (bytes < counters->plan->ring_bytes)
			event_plan_shrink_rings(counters->plan, bytes, (uint32_t)cpus->count,
						notes);
		return NULL;
	}
	return error_advise(
		error_create(
			_("cannot open the rings for samples: all memory that may be locked is "
			  "in use")),
		_("End your other profilers, or allow more with: %s"),
		"sudo prlimit --pid $$ --memlock=unlimited");
}

static struct counter_reading read_counter(int fd)
{
	struct counter_reading reading = {0};
	return read(fd, &reading, sizeof(reading)) < 0 ? (struct counter_reading){0} : reading;
}

bool counters_ring_died(struct ring *ring)
{
	uint64_t before_ns = ring->enabled_ns;
	ring->enabled_ns = read_counter(ring->fd).enabled_ns;
	return ring->enabled_ns == before_ns;
}

void counters_close_ring(struct counters *counters, size_t index)
{
	struct ring *ring = &counters->rings.items[index];
	counters_retire(counters, (struct counter_choice){.cpu = ring->cpu, .event = ANY_EVENT});
	counters_close_retired(counters);
	counters->lost_by_closed += read_counter(ring->fd).lost;
	ring_close(ring);
	vector_remove(&counters->rings, index);
}

void counter_retire(struct counter *counter)
{
	ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
	counter->is_retired = true;
}

static bool is_on_whole_cpu(const struct counters *counters, const struct counter *counter)
{
	if (counter->event == SIDE_EVENT)
		return false;
	const struct planned_event *planned = counters->plan->events.items[counter->event];
	return counters->plan->is_cpu_wide || planned->is_filtered || planned->is_box_wide;
}

bool counters_retire_dead(struct counters *counters)
{
	bool has_died[MAX_CPUS] = {0}, has_any_died = false;
	vector_for_each (counter, &counters->open) {
		if (!is_on_whole_cpu(counters, counter) ||
		    counters->plan->events.items[counter->event]->is_paused)
			continue;
		uint64_t before_ns = counter->enabled_ns;
		counter->enabled_ns = read_counter(counter->fd).enabled_ns;
		has_died[counter->cpu] |= counter->enabled_ns == before_ns;
		has_any_died |= has_died[counter->cpu];
	}
	vector_for_each (counter, &counters->open)
		if (has_died[counter->cpu] && is_on_whole_cpu(counters, counter))
			counter_retire(counter);
	return has_any_died;
}

void counters_find_covered_cpus(const struct counters *counters, bool *is_covered)
{
	vector_for_each (counter, &counters->open)
		is_covered[counter->cpu] |= is_on_whole_cpu(counters, counter);
}

static void add_to_totals(const struct counters *counters, const struct counter *counter,
			  struct counter_reading reading, struct counter_totals *totals)
{
	if (counter->is_second)
		return;
	if (counter->follows_task && resolved_target_has_cpu(counters->resolved, counter->cpu)) {
		vector_resize(&totals->task_ns, MAX(totals->task_ns.count, counter->cpu + 1));
		totals->task_ns.items[counter->cpu] += reading.running_ns;
	}
	if (counter->event == SIDE_EVENT)
		return;
	vector_resize(&totals->events, counters->plan->events.count);
	struct event_totals *event = &totals->events.items[counter->event];
	event->count += reading.count;
	event->enabled_ns += reading.enabled_ns;
	event->running_ns += reading.running_ns;
}

/* Reading a counter interrupts the CPU that it is on, so only those that tell something are. */
static bool is_worth_reading(const struct counters *counters, const struct counter *counter)
{
	return counter->follows_task || counters->plan->events.items[counter->event]->is_on_pmu;
}

void counters_read_totals(const struct counters *counters, struct counter_totals *totals)
{
	vector_for_each (ns, &counters->closed.task_ns)
		vector_push(&totals->task_ns, *ns);
	vector_for_each (event, &counters->closed.events)
		vector_push(&totals->events, *event);
	vector_resize(&totals->events, counters->plan->events.count);
	vector_for_each (counter, &counters->open)
		if (is_worth_reading(counters, counter))
			add_to_totals(counters, counter, read_counter(counter->fd), totals);
}

void counter_totals_deinit(struct counter_totals *totals)
{
	vector_deinit(&totals->task_ns);
	vector_deinit(&totals->events);
}

void counters_set_paused(struct counters *counters, uint32_t event, bool is_paused)
{
	counters->plan->events.items[event]->is_paused = is_paused;
	vector_for_each (counter, &counters->open)
		if (counter->event == event && !counter->is_retired)
			ioctl(counter->fd,
			      is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

void counters_retire(struct counters *counters, struct counter_choice choice)
{
	vector_for_each (counter, &counters->open)
		if ((choice.cpu == ANY_CPU || choice.cpu == counter->cpu) &&
		    (choice.event == ANY_EVENT || choice.event == counter->event))
			counter_retire(counter);
}

void counters_retire_exited(struct counters *counters)
{
	AUTO_FREE struct pollfd *polled = xcalloc(counters->open.count, sizeof(*polled));
	for (size_t i = 0; i < counters->open.count; i++)
		polled[i].fd = counters->open.items[i].fd;
	if (poll(polled, counters->open.count, 0) <= 0)
		return;
	for (size_t i = 0; i < counters->open.count; i++)
		if (polled[i].revents)
			counters->open.items[i].is_retired = true;
}

void counters_close_retired(struct counters *counters)
{
	size_t kept = 0;
	vector_for_each (counter, &counters->open) {
		if (!counter->is_retired) {
			counters->open.items[kept++] = *counter;
			continue;
		}
		struct counter_reading reading = read_counter(counter->fd);
		counters->lost_by_closed += reading.lost;
		add_to_totals(counters, counter, reading, &counters->closed);
		u64_map_remove(&counters->event_of_id, counter->id);
		close(counter->fd);
	}
	counters->open.count = kept;
	counters_give_programs(counters);
}

int counters_exit_fd(const struct counters *counters)
{
	vector_for_each (counter, &counters->open)
		if (counter->follows_task && !counter->is_retired)
			return counter->fd;
	return -1;
}

uint64_t counters_read_lost(const struct counters *counters)
{
	uint64_t lost = counters->lost_by_closed;
	vector_for_each (counter, &counters->open)
		lost += read_counter(counter->fd).lost;
	vector_for_each (ring, &counters->rings)
		lost += read_counter(ring->fd).lost;
	return lost;
}
