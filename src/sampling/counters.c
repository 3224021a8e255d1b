/* Opens and closes perf events. */
#include "sampling/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/memory.h"
#include "files/file.h"
#include "records/event_names.h"

enum { SPARE_DESCRIPTORS = 512, SIDE_RING_BYTES = 256 << 10 };

/* As the plan's read_format lays it out. */
struct counter_reading {
	uint64_t count, enabled_ns, lost;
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
		   const struct resolved_target *resolved)
{
	*counters = (struct counters){
		.plan = plan,
		.resolved = resolved,
		.awaits_exec = resolved->kind == TARGET_COMMAND,
		.highest_fd = raise_descriptor_limit(),
	};
	core_pmu_types_read("/sys/bus/event_source/devices", &counters->pmu_types);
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
	vector_deinit(&counters->pmu_types);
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
	counters_retire(counters, (struct counter_choice){ring->cpu, ANY_EVENT});
	counters_close_retired(counters);
	counters->lost_by_closed += read_counter(ring->fd).lost;
	ring_close(ring);
	vector_remove(&counters->rings, index);
}

static int open_on_core(const struct counters *counters, struct perf_event_attr attr, pid_t tid,
			uint32_t cpu, bool is_box_wide)
{
	bool by_cgroup = !is_box_wide && counters->resolved->cgroup_fd >= 0;
	pid_t target = by_cgroup ? counters->resolved->cgroup_fd : tid;
	unsigned long flags = by_cgroup ? PERF_FLAG_PID_CGROUP : 0;
	if (event_is_hardware(&attr) && cpu < counters->pmu_types.count) {
		struct perf_event_attr for_core = attr;
		if (attr.type == PERF_TYPE_RAW)
			for_core.type = counters->pmu_types.items[cpu];
		else
			for_core.config |= (uint64_t)counters->pmu_types.items[cpu]
					   << PERF_PMU_TYPE_SHIFT;
		int fd = perf_open(&for_core, target, (int)cpu, flags);
		/* Arm before Linux 6.6 takes no such hint, and goes by the CPU. */
		if (fd >= 0)
			return fd;
	}
	return perf_open(&attr, target, (int)cpu, flags);
}

/* Returns 0 or an errno value. */
static int open_counter(struct counters *counters, const struct ring *ring, pid_t tid,
			uint32_t event, bool follows_task)
{
	const struct event_plan *plan = counters->plan;
	struct perf_event_attr attr =
		event == SIDE_EVENT ? plan->side_attr : plan->events.items[event]->attr;
	if (follows_task)
		event_plan_carry_side_records(plan, &attr);
	const struct planned_event *planned =
		event == SIDE_EVENT ? NULL : plan->events.items[event];
	bool is_paused = planned && planned->is_paused;
	attr.enable_on_exec = counters->awaits_exec && tid >= 0 && !is_paused;
	attr.disabled = attr.enable_on_exec || is_paused;

	AUTO_CLOSE int fd =
		open_on_core(counters, attr, tid, ring->cpu, planned && planned->is_box_wide);
	uint64_t id;
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
		return errno;
	if (fd > counters->highest_fd)
		return EMFILE;
	if (event != SIDE_EVENT && plan->events.items[event]->filter)
		ioctl(fd, PERF_EVENT_IOC_SET_FILTER, plan->events.items[event]->filter);
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
		return errno;
	u64_map_insert(&counters->event_of_id, id)->value = event;
	vector_push(&counters->open,
		    (struct counter){take_fd(&fd), id, ring->cpu, event, follows_task, false});
	return 0;
}

static struct error *explain_refusal(const struct event_plan *plan, uint32_t event, pid_t tid,
				     int errnum)
{
	const struct planned_event *planned =
		event == SIDE_EVENT ? NULL : plan->events.items[event];
	const char *name = planned ? planned->name : "dummy";
	if (planned && event_is_hardware(&planned->attr) &&
	    (errnum == ENOENT || errnum == EOPNOTSUPP || errnum == EINVAL || errnum == ENODEV))
		return error_advise(
			error_create(_("cannot sample %s: this machine cannot count it"), name),
			_("Virtual machines often have no PMU. Software events such as cpu-clock and "
			  "page-faults work everywhere."));

	struct error *err =
		tid < 0 ? error_from_errno(errnum, _("cannot sample %s"), name)
			: error_from_errno(errnum, _("cannot sample %s in thread %d"), name, tid);
	if (errnum == ENOENT && tid < 0 && planned && planned->attr.type == PERF_TYPE_SOFTWARE)
		return error_advise(err,
				    _("The kernel cannot sample a cgroup until some controller is "
				      "switched on. To switch one on: %s"),
				    "echo +pids | sudo tee /sys/fs/cgroup/cgroup.subtree_control");
	if (errnum == EMFILE)
		return error_advise(
			err,
			_("Each thread takes a descriptor for each CPU and event. Allow "
			  "more with: %s"),
			"sudo prlimit --pid $$ --nofile=1048576");
	if ((errnum == EACCES || errnum == EPERM) && geteuid() != 0)
		return error_advise(err, _("Run tui-top as root, with sudo."));
	if (errnum == EACCES)
		return error_advise(err, _("Give the container the right to sample: %s"),
				    "docker run --cap-add PERFMON --cap-add SYS_PTRACE");
	return err;
}

static struct error *attach_on_ring(struct counters *counters, const struct ring *ring, pid_t tid,
				    uint32_t chosen)
{
	const struct event_plan *plan = counters->plan;
	bool is_sampled = resolved_target_has_cpu(counters->resolved, ring->cpu);
	/* The first event follows the task where it can, to spare a descriptor. */
	uint32_t follower = is_sampled && plan->first_added_event && !plan->events.items[0]->removed
				    ? 0
				    : SIDE_EVENT;
	bool needs_follower = tid >= 0 && chosen == ANY_EVENT;
	if (needs_follower && follower == SIDE_EVENT) {
		int errnum = open_counter(counters, ring, tid, SIDE_EVENT, true);
		if (errnum)
			return explain_refusal(plan, SIDE_EVENT, tid, errnum);
	}
	for (uint32_t event = 0; is_sampled && event < plan->events.count; event++) {
		const struct planned_event *planned = plan->events.items[event];
		if (planned->removed || (planned->is_box_wide && tid >= 0) ||
		    (chosen != ANY_EVENT && chosen != event))
			continue;
		int errnum = open_counter(counters, ring, tid, event,
					  needs_follower && event == follower);
		if (errnum && !(errnum == ENODEV && tid < 0))
			return explain_refusal(plan, event, tid, errnum);
	}
	return NULL;
}

static void retire(struct counter *counter)
{
	ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
	counter->is_retired = true;
}

struct error *counters_attach(struct counters *counters, pid_t tid, struct counter_choice choice)
{
	size_t first = counters->open.count;
	vector_for_each (ring, &counters->rings) {
		if (choice.cpu != ANY_CPU && choice.cpu != ring->cpu)
			continue;
		struct error *err = attach_on_ring(counters, ring, tid, choice.event);
		if (!err)
			continue;
		for (size_t i = first; i < counters->open.count; i++)
			retire(&counters->open.items[i]);
		return err;
	}
	return NULL;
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
			retire(counter);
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
		counters->lost_by_closed += read_counter(counter->fd).lost;
		u64_map_remove(&counters->event_of_id, counter->id);
		close(counter->fd);
	}
	counters->open.count = kept;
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
