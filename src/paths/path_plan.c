/* Goes through a function and its callees, and gives each step a site. */
#include "base/memory.h"
#include "paths/path_planner.h"
#include "places/site_variable.h"
#include "sites/points.h"

static void path_planner_deinit(struct path_planner *planner)
{
	u64_map_deinit(&planner->sites);
	u64_map_deinit(&planner->functions);
	vector_deinit(&planner->followed);
	vector_deinit(&planner->line_orders);
	probe_plan_destroy(planner->plan);
}

static void map_next_site(struct path_planner *planner)
{
	const struct planned_site *site = &planner->plan->sites.items[planner->map->sites.count];
	vector_push(&planner->map->sites,
		    {.function = PATH_NONE, .returned_call = PATH_NONE, .call = PATH_NONE});
	if (!site->after_return && site->object == planner->object)
		u64_map_insert(&planner->sites, site->address)->value = planner->map->sites.count;
}

struct mapped_site *path_planner_site(struct path_planner *planner, uint32_t owner,
				      uint64_t address)
{
	if (!u64_map_find(&planner->sites, address)) {
		vector_push(&planner->plan->sites,
			    {.object = object_hold(planner->object, HOLD_TABLES),
			     .address = address,
			     .in_goroutine = planner->in_goroutine});
		map_next_site(planner);
	}
	struct mapped_site *site =
		&planner->map->sites.items[u64_map_find(&planner->sites, address)->value - 1];
	site->function = owner;
	return site;
}

uint32_t path_planner_function(struct path_planner *planner, const struct probe_function *function,
			       uint64_t address, bool is_inlined)
{
	struct u64_map_entry *known =
		u64_map_insert(&planner->functions, (uintptr_t)function | is_inlined);
	if (!known->value) {
		vector_push(&planner->map->functions, {xstrdup(function->name), address,
						       function->declared_line, is_inlined});
		known->value = planner->map->functions.count;
	}
	return (uint32_t)known->value - 1;
}

void path_planner_follow(struct path_planner *planner, struct followed_function callee)
{
	vector_for_each (known, &planner->followed)
		if (known->entry.address == callee.entry.address)
			return;
	vector_push(&planner->followed, callee);
}

bool function_holds(const struct probe_function *function, uint64_t address)
{
	vector_for_each (symbol, &function->symbols)
		if (address - symbol->start < symbol->size)
			return true;
	return false;
}

static bool has_earlier_copy(const struct path_planner *planner, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (planner->followed.items[i].mapped == planner->followed.items[index].mapped)
			return true;
	return false;
}

static struct error *plan_steps(struct path_planner *planner)
{
	struct probe_plan *plan = planner->plan;
	size_t limit = plan->kind == PROBE_USER ? PATH_USER_SITES : PATH_KERNEL_SITES, left_out = 0;
	for (size_t i = 0; i < planner->followed.count; i++) {
		struct followed_function followed = planner->followed.items[i];
		if (followed.level && plan->sites.count >= limit) {
			left_out++;
			continue;
		}
		path_planner_site(planner, followed.mapped, followed.entry.address)->is_entry =
			true;
		if (has_earlier_copy(planner, i))
			continue;
		path_plan_lines(planner, &followed);
		AUTO_ERROR struct error *err = path_plan_calls(planner, &followed);
		if (err)
			vector_push(&plan->warnings,
				    xasprintf(_("the calls of %s are left out: %s"),
					      followed.function->name, err->message));
	}
	if (left_out)
		vector_push(
			&plan->warnings,
			xasprintf(
				PLURAL("%zu callee shows only its result, to keep the probe near %zu sites",
				       "%zu callees show only their results, to keep the probe near %zu sites",
				       left_out),
				left_out, limit));
	if (plan->sites.count > PLAN_MAX_SITES)
		return error_create(_("%s has %zu sites, and a probe can have at most %d"),
				    plan->label, plan->sites.count, PLAN_MAX_SITES);
	return NULL;
}

struct error *path_plan_create(struct probe_scope *scope, const struct probe_spec *spec,
			       const probe_site_list *entries, uint32_t depth,
			       struct probe_plan **plan)
{
	const struct probe_site *first = &entries->items[0];
	vector_for_each (entry, entries)
		if (entry->function != first->function)
			return error_advise(
				error_create(_("several functions are named %s"), spec->point.name),
				_("Choose one with FUNC@FILE, or by its linkage name."));
	CLEANUP(path_planner_deinit)
	struct path_planner planner = {
		.scope = scope, .object = first->object, .in_goroutine = probe_site_is_go(first)};
	TRY(probe_plan_begin_path(scope, spec, entries, &planner.plan));
	planner.plan->path = planner.map = xcalloc(1, sizeof(*planner.map));
	planner.map->depth = depth;
	struct type result;
	planner.map->is_result_untyped = !site_result_type(first, &result);
	while (planner.map->sites.count < planner.plan->sites.count)
		map_next_site(&planner);
	uint32_t root = path_planner_function(&planner, first->function, first->address, false);
	vector_for_each (entry, entries)
		path_planner_follow(&planner,
				    (struct followed_function){entry->function, *entry, root, 0});
	/* What a probe on a callee itself would miss is no concern of the path. */
	struct notes *notes = probe_scope_redirect_notes(scope, NULL);
	struct error *err = plan_steps(&planner);
	probe_scope_redirect_notes(scope, notes);
	TRY(err);
	*plan = TAKE(planner.plan);
	return NULL;
}

struct error *path_plan_of_text(struct probe_scope *scope, const char *text, uint32_t depth,
				struct probe_plan **plan)
{
	CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
	TRY(probe_spec_parse(text, &spec));
	if (spec.point.kind != POINT_ENTRY && spec.point.kind != POINT_CALL &&
	    spec.point.kind != POINT_RETURN)
		return error_advise(error_usage(_("only a whole function has a path")),
				    _("Write FUNC [if CONDITION]."));
	spec.point.kind = POINT_CALL;
	scope = probe_scope_for_point(scope, &spec.point);
	AUTO_VECTOR probe_site_list entries = {0};
	TRY(probe_scope_resolve(scope, &spec.point, &entries));
	return path_plan_create(scope, &spec, &entries, depth, plan);
}
