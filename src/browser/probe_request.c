/* Plans a probe on a function, in a scope that lasts no longer than that takes. */
#include "browser/probe_request.h"

#include "base/memory.h"
#include "paths/path_plan.h"

/* How a function of this type says that it failed; "" if it cannot. */
static const char *failure_test(const struct probe_site *entry)
{
	struct probe_argument result = {.kind = ARGUMENT_RETVAL, .text = "$retval"};
	CLEANUP(fetch_list_deinit) fetch_list fetches = {0};
	AUTO_ERROR struct error *err = fetch_translate(entry, FETCH_AT_RETURN, &result, &fetches);
	if (err)
		return "";
	const struct fetch *fetch = &fetches.items[0];
	struct type type;
	if (!site_result_type(entry, &type))
		return "if $retval < 0";
	if (fetch->meaning.sense == SENSE_ENUM)
		return "if $retval != 0";
	if (fetch->format == VALUE_HEX)
		return "if $retval <= 0";
	if (fetch->format == VALUE_SIGNED)
		return "if $retval < 0";
	return fetch->bytes == 1 ? "if !$retval" : "if $retval != 0";
}

static struct error *plan_point(struct probe_scope *scope, const struct probe_request *request,
				probe_plan_list *plans)
{
	AUTO_FREE char *text = xasprintf("%s %s", request->name, request->tail ?: "");
	CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
	TRY(probe_spec_parse(text, &spec));
	return probe_plans_create(scope, &spec, NULL, plans);
}

static struct error *plan_function(struct probe_scope *scope, const struct probe_request *request,
				   struct probe_plan **plan)
{
	const struct probe_function *function;
	TRY(probe_scope_function_at(scope, request->object, request->address, request->name,
				    &function));
	CLEANUP(probe_spec_deinit)
	struct probe_spec spec = {
		.point = {.name = xstrdup(function->name),
			  .kind = request->kind == REQUEST_ENTRY ? POINT_ENTRY : POINT_CALL}};
	AUTO_VECTOR probe_site_list sites = {0};
	TRY(probe_function_resolve(scope, function, &spec.point, &sites));
	bool is_path = request->kind == REQUEST_PATH;
	TRY(probe_spec_parse_tail(request->tail
					  ?: is_path ? failure_test(sites.items)
						     : "",
				  &spec));
	return is_path ? path_plan_create(scope, &spec, &sites, request->depth, plan)
		       : probe_plan_create(scope, &spec, &sites, plan);
}

struct error *probe_request_plan(const struct probe_request *request, probe_plan_list *plans)
{
	CLEANUP(probe_scope_destroy_at_exit) struct probe_scope *scope = NULL;
	struct probe_scope_options target = {.pid = request->pid, .may_try_kernel = request->pid};
	if (request->object)
		scope = probe_scope_of_objects(&request->object, 1, NULL);
	else
		TRY(probe_scope_open(request->store, &target, NULL, &scope));
	if (request->kind == REQUEST_POINT)
		return plan_point(scope, request, plans);
	struct probe_plan *plan;
	TRY(plan_function(scope, request, &plan));
	vector_push(plans, plan);
	return NULL;
}

struct probe_request probe_request_like(const struct probe_report *report)
{
	struct probe_key key = report->key;
	return (struct probe_request){
		.kind = key.is_path    ? REQUEST_PATH
			: key.is_timed ? REQUEST_CALL
				       : REQUEST_POINT,
		.object = key.object,
		.address = key.address,
		.name = key.is_timed ? NULL : report->label,
		.depth = report->depth,
		.replaced = key,
	};
}
