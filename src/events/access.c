/* Tries perf_event_open, and explains its refusals. */
#include "events/access.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>

#include "files/file.h"

/* The highest perf_event_paranoid at which anyone has the right. */
static const int paranoid_allowing[PERF_RIGHTS] = {2, 1, 0};

int perf_open_in_group(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader_fd,
		       unsigned long flags)
{
	/* The kernel writes to the structure when it finds it too large. */
	struct perf_event_attr copy = *attr;
	return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, leader_fd,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	return perf_open_in_group(attr, pid, cpu, -1, flags);
}

struct perf_event_attr perf_dummy_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static int try_open(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.disabled = 1;
	AUTO_CLOSE int fd = perf_open(&attr, pid, cpu, 0);
	return fd < 0 ? errno : 0;
}

static void probe_features(struct perf_access *access)
{
	struct perf_event_attr attr = perf_dummy_attr();
	attr.read_format = PERF_FORMAT_LOST;
	access->has_lost_count = try_open(attr, 0, -1) == 0;

	attr = perf_dummy_attr();
	attr.build_id = 1;
	access->has_build_ids = try_open(attr, 0, -1) == 0;

	attr = perf_dummy_attr();
	attr.cgroup = 1;
	attr.sample_type = PERF_SAMPLE_CGROUP;
	access->has_cgroups = try_open(attr, 0, -1) == 0;

	attr = perf_dummy_attr();
	attr.ksymbol = 1;
	access->has_ksymbols = try_open(attr, 0, -1) == 0;
}

struct perf_access perf_access_probe(void)
{
	struct perf_access access = {
		.paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", INT64_MIN),
	};
	struct perf_event_attr attr = perf_dummy_attr();
	access.refusal[PERF_RIGHT_OWN_PROCESSES] = try_open(attr, 0, -1);
	access.refusal[PERF_RIGHT_WHOLE_BOX] = try_open(attr, -1, MAX(sched_getcpu(), 0));
	attr.exclude_kernel = 0;
	access.refusal[PERF_RIGHT_KERNEL] = try_open(attr, 0, -1);
	if (!access.refusal[PERF_RIGHT_OWN_PROCESSES])
		probe_features(&access);
	return access;
}

bool perf_access_has_pmu(void)
{
	struct perf_event_attr attr = perf_dummy_attr();
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.exclude_guest = 1;
	/* Some PMUs count but cannot interrupt. */
	attr.sample_period = 1000000;
	return try_open(attr, 0, -1) == 0;
}

static struct error *explain_paranoid(int64_t paranoid, enum perf_right right)
{
	struct error *err = error_create(_("kernel.perf_event_paranoid is %d"), (int)paranoid);
	error_advise(err, _("Allow it with: sudo sysctl kernel.perf_event_paranoid=%d"),
		     paranoid_allowing[right]);
	if (right == PERF_RIGHT_OWN_PROCESSES)
		error_advise(err, _("With 1 you see the kernel too, and with 0 the whole box."));
	/* Root that is refused lacks the capability, as in a container: sudo would not help. */
	if (geteuid() == 0)
		return error_advise(err, _("Or give this container the right to: %s"),
				    paranoid > 2 ? "docker run --cap-add SYS_ADMIN"
						 : "docker run --cap-add PERFMON");
	return error_advise(err, _("Or run tui-top with sudo."));
}

static struct error *explain_cause(const struct perf_access *access, enum perf_right right)
{
	int errnum = access->refusal[right];
	if (errnum == ENOSYS && access->paranoid == INT64_MIN)
		return error_advise(error_create(_("this kernel has no perf events")),
				    _("Use a kernel built with %s."), "CONFIG_PERF_EVENTS");
	if (errnum == EACCES && access->paranoid > paranoid_allowing[right])
		return explain_paranoid(access->paranoid, right);
	if (errnum != EACCES && errnum != EPERM && errnum != ENOSYS)
		return error_from_errno(errnum, "perf_event_open");
	return error_advise(
		error_create(_("a container or a security policy forbids perf_event_open")),
		_("Give the container the right to sample: %s"), "docker run --cap-add PERFMON");
}

struct error *perf_access_explain(const struct perf_access *access, enum perf_right right)
{
	if (!access->refusal[right])
		return NULL;
	struct error *err = explain_cause(access, right);
	if (right == PERF_RIGHT_KERNEL)
		return error_wrap(err, _("cannot sample the kernel"));
	if (right == PERF_RIGHT_WHOLE_BOX)
		return error_wrap(err, _("cannot sample the whole box"));
	return error_wrap(err, _("cannot sample"));
}
