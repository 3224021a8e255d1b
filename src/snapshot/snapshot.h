/*
 * What a query finds in a profile at one moment. A snapshot never looks at its profile again and
 * may outlive it. One thread at a time may use it, even through a const pointer: trees and indexes
 * are built on first use. All that it hands out lives as long as it does, unless said otherwise.
 *
 * An `id` is never 0, and names the same thing in every snapshot of one profile.
 */
#pragma once

#include "base/cleanup.h"
#include "profile/query.h"
#include "snapshot/sort_keys.h"

struct snapshot_object {
	uint64_t id;
	enum code_kind kind;
	const char *name, *path, *build_id; /* as in struct profile_object */
	struct object *handle;		    /* or NULL; the snapshot holds its identity */
	bool has_foreign_addresses;
	enum runtime_part part;
};

struct snapshot_function {
	uint64_t id;
	const struct snapshot_object *object; /* never NULL; its name is "" if unknown */
	const char *name, *linkage_name, *file;
	uint64_t name_hash;
	uint64_t stem_hash;    /* of the name without a clone's suffix, such as .constprop.0 */
	const char *qualifier; /* "util.c:12" or "0x1139" if its object has a namesake, else NULL */
	uint32_t line;
	uint64_t start;
	uint64_t address; /* one that was sampled in it */
	bool is_inlined;
	bool is_marker; /* not code: [truncated], [folded], [sleeping] and the like */
};

struct snapshot_thread {
	uint64_t id, process_id;
	int32_t pid, tid; /* -1 if unknown */
	const char *name, *cgroup;
	enum thread_state state; /* at the profile's present, if its waits are watched */
	uint64_t running_ns;	 /* in an interactive snapshot of off-cpu, if another event tells */
	struct profile_origin origin;
};

/* A stretch of time. Recent ones last a tenth of a second, old ones longer. */
struct snapshot_slice {
	uint64_t from_ns, to_ns;
	struct amount amount; /* of the query's event, before any filter */
	uint64_t lost;
};

struct snapshot_totals {
	struct amount all;   /* of the event in the time range */
	struct amount whole; /* those that shares are measured against */
	struct amount shown; /* those that also pass the object and symbol filters */
	struct amount
		folded; /* of `whole`, those that lost callers or their thread to the ceiling */
	uint64_t lost, throttled;
	/* For off-cpu and wall. Threads that are set aside are no part of `whole`. */
	uint64_t waiting_ns; /* of `whole` */
	size_t thread_count, idle_thread_count;
	struct amount by_end[STACK_END_COUNT]; /* of `whole` */
	double complete_share;		       /* of `whole`, 0 to 1; 1 without samples */
	double busy_cpus, unsampled_share;     /* as in struct cpu_use */
	uint64_t from_ns, to_ns;	       /* the time really covered: whole slices */
	uint64_t first_ns, now_ns;	       /* of the profile; both 0 if it knows no times */
	const struct profile_event *events;
	const uint64_t *event_samples; /* for each event, in the time range */
	size_t event_count;
	event_id event;
	const struct snapshot_slice *slices; /* of the whole profile, by time; there may be gaps */
	size_t slice_count;
};

/* Fields that the table's keys do not determine are NULL, or -1. */
struct snapshot_row {
	uint64_t id;		   /* for a lone function, object, thread or process, its id */
	struct amount self, total; /* a sample counts once in a total, however it recurses */
	const struct snapshot_function *function;
	const struct snapshot_object *object;
	const struct snapshot_thread *thread; /* one of the row's; for a process, the main one */
	int32_t cpu;
	const char *file; /* with `line`, for SORT_SRCLINE; NULL if unknown */
	uint32_t line;
	struct row_waits *waits; /* for off-cpu and wall: see waits.h */
	struct snapshot_table *table;
};

struct snapshot_rows {
	size_t count;
	const struct snapshot_row *const *by_self, *const *by_total; /* hottest first */
};

struct snapshot;

/* On the profile's thread. */
struct snapshot *snapshot_create(struct profile *profile, const struct snapshot_query *query);
/* Takes one more reference, as for a baseline; each is given up by snapshot_destroy. */
struct snapshot *snapshot_retain(struct snapshot *snapshot);
/* The same samples, with nothing tucked, for another thread to use meanwhile. It takes no time. */
struct snapshot *snapshot_twin(const struct snapshot *snapshot);
/* For a snapshot that is to outlive its store, before anyone else has it. */
void snapshot_release_handles(struct snapshot *snapshot);
void snapshot_destroy(struct snapshot *snapshot);
DEFINE_CLEANUP(struct snapshot, snapshot_destroy)

/* If the profile is itself a comparison, its other side; else NULL. */
const struct snapshot *snapshot_before(const struct snapshot *snapshot);
/* The hosts and files that its threads differ in, as SORT_BITs. */
unsigned snapshot_origin_keys(const struct snapshot *snapshot);
const struct snapshot_query *snapshot_query(const struct snapshot *snapshot);
const struct snapshot_totals *snapshot_totals(const struct snapshot *snapshot);
/* An amount's share of the whole, 0 to 1. */
double snapshot_share(const struct snapshot *snapshot, struct amount amount);
/* Fills `count` equal steps of a time range with their weight per second, for an activity strip. */
void snapshot_activity(const struct snapshot *snapshot, uint64_t from_ns, uint64_t to_ns,
		       double *rates, size_t count);

/* These four are quick, however large an interactive snapshot is. */
struct snapshot_rows snapshot_functions(const struct snapshot *snapshot);
struct snapshot_rows snapshot_objects(const struct snapshot *snapshot);
struct snapshot_rows snapshot_threads(const struct snapshot *snapshot);
struct snapshot_rows snapshot_processes(const struct snapshot *snapshot);
/* Rows by any set of SORT_BITs. The first call for a set takes time in proportion to the stacks. */
struct snapshot_rows snapshot_rows(const struct snapshot *snapshot, unsigned keys);
/* The row of snapshot_functions with this id, or NULL. */
const struct snapshot_row *snapshot_find_function(const struct snapshot *snapshot, uint64_t id);
