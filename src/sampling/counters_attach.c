/* Opens perf events on threads and CPUs, and explains a refusal. */
#include <errno.h>
#include <sys/ioctl.h>

#include "sampling/counters.h"

/* Where counters are being opened. */
struct place {
	const struct ring *ring;
	pid_t tid;     /* -1 for the whole CPU */
	int leader_fd; /* of the group that is being built, or -1 */
	bool is_second;
};

static struct perf_event_attr attr_at(const struct counters *counters, const struct place *place,
				      const struct planned_event *planned, bool follows_task)
{
	const struct event_plan *plan = counters->plan;
	struct perf_event_attr attr = planned ? planned->attr : plan->side_attr;
	if (planned && planned->variants.count)
		event_variant_apply(event_variants_for_cpu(&planned->variants, place->ring->cpu),
				    &attr);
	if (follows_task)
		event_plan_carry_side_records(plan, &attr);
	if (attr.freq)
		attr.sample_freq = MIN(attr.sample_freq, plan->max_rate_hz);
	bool is_paused = planned && planned->is_paused;
	attr.enable_on_exec = counters->awaits_exec && place->tid >= 0 && !is_paused;
	/* No sample may be taken before the filter is in place. A group waits for its leader. */
	attr.disabled = attr.enable_on_exec || is_paused ||
			(planned && planned->is_filtered && place->leader_fd < 0);
	return attr;
}

static int open_at(struct counters *counters, const struct place *place,
		   const struct planned_event *planned, bool follows_task)
{
	bool by_cgroup = counters->resolved->cgroup_fd >= 0 && !(planned && planned->is_box_wide);
	for (bool is_retry = false;; is_retry = true) {
		struct perf_event_attr attr = attr_at(counters, place, planned, follows_task);
		int fd = perf_open_in_group(&attr,
					    by_cgroup ? counters->resolved->cgroup_fd : place->tid,
					    (int)place->ring->cpu, place->leader_fd,
					    by_cgroup ? PERF_FLAG_PID_CGROUP : 0);
		if (fd >= 0 && is_retry)
			notes_add(counters->notes,
				  error_create(_("the kernel has lowered its limit to %llu Hz: new "
						 "CPUs and threads are sampled at that rate"),
					       (unsigned long long)counters->plan->max_rate_hz));
		if (fd >= 0 || errno != EINVAL || !attr.freq)
			return fd;
		if (!event_plan_reread_max_rate(counters->plan)) {
			errno = EINVAL;
			return -1;
		}
	}
}

/* Returns 0 or an errno value. */
static int open_counter(struct counters *counters, struct place *place, uint32_t event,
			bool follows_task)
{
	const struct planned_event *planned =
		event == SIDE_EVENT ? NULL : counters->plan->events.items[event];
	AUTO_CLOSE int fd = open_at(counters, place, planned, follows_task);
	uint64_t id;
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
		return errno;
	if (fd > counters->highest_fd)
		return EMFILE;
	if (planned && planned->filter)
		ioctl(fd, PERF_EVENT_IOC_SET_FILTER, planned->filter);
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, place->ring->fd) != 0)
		return errno;
	if (planned && planned->is_filtered &&
	    ioctl(fd, PERF_EVENT_IOC_SET_BPF, task_filter_program_fd(counters->filter)) != 0)
		return errno;
	if (place->leader_fd < 0)
		place->leader_fd = fd;
	u64_map_insert(&counters->event_of_id, id)->value = event;
	vector_push(&counters->open, {.fd = take_fd(&fd),
				      .id = id,
				      .cpu = place->ring->cpu,
				      .event = event,
				      .follows_task = follows_task,
				      .is_on_thread = place->tid >= 0,
				      .is_second = place->is_second});
	return 0;
}

static struct error *explain_refusal(const struct event_plan *plan, uint32_t event, pid_t tid,
				     int errnum)
{
	const struct planned_event *planned =
		event == SIDE_EVENT ? NULL : plan->events.items[event];
	const char *name = planned ? planned->name : "dummy";
	/* Alone, it was tried and taken. */
	if (planned && planned->joins_group && (errnum == EINVAL || errnum == ENOSPC))
		return error_advise(
			error_create(
				_("cannot sample %s in its group: the group needs more counters "
				  "than the PMU has, or is of several PMUs"),
				name),
			_("Make smaller groups."));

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

static bool belongs_at(const struct event_plan *plan, const struct planned_event *planned,
		       const struct place *place)
{
	bool is_on_cpus = plan->is_cpu_wide || planned->is_box_wide || planned->is_filtered;
	return !planned->removed && is_on_cpus == (place->tid < 0) &&
	       planned_event_runs_on(planned, place->ring->cpu);
}

static struct error *attach_on_ring(struct counters *counters, struct place place, uint32_t chosen)
{
	const struct event_plan *plan = counters->plan;
	bool is_sampled = resolved_target_has_cpu(counters->resolved, place.ring->cpu);
	/*
	 * The first event follows the task where it can, to spare a descriptor. One that can be
	 * multiplexed could not tell how long the task ran.
	 */
	const struct planned_event *first = plan->first_added_event ? plan->events.items[0] : NULL;
	bool first_follows =
		is_sampled && first && belongs_at(plan, first, &place) && !first->is_on_pmu;
	bool needs_follower = place.tid >= 0 && chosen == ANY_EVENT;
	if (needs_follower && !first_follows) {
		int errnum = open_counter(counters, &place, SIDE_EVENT, true);
		if (errnum)
			return explain_refusal(plan, SIDE_EVENT, place.tid, errnum);
	}
	for (uint32_t event = 0; is_sampled && event < plan->events.count; event++) {
		const struct planned_event *planned = plan->events.items[event];
		if (!planned->joins_group)
			place.leader_fd = -1;
		if (!belongs_at(plan, planned, &place) || (chosen != ANY_EVENT && chosen != event))
			continue;
		int errnum = open_counter(counters, &place, event,
					  needs_follower && first_follows && event == 0);
		if (errnum && !(errnum == ENODEV && place.tid < 0))
			return explain_refusal(plan, event, place.tid, errnum);
	}
	return NULL;
}

/* Only once the groups are whole: a member that is enabled after its leader may never run. */
static void start_filtered(const struct counters *counters, size_t first)
{
	for (size_t i = first; i < counters->open.count; i++) {
		const struct counter *counter = &counters->open.items[i];
		const struct planned_event *planned =
			counter->event == SIDE_EVENT ? NULL
						     : counters->plan->events.items[counter->event];
		if (planned && planned->is_filtered && !planned->is_paused)
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

struct error *counters_attach(struct counters *counters, pid_t tid, struct counter_choice choice)
{
	size_t first = counters->open.count;
	vector_for_each (ring, &counters->rings) {
		if (choice.cpu != ANY_CPU && choice.cpu != ring->cpu)
			continue;
		struct error *err = attach_on_ring(
			counters, (struct place){ring, tid, -1, choice.is_second}, choice.event);
		if (!err)
			continue;
		for (size_t i = first; i < counters->open.count; i++)
			counter_retire(&counters->open.items[i]);
		return err;
	}
	start_filtered(counters, first);
	counters_give_programs(counters);
	return NULL;
}
