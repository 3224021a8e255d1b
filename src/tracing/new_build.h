/* Plans a probe again, for the build that has taken the place of one of its objects. */
#pragma once

#include "probe/plan.h"

/* It reads the new build's debug data, which can be slow. */
MUST_USE struct error *probe_plan_for_new_build(const struct probe_plan *old_plan,
						struct object *old, struct probe_plan **plan);
