/*
 * Preloaded, gives this machine a PMU that refuses what MOCK_PMU's kind does. What it takes becomes
 * cpu-clock, and is written to MOCK_PMU_LOG.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long number, ...);

static bool is_kind(const char *kind)
{
	const char *chosen = getenv("MOCK_PMU");
	return chosen && strcmp(chosen, kind) == 0;
}

static int refusal(const struct perf_event_attr *attr, int leader_fd)
{
	bool excludes = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
			attr->exclude_guest || attr->exclude_host || attr->exclude_idle;
	unsigned event = attr->config & 0xffffffff;
	if (attr->type == PERF_TYPE_HARDWARE && event == PERF_COUNT_HW_BUS_CYCLES)
		return ENOENT;
	if (attr->type == PERF_TYPE_HARDWARE && event == PERF_COUNT_HW_CACHE_MISSES &&
	    attr->sample_period)
		return EOPNOTSUPP;
	if (attr->type == PERF_TYPE_HARDWARE && event == PERF_COUNT_HW_BRANCH_MISSES &&
	    leader_fd >= 0)
		return EINVAL;
	if (is_kind("amd") && attr->precise_ip > 2)
		return EOPNOTSUPP;
	if (is_kind("amd") && attr->precise_ip && excludes)
		return EINVAL;
	return is_kind("apple") && !attr->exclude_guest ? EOPNOTSUPP : 0;
}

long syscall(long number, ...)
{
	long words[6];
	va_list arguments;
	va_start(arguments, number);
	struct perf_event_attr *asked = va_arg(arguments, struct perf_event_attr *), attr;
	for (int i = 1; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);

	if (number == SYS_perf_event_open && asked->type != PERF_TYPE_SOFTWARE &&
	    asked->type != PERF_TYPE_TRACEPOINT) {
		if ((errno = refusal(asked, (int)words[3])))
			return -1;
		FILE *log = fopen(getenv("MOCK_PMU_LOG"), "ae");
		if (!log)
			abort();
		fprintf(log, "%u %llu %llu %d %d %d %d\n", asked->type, asked->config,
			asked->config1, (int)words[2], (int)words[3] >= 0, asked->precise_ip,
			asked->exclude_guest);
		fclose(log);
		attr = *asked;
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = attr.config1 = attr.precise_ip = 0;
		asked = &attr;
	}
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	return real(number, asked, words[1], words[2], words[3], words[4], words[5]);
}
