/*
 * All that is needed to set a temporary probe and to read its hits. Make a plan on the thread that
 * owns the scope; it then depends only on the object store, and may go to any thread.
 */
#pragma once

#include "probe/timing.h"
#include "tracefs/probe_events.h"
#include "values/fetch.h"

enum {
	PLAN_MAX_SITES = 4096,
	PLAN_MAX_VALUES = 32,
};

struct planned_site {
	struct object *object;
	uint64_t address;
	enum site_role role;
	bool after_return; /* the kernel's return probe, on the function that starts here */
	bool in_goroutine;
	uint64_t semaphore; /* of a marker; else 0 */
	fetch_list fetches; /* those of the plan's values that can be read here */
};

/* Tells whether a line or a row already has its probe. */
struct probe_key {
	struct object *object;
	uint64_t address;
	uint32_t line;
	bool is_timed;
};

struct probe_plan {
	struct probe_key key;
	enum probe_kind kind;
	char *label; /* the point, as `probe` takes it: "vfs_read:20" */
	char *event; /* a name that the kernel accepts: "vfs_read_L20" */
	char *group; /* for a lasting probe, if not the usual one */
	/* If these are set, the kernel has the event already, and the one site stands for it. */
	struct {
		char *system, *name;
	} tracepoint;
	VECTOR(struct planned_site) sites;
	string_list arguments; /* as typed */
	string_list value_names;
	string_list warnings; /* translated: what some of the sites cannot do */
};

static inline struct probe_key probe_key_of_sites(const probe_site_list *sites)
{
	const struct probe_site *first = &sites->items[0];
	return (struct probe_key){first->object, first->address, first->line, false};
}

static inline bool probe_key_equal(struct probe_key a, struct probe_key b)
{
	return a.object == b.object && a.address == b.address && a.line == b.line &&
	       a.is_timed == b.is_timed;
}

/*
 * A probe on sites that are already resolved, at least one. `spec` gives the arguments, the names
 * and the kind of point. A value that no site can read is an error.
 */
MUST_USE struct error *probe_plan_create(struct probe_scope *scope, const struct probe_spec *spec,
					 const probe_site_list *sites, struct probe_plan **plan);
/* The same for a probe that outlives tui-top, where %return is the kernel's own return probe. */
MUST_USE struct error *probe_plan_create_lasting(struct probe_scope *scope,
						 const struct probe_spec *spec,
						 const probe_site_list *sites,
						 struct probe_plan **plan);
/* Times each out-of-line copy of the function, and records what it returns where it can. */
MUST_USE struct error *probe_plan_create_timed(struct probe_scope *scope,
					       const struct probe_function *function,
					       struct probe_plan **plan);
void probe_plan_destroy(struct probe_plan *plan);

/* NULL if the site cannot read the value of that name. */
const struct fetch *planned_site_fetch(const struct planned_site *site, const char *name);

/* As kernel_syntax_place, with a marker's semaphore. */
MUST_USE struct error *planned_site_place(const struct planned_site *site, const char *path,
					  char **place);

DEFINE_CLEANUP(struct probe_plan, probe_plan_destroy)
