/* What the files that make a plan share. */
#pragma once

#include "probe/plan.h"
#include "values/omissions.h"

/* Where a planned site came from. */
struct site_origin {
	struct probe_site site;
	enum fetch_moment moment;
	bool reads_values;
};

struct planner {
	struct probe_scope *scope;
	const struct probe_spec *spec;
	bool is_lasting;
	struct probe_plan *plan;
	VECTOR(struct site_origin) origins; /* for each of the plan's sites */
	struct omissions omissions;
	size_t unsure_exits;
};

void probe_plan_warn(struct probe_plan *plan, const char *warning);

/* plan_values.c. These come once all sites are known. */

MUST_USE struct error *planner_read_arguments(struct planner *planner);
/* At every site that can read it. It is an error if none can. */
MUST_USE struct error *planner_read(struct planner *planner, const struct probe_argument *argument);

/* plan_condition.c */

/* Has the plan record what its condition needs, and binds the condition to that. */
MUST_USE struct error *planner_bind_condition(struct planner *planner);
