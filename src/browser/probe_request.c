/* Plans a probe on a function, in a scope that lasts no longer than that takes. */
#include "browser/probe_request.h"

#include "base/memory.h"
#include "paths/path_plan.h"
#include "probe/plan_text.h"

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
				struct probe_plan **plan)
{
	AUTO_FREE char *text = xasprintf("%s %s", request->name, request->tail ?: "");
	CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
	CLEANUP(probe_plan_list_deinit) probe_plan_list plans = {0};
	TRY(probe_spec_parse(text, &spec));
	TRY(probe_plans_create(scope, &spec, NULL, &plans));
	*plan = TAKE(plans.items[0]);
	return NULL;
}

struct error *probe_request_plan(const struct probe_request *request, struct probe_plan **plan)
{
	CLEANUP(probe_scope_destroy_at_exit)
	struct probe_scope *scope = probe_scope_of_objects(&request->object, 1, NULL);
	if (request->kind == REQUEST_POINT)
		return plan_point(scope, request, plan);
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
	};
}

char *probe_report_tail(const struct probe_report *report)
{
	struct text text = {0};
	vector_for_each (argument, &report->arguments)
		text_printf(&text, "%s%s", text.count ? " " : "", *argument);
	if (report->condition)
		text_printf(&text, "%sif %s", text.count ? " " : "", report->condition);
	return text_take(&text);
}
