/*
 * All that is needed to set a temporary probe and to read its hits. Make a plan on the thread that
 * owns the scope; it then depends only on its objects, which it holds, and may go to any thread.
 */
#pragma once

#include "condition/condition.h"
#include "findings/report.h"
#include "probe/path_map.h"
#include "probe/site_role.h"
#include "tracefs/probe_events.h"
#include "values/fetch.h"

enum {
	PLAN_MAX_SITES = 4096,
	PLAN_MAX_VALUES = 32,
};
_Static_assert(PLAN_MAX_VALUES <= 64, "a word has a bit for each");

/* A line that a site stands for, in a plan that counts lines. */
struct counted_line {
	uint32_t number;
	uint32_t after_line; /* if not 0, as in struct probe_site */
	enum count_quality quality;
	bool may_repeat; /* likewise */
	bool starts_call;
};

struct planned_site {
	struct object *object;
	uint64_t address;
	enum site_role role;
	bool after_return; /* the kernel's return probe, on the function that starts here */
	bool in_goroutine;
	uint64_t semaphore;		   /* of a marker; else 0 */
	fetch_list fetches;		   /* those of the plan's values that can be read here */
	VECTOR(struct counted_line) lines; /* by number */
};

struct probe_plan {
	struct probe_key key;
	enum probe_kind kind;
	char *text;  /* the whole probe, as `probe` takes it */
	char *label; /* its point, without %call: "vfs_read:20" */
	char *event; /* a name that the kernel accepts: "vfs_read_L20" */
	char *group; /* for a lasting probe, if not the usual one */
	/* If these are set, the kernel has the event already, and the one site stands for it. */
	struct {
		char *system, *name;
	} tracepoint;
	VECTOR(struct planned_site) sites;
	string_list arguments; /* as typed */
	string_list value_names;
	uint64_t duration_values;    /* a bit for each that no site records, as it is $duration */
	struct condition *condition; /* or NULL */
	struct path_map *path;	     /* NULL unless the key says so */
	bool infers_lines;	     /* some line has an after_line, so hits must tell their call */
	string_list warnings;	     /* translated: what some of the sites cannot do */
};

static inline struct probe_key probe_key_of_sites(const probe_site_list *sites)
{
	const struct probe_site *first = &sites->items[0];
	return (struct probe_key){
		.object = first->object, .address = first->address, .line = first->line};
}

/* What only a condition or a path needs has a # in its name, as no variable does. */
static inline bool plan_value_is_shown(const struct probe_plan *plan, size_t value)
{
	return !strchr(plan->value_names.items[value], '#');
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
/* The same for a POINT_CALL, as the frame that paths/path_plan.h fills with steps. */
MUST_USE struct error *probe_plan_begin_path(struct probe_scope *scope,
					     const struct probe_spec *spec,
					     const probe_site_list *entries,
					     struct probe_plan **plan);
void probe_plan_destroy(struct probe_plan *plan);

/* The index among the value names; their count if it is not there. */
size_t probe_plan_find_value(const struct probe_plan *plan, const char *name);
/* Moves the fetch to the site, unless the site has it already. */
MUST_USE struct error *probe_plan_keep_fetch(struct probe_plan *plan, struct planned_site *site,
					     struct fetch *fetch);
/* NULL if the site cannot read the value of that name. */
const struct fetch *planned_site_fetch(const struct planned_site *site, const char *name);

/* As kernel_syntax_place, with a marker's semaphore. */
MUST_USE struct error *planned_site_place(const struct planned_site *site, const char *path,
					  char **place);

DEFINE_CLEANUP(struct probe_plan, probe_plan_destroy)
