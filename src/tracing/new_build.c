/* Finds the new build, and resolves the probe's text in it. */
#include "tracing/new_build.h"

#include "kernel/kernel.h"
#include "paths/path_plan.h"
#include "probe/count_plan.h"
#include "probe/plan_text.h"

static struct error *open_new_build(struct object *old, struct probe_scope **scope)
{
	struct object_store *store = object_store_of(old);
	struct probe_scope_options options = {.module = kernel_module_name(old)};
	if (!options.module) {
		options.program = object_identity(old)->path;
		return probe_scope_open(store, &options, NULL, scope);
	}
	/* A module that is built out of tree is mostly built again in the same place. */
	CLEANUP(object_report_deinit) struct object_report report;
	object_report(old, &report);
	struct object *rebuilt;
	if (report.file) {
		AUTO_ERROR struct error *err = kernel_open_module(store, report.file, &rebuilt);
		if (!err && kernel_object_is_running(rebuilt))
			options.module = report.file;
	}
	return probe_scope_open(store, &options, NULL, scope);
}

struct error *probe_plan_for_new_build(const struct probe_plan *old_plan, struct object *old,
				       struct probe_plan **plan)
{
	CLEANUP(probe_scope_destroy_at_exit) struct probe_scope *scope = NULL;
	TRY(open_new_build(old, &scope));
	if (old_plan->path)
		return path_plan_of_text(scope, old_plan->text, old_plan->path->depth, plan);
	if (old_plan->key.counts_lines) {
		AUTO_VECTOR listing_list listings = {0};
		TRY(count_plan_find_listings(scope, old_plan->text, &listings));
		return count_plan_create(listings.items[0], plan);
	}
	CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
	CLEANUP(probe_plan_list_deinit) probe_plan_list plans = {0};
	TRY(probe_spec_parse(old_plan->text, &spec));
	if (spec.point.offset || name_read_address(spec.point.name, &(struct typed_address){0}))
		return error_create(_("an offset or an address means nothing in another build"));
	TRY(probe_plans_create(scope, &spec, NULL, &plans));
	*plan = TAKE(plans.items[0]);
	return NULL;
}
