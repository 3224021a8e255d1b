/* What perf_event_open allows this process, found by trying it, and how to get the rest. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum perf_right { PERF_RIGHT_OWN_PROCESSES, PERF_RIGHT_KERNEL, PERF_RIGHT_WHOLE_BOX, PERF_RIGHTS };

struct perf_access {
	int refusal[PERF_RIGHTS]; /* an errno value, or 0 where the right is held */
	int64_t paranoid;	  /* the sysctl, or INT64_MIN if it cannot be read */
	/* Parts of the interface that older kernels lack. */
	bool has_lost_count, has_build_ids, has_cgroups, has_ksymbols;
};

struct perf_access perf_access_probe(void);
/* Why a right is missing, with the exact command that would grant it. NULL if it is held. */
struct error *perf_access_explain(const struct perf_access *access, enum perf_right right);
/* Does the processor count cycles for us? Virtual machines often do not. */
bool perf_access_has_pmu(void);

/* The system call. Returns a descriptor that closes on exec, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);
/* `leader_fd` is that of the group to join, or -1. */
int perf_open_in_group(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader_fd,
		       unsigned long flags);
/* An event that counts nothing and needs the least privilege, on the clock of base/clock.h. */
struct perf_event_attr perf_dummy_attr(void);
