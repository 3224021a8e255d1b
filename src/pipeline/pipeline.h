/* The way of a record, live or recorded, into a profile. On the profile's thread. */
#pragma once

#include "machine/kernel_map.h"
#include "pipeline/cpu_account.h"
#include "pipeline/namer.h"
#include "pipeline/probed_stacks.h"
#include "profile/frame_choice.h"
#include "records/sampled_event.h"
#include "runtimes/runtimes.h"
#include "unwind/unwinder.h"

struct pipeline_event {
	event_id id;
	enum call_graph_mode call_graph;
	bool measures_cpu_time;
	bool is_counted; /* its samples are, as they come, in the profile's event `id` */
	bool feeds_wall, leaves_cpu; /* they serve off-cpu and wall as well */
};

struct pipeline {
	struct profile *profile;
	struct machine *machine;
	struct kernel_map *kernel_map;
	struct unwinder *unwinder;
	struct probed_stacks probed_stacks;
	struct runtimes *runtimes;
	struct namer *namer;
	struct switches *switches; /* NULL unless an event has a span */
	struct object_store *store;
	struct notes *notes;
	uint32_t max_frames;
	enum frame_choice hit_frames; /* which are named in the stack of a probe's hit */
	pid_t own_pid;		      /* 0 for a recording */
	bool is_live, has_callers;
	bool keeps_cpus;
	bool saves_memory, told_of_folding;
	bool leaves_out_idle; /* a recording keeps every sample, so that its counts match perf's */
	VECTOR(struct pipeline_event) events; /* by the source's numbers */
	uint64_t start_ns;	/* the records' time at the profile's 0; 0 until known */
	uint64_t latest_ns;	/* of the profile */
	uint64_t stop_ns;	/* the records' time after which waits do not count, or 0 */
	bool is_clipped;	/* no sample counts before the start, or after the stop */
	uint64_t sample_gap_ns; /* the most time on a CPU that a sample stands for in wall */
	uint64_t sample_count;
	struct cpu_account cpu_account;
	VECTOR(frame_id) frames;
};

struct pipeline_setup {
	bool is_live;
	enum unwinder_kind unwinder;
	enum call_graph_mode call_graph;
	uint32_t max_frames;
	bool no_times, no_cpus; /* nothing will ask when, or where, a sample was taken */
	bool no_demangle, no_dwarf;
	struct profile *profile;
	struct object_store *store;
	struct notes *notes;
	const struct arch *arch;
	int bell; /* rung when the namer has something to do */
};

struct pipeline *pipeline_create(const struct pipeline_setup *setup);
void pipeline_destroy(struct pipeline *pipeline);

/* Declares the source's next event. */
void pipeline_add_event(struct pipeline *pipeline, const struct sampled_event *event,
			enum call_graph_mode call_graph);
void pipeline_take(struct pipeline *pipeline, const struct record *record);
/* A time on the records' clock, as the profile has it. */
uint64_t pipeline_time(struct pipeline *pipeline, uint64_t record_time_ns);
/* Moves the profile on to a time on the records' clock, or with 0 to the latest record. */
void pipeline_advance(struct pipeline *pipeline, uint64_t record_time_ns);
/* After the last record and the last pipeline_advance. */
void pipeline_finish(struct pipeline *pipeline);
/* Takes up better names and unwind data, and asks for more. */
void pipeline_refresh_names(struct pipeline *pipeline);
