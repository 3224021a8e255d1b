/*
 * The group that holds one run's temporary probes, and sees to it that none outlives the run.
 * A process has at most one at a time, which one thread at a time may use.
 *
 * A run proves that it lives by a lock on one byte of a tracefs file, whose position is in the
 * group's name. The kernel drops the lock however the run ends, and every mount of tracefs shows
 * the same file, so the proof holds across PID and mount namespaces, where a PID would not.
 */
#pragma once

#include "tracefs/probe_events.h"

enum { PROBE_GROUP_MAX_EVENTS = 128 };

struct probe_group;

/* From here on, a crash removes the group's probes. */
MUST_USE struct error *probe_group_create(struct probe_group **group);
/* Removes what is left. Close the perf events that use it first. */
void probe_group_destroy(struct probe_group *group);

const char *probe_group_name(const struct probe_group *group);
bool probe_group_has(const struct probe_group *group, const char *event);
/* Adds a site, whose definition names this group and `event`. */
MUST_USE struct error *probe_group_add(struct probe_group *group, enum probe_kind kind,
				       const char *event, const char *definition);
/* Waits a moment if the event is still in use. One that stays so is tried again at the end. */
void probe_group_remove(struct probe_group *group, const char *event);

/* Is this the name of some run's temporary group? */
bool probe_group_is_temporary(const char *name);
/* Is it, and does that run still live? */
bool probe_group_is_live(const char *name);
/* Removes the probes of runs that were killed, as far as permissions allow. */
void probe_groups_sweep(void);

DEFINE_CLEANUP(struct probe_group, probe_group_destroy)
