/* Resolves a typed probe, in the scope that has its point, and plans each match. */
#include "probe/plan_text.h"

#include "base/memory.h"
#include "sites/points.h"

typedef struct error *plan_maker(struct probe_scope *scope, const struct probe_spec *spec,
				 const probe_site_list *sites, struct probe_plan **plan);

static struct error *create_plans(struct probe_scope *scope, const struct probe_spec *spec,
				  plan_maker *make, struct notes *notes, probe_plan_list *plans)
{
	scope = probe_scope_for_point(scope, &spec->point);
	CLEANUP(point_match_list_deinit) point_match_list matches = {0};
	TRY(probe_scope_match(scope, &spec->point, &matches));
	if (spec->event && matches.count > 1)
		return error_usage(_("%zu matches cannot all be named %s"), matches.count,
				   spec->event);

	AUTO_ERROR struct error *first_failure = NULL;
	size_t failures = 0;
	vector_for_each (match, &matches) {
		struct probe_spec one = *spec;
		struct probe_plan *plan;
		one.point = match->point;
		AUTO_ERROR struct error *err = make(scope, &one, &match->sites, &plan);
		if (err && !failures++)
			first_failure = matches.count > 1
						? error_wrap(TAKE(err), "%s", match->point.name)
						: TAKE(err);
		else if (!err)
			vector_push(plans, plan);
	}
	if (failures == matches.count)
		return TAKE(first_failure);
	if (failures)
		notes_add(notes, error_wrap(TAKE(first_failure),
					    PLURAL("left out %zu match of %s",
						   "left out %zu matches of %s, such as", failures),
					    failures, spec->point.name));
	for (size_t i = plans->count - (matches.count - failures); i < plans->count; i++)
		vector_for_each (warning, &plans->items[i]->warnings)
			notes_add(notes, error_create("%s: %s", plans->items[i]->label, *warning));
	return NULL;
}

struct error *probe_plans_create(struct probe_scope *scope, const struct probe_spec *spec,
				 struct notes *notes, probe_plan_list *plans)
{
	return create_plans(scope, spec, probe_plan_create, notes, plans);
}

struct error *probe_plans_create_lasting(struct probe_scope *scope, const struct probe_spec *spec,
					 struct notes *notes, probe_plan_list *plans)
{
	return create_plans(scope, spec, probe_plan_create_lasting, notes, plans);
}

void probe_plan_list_deinit(probe_plan_list *plans)
{
	vector_for_each (plan, plans)
		probe_plan_destroy(*plan);
	vector_deinit(plans);
}
