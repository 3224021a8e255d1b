/*
 * Notices when the code under a probe goes, or another build takes its place. The kernel would put
 * the probe into the new build at the old offset. One thread calls.
 */
#pragma once

#include <sys/stat.h>

#include "machine/kernel_module_events.h"
#include "objects/object.h"

enum build_change {
	BUILD_UNCHANGED,
	BUILD_GONE,	/* unloaded, or its file is being overwritten */
	BUILD_BACK,	/* after BUILD_GONE: the same build is loaded again */
	BUILD_OTHER,	/* after BUILD_GONE: another is there */
	BUILD_REPLACED, /* its path leads to a new file, though processes may still run the old */
};

struct build_watch {
	struct object *object;
	uint64_t checked_ns;
	uint64_t gone_ns; /* hits from then on are not this build's; 0 while it is there */

	bool has_successor; /* whose own watch looks for later builds */

	uint64_t module_serial; /* of the load that was last seen */

	int fd;
	char *path; /* NULL unless it led to the file at first */
	struct stat opened, known, changing;
	uint64_t changing_since_ns;
};

/* What wakes the watches of one tracer. */
struct build_alarms {
	int epoll, inotify;
	bool has_tried_modules;
	struct module_events *modules;
	module_event_list events;
};

/* They join an epoll set, which is borrowed. */
void build_alarms_init(struct build_alarms *alarms, int epoll);
void build_alarms_deinit(struct build_alarms *alarms);
/* Call it before each round of build_watch_check. */
void build_alarms_collect(struct build_alarms *alarms);

/* False, with nothing to free, for code that cannot change. */
bool build_watch_init(struct build_watch *watch, struct build_alarms *alarms,
		      struct object *object);
void build_watch_deinit(struct build_watch *watch);
/* Tells each change once. Afterwards `gone_ns` holds for all hits before `now_ns`. */
enum build_change build_watch_check(struct build_watch *watch, const struct build_alarms *alarms,
				    uint64_t now_ns);
