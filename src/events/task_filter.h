/*
 * Has the kernel keep, of an event on a whole CPU, only the samples of a target.
 *
 * An event on a thread starts each new task a whole period away from its first sample, so tasks
 * that are shorter than that are never seen. An event on a CPU keeps its rhythm across them.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct task_filter;

/* Needs the right to load BPF. It lets nothing through yet. */
MUST_USE struct error *task_filter_create(struct task_filter **filter);
void task_filter_destroy(struct task_filter *filter);

/* Is our PID namespace another than the initial one? */
bool task_filter_is_in_container(const struct task_filter *filter);
/* Can it recognise this running process? Not one in a PID namespace below a container's. */
bool task_filter_can_see(const struct task_filter *filter, pid_t pid);
/* Each lets through all that the process or thread starts from now on too. */
MUST_USE struct error *task_filter_add_process(struct task_filter *filter, pid_t pid);
MUST_USE struct error *task_filter_add_thread(struct task_filter *filter, pid_t tid);
/* Forgets those that have gone, before a stranger gets the number. */
void task_filter_prune(struct task_filter *filter);

/* For PERF_EVENT_IOC_SET_BPF. */
int task_filter_program_fd(const struct task_filter *filter);
/* Runs a perf_event program on the samples that pass. Returns 0 or an errno value. */
int task_filter_chain(struct task_filter *filter, int program_fd);

DEFINE_CLEANUP(struct task_filter, task_filter_destroy)
