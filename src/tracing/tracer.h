/*
 * Sets temporary probes on a target and hands on their hits: those that pass the condition, and for
 * a timed function one for each whole call. Setting and removing wait for the kernel, which can
 * take a while. One thread at a time calls everything here.
 */
#pragma once

#include "objects/object_store.h"
#include "probe/hit_layout.h"
#include "sampling/sampler.h"
#include "tracing/hit_stack.h"

enum { PROBE_CALLERS_HZ = 200 }; /* about how often a busy probe's stack is sampled */

struct tracer;
struct traced_probe;

/* It lasts until the listener returns. */
struct traced_hit {
	struct traced_probe *probe;
	void *owner;
	uint64_t time_ns, duration_ns;
	pid_t pid, tid;
	const char *thread_name;
	struct probe_hit hit;
	struct path_report *path; /* NULL unless the plan asks for it */
};

enum tracer_news_kind {
	NEWS_REMARK,
	NEWS_FAILURE, /* to follow a new build */
	NEWS_STOPPED, /* for as long as its code is gone, or for good */
	NEWS_RESTARTED,
	NEWS_NEW_BUILD,
};

struct tracer_news {
	enum tracer_news_kind kind;
	void *owner;
	struct error *message;
	/* Of NEWS_NEW_BUILD: the same probe, planned for that build and not yet set. */
	struct probe_plan *plan;
};

/* All but `hit` may be NULL. They must not add or remove probes. */
struct tracer_listener {
	void (*hit)(void *context, const struct traced_hit *hit);
	/* A copy that is ready to be unwound. The listener retains it if need be. */
	void (*stack)(void *context, void *owner, struct hit_stack *stack);
	/* Every other record, with the target's mappings, for unwinding. */
	void (*record)(void *context, const struct record *record);
	void *context;
	bool names_addresses; /* a value may need to, so the target's mappings are followed */
};

/* Sweeps away the probes of killed runs. The target, the store and the notes must outlive it. */
MUST_USE struct error *tracer_create(const struct target *target, struct object_store *store,
				     struct notes *notes, struct tracer_listener listener,
				     struct tracer **tracer);
/* Removes every probe. */
void tracer_destroy(struct tracer *tracer);

struct trace_options {
	void *owner;
	uint64_t max_rate;  /* firings a second; 0 for the default of its kind */
	bool only_warns;    /* past that rate, it goes on and a remark says so */
	bool only_counts;   /* so some hits need not be handed on: see traced_probe_counted_hits */
	bool offers_stacks; /* for traced_hit_keep_stack, at the cost of a copy at each hit */
	bool samples_callers;
	bool decodes; /* values are written as people read them */
};

/* Borrows the plan until the probe is removed. It is enough that the kernel takes some sites. */
MUST_USE struct error *tracer_add(struct tracer *tracer, const struct probe_plan *plan,
				  struct trace_options options, struct traced_probe **probe);
/* Hits that have not been read are dropped, and so is its news. */
void tracer_remove(struct tracer *tracer, struct traced_probe *probe);

size_t traced_probe_site_count(const struct traced_probe *probe);
/* Hits that were counted in the kernel, in place of being handed on. */
uint64_t traced_probe_counted_hits(const struct traced_probe *probe);
/* Did the kernel take the plan's site of that index? */
bool traced_probe_has_site(const struct traced_probe *probe, size_t site);
/* How many sites of how many were set, and why; NULL if all were. The probe owns it. */
const struct error *traced_probe_shortfall(const struct traced_probe *probe);
struct coverage_report traced_probe_coverage(const struct traced_probe *probe);
/* The stack that this hit will have, to be released; NULL if it has none. */
struct hit_stack *traced_hit_keep_stack(const struct traced_hit *hit);

/* Call tracer_serve when the descriptor polls readable, and at the deadline at the latest. */
int tracer_fd(const struct tracer *tracer);
uint64_t tracer_deadline_ns(const struct tracer *tracer);
/* Hands on some hits, and rests or arms probes. Returns whether more hits are waiting. */
bool tracer_serve(struct tracer *tracer);
/* The caller then owns what the news points to. False if there is none. */
bool tracer_take_news(struct tracer *tracer, struct tracer_news *news);
/* All hits up to this time have been handed on. */
uint64_t tracer_served_until_ns(const struct tracer *tracer);
bool tracer_target_exited(struct tracer *tracer);
/* Of all probes, up to the latest hit. */
uint64_t tracer_lost_hits(const struct tracer *tracer);

/* Takes every probe out of the target, for a time in which nobody will serve it. */
void tracer_suspend(struct tracer *tracer);
/* They are armed again as the tracer is served. */
void tracer_resume(struct tracer *tracer);
/* Takes them out for good. Serving then hands on what is left. */
void tracer_stop(struct tracer *tracer);

DEFINE_CLEANUP(struct tracer, tracer_destroy)
