/* From a typed probe to its plans. */
#pragma once

#include "probe/plan.h"

typedef VECTOR(struct probe_plan *) probe_plan_list;

/*
 * Appends one plan, or for a glob one for each match that can read the arguments. Their warnings
 * go to the notes, which may be NULL. After a failure the list is as it was.
 */
MUST_USE struct error *probe_plans_create(struct probe_scope *scope, const struct probe_spec *spec,
					  struct notes *notes, probe_plan_list *plans);
/* The same for probes that outlive tui-top. */
MUST_USE struct error *probe_plans_create_lasting(struct probe_scope *scope,
						  const struct probe_spec *spec,
						  struct notes *notes, probe_plan_list *plans);
void probe_plan_list_deinit(probe_plan_list *plans);
