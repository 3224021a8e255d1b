/* What the tracer's files share. */
#pragma once

#include "paths/path_follower.h"
#include "probe/site_file.h"
#include "tracefs/probe_group.h"
#include "tracing/build_watch.h"
#include "tracing/gate.h"
#include "tracing/open_calls.h"
#include "tracing/rate_guard.h"
#include "tracing/tracer.h"
#include "values/address_names.h"

/* One perf event on a traced event. */
struct channel {
	struct traced_event *event;
	uint32_t number; /* in its sampler, once it has one */
	bool has_number, is_open;
};

/* The kernel keeps return probes apart from others, so a timed function there has two. */
struct traced_event {
	struct traced_probe *probe;
	char *name; /* in the run's group; NULL for a tracepoint */
	uint64_t id;
	struct hit_layout *layout;
	site_number_list sites;
	/* The meter counts what the kernel's filter rejects, which costs the target as much. */
	struct channel hits, meter, stacks;
};

enum { METER_PERIOD = 32 };

/* What an open call keeps until it ends. */
struct kept_call {
	pid_t pid, tid;
	const char *thread_name;
	const struct planned_site *site;
	struct probe_value values[]; /* and behind them their strings */
};

struct caller_pace {
	uint64_t period; /* one stack for so many hits */
	uint64_t since_ns, hits, skipped;
};

struct traced_probe {
	struct tracer *tracer;
	const struct probe_plan *plan;
	struct trace_options options;
	site_file_list files;
	struct traced_event first, returns;
	struct error *shortfall;
	VECTOR(struct build_watch) watches;

	bool is_defined, is_armed, has_remarked;
	uint64_t armed_at_ns, disarmed_at_ns, rest_end_ns;
	uint64_t gone_ns; /* hits from then on belong to no build that the plan knows; or 0 */
	struct rate_guard guard;
	struct gate *gate; /* or NULL */
	struct coverage_report coverage;
	struct open_calls calls;
	struct path_follower *follower;
	struct caller_pace pace;
};

/* A sampler, and the record that was taken from it ahead of its time. */
struct record_source {
	struct sampler *sampler;
	struct u64_map channels; /* by number */
	struct record next;
	bool has_next;
};

/* A hit whose stack comes as the thread's next record among the stacks. */
struct awaited_stack {
	struct hit_stack *stack;
	const struct traced_probe *probe;
	uint64_t time_ns, fields_hash;
};

struct tracer {
	struct target target;
	struct notes *notes;
	struct tracer_listener listener;
	struct probe_group *group;
	struct machine *machine;
	struct address_names *address_names;
	int epoll;
	struct build_alarms alarms;
	/* Stacks have rings of their own, where their bulk cannot crowd out a hit. */
	struct record_source hits, stacks;
	VECTOR(struct traced_probe *) probes;
	VECTOR(struct tracer_news) news;

	const struct record *record; /* that is being handed on */
	struct traced_hit hit;
	struct u64_map awaited; /* by thread */
	uint64_t served_until_ns, lost_hits;
	bool is_suspended, is_stopped;
};

/* traced_events.c: a probe's events in the kernel. */

MUST_USE struct error *traced_probe_define(struct traced_probe *probe);
void traced_probe_undefine(struct traced_probe *probe);
MUST_USE struct error *traced_probe_open(struct traced_probe *probe);
void traced_probe_close(struct traced_probe *probe);
/* Makes the hits of an open probe cheaper if it can, at the price of the guard's count of them. */
void traced_probe_gate(struct traced_probe *probe);
/* Takes up a new period of the callers' pace. */
void traced_probe_repace(struct traced_probe *probe);
/* The kernel samples the callers itself if no stack has to be joined to its hit. */
static inline bool traced_probe_joins_stacks(const struct traced_probe *probe)
{
	return probe->options.offers_stacks || probe->plan->key.is_timed;
}

/* tracer_hits.c: from records to hits. */

/* Hands on records up to that time. Returns whether it stopped short of it. */
bool tracer_take_records(struct tracer *tracer, uint64_t until_ns);
void traced_probe_end_call(void *context, const struct open_call *call);

/* tracer_stacks.c */

/* For each hit that passes. */
void traced_hit_sample_caller(const struct traced_hit *hit);
/* The thread has gone on, so a stack that it still owes was lost. */
void tracer_give_up_stack(struct tracer *tracer, pid_t tid);
/* The same for all hits before that time, and for all of the probe unless it is NULL. */
void tracer_give_up_stacks(struct tracer *tracer, uint64_t before_ns,
			   const struct traced_probe *probe);
void tracer_take_stack(struct traced_event *event, const struct record *record);
void traced_probe_adjust_pace(struct traced_probe *probe, uint64_t now_ns);

/* tracer_care.c: when a probe is armed. */

MUST_USE struct error *traced_probe_arm(struct traced_probe *probe);
void traced_probe_watch_builds(struct traced_probe *probe);
