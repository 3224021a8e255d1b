/*
 * Sets temporary probes on a target and reads their hits, with no stacks. Setting and removing
 * wait for the kernel, which can take a while. One thread at a time calls everything here.
 */
#pragma once

#include "objects/object_store.h"
#include "probe/hit_layout.h"
#include "sampling/sampler.h"

struct tracer;
struct traced_probe;

struct traced_hit {
	void *owner; /* as given to tracer_add */
	uint64_t time_ns;
	pid_t tid;
	const char *thread_name;
	struct probe_hit hit;
};

/* Sweeps away the probes of killed runs. The target, the store and the notes must outlive it. */
MUST_USE struct error *tracer_create(const struct target *target, struct object_store *store,
				     struct notes *notes, struct tracer **tracer);
/* Removes every probe. */
void tracer_destroy(struct tracer *tracer);

/* Borrows the plan until the probe is removed. It is enough that the kernel takes some sites. */
MUST_USE struct error *tracer_add(struct tracer *tracer, const struct probe_plan *plan, void *owner,
				  struct traced_probe **probe);
/* Hits that have not been read are dropped. Others must have closed its event first. */
void tracer_remove(struct tracer *tracer, struct traced_probe *probe);

size_t traced_probe_site_count(const struct traced_probe *probe);
/* How many sites of how many were set, and why; NULL if all were. The probe owns it. */
const struct error *traced_probe_shortfall(const struct traced_probe *probe);
/* The name of the probe's event, or for a timed function that of its entries. */
const char *traced_probe_event(const struct traced_probe *probe);
const char *tracer_group_name(const struct tracer *tracer);

/* For its descriptor, and for flushing and stopping it. */
struct sampler *tracer_sampler(struct tracer *tracer);
/* Never blocks. The hit's strings last until the next call. */
bool tracer_next(struct tracer *tracer, struct traced_hit *hit);
/* Of all probes, up to the latest hit. */
uint64_t tracer_lost_hits(const struct tracer *tracer);

DEFINE_CLEANUP(struct tracer, tracer_destroy)
