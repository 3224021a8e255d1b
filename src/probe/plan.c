/* Works out where a probe's sites are and what each of them can read. */
#include "probe/plan.h"

#include "base/memory.h"
#include "probe/exits.h"
#include "probe/kernel_syntax.h"
#include "sites/markers.h"
#include "tracefs/tracepoint_format.h"
#include "values/event_fields.h"
#include "values/omissions.h"

enum plan_purpose { PLAN_TEMPORARY, PLAN_LASTING, PLAN_TIMED };

/* How an argument fared over the sites. */
struct argument_outcome {
	size_t read_count, failed_count;
	struct error *first_failure;
};

struct planner {
	struct probe_scope *scope;
	const struct probe_spec *spec;
	enum plan_purpose purpose;
	struct probe_plan *plan;
	VECTOR(struct argument_outcome) outcomes;
	struct omissions omissions;
	size_t unsure_exits;
};

static void planner_deinit(struct planner *planner)
{
	vector_for_each (outcome, &planner->outcomes)
		error_destroy_at_exit(&outcome->first_failure);
	vector_deinit(&planner->outcomes);
	omissions_deinit(&planner->omissions);
	probe_plan_destroy(planner->plan);
}

void probe_plan_destroy(struct probe_plan *plan)
{
	if (!plan)
		return;
	vector_for_each (site, &plan->sites)
		fetch_list_deinit(&site->fetches);
	vector_deinit(&plan->sites);
	string_list_deinit(&plan->arguments);
	string_list_deinit(&plan->value_names);
	string_list_deinit(&plan->warnings);
	free(plan->label);
	free(plan->event);
	free(plan->group);
	free(plan->tracepoint.system);
	free(plan->tracepoint.name);
	free(plan);
}

const struct fetch *planned_site_fetch(const struct planned_site *site, const char *name)
{
	vector_for_each (fetch, &site->fetches)
		if (string_equal(fetch->name, name))
			return fetch;
	return NULL;
}

struct error *planned_site_place(const struct planned_site *site, const char *path, char **place)
{
	AUTO_FREE char *instruction = NULL;
	uint64_t offset = 0;
	TRY(kernel_syntax_place(site->object, path, site->address, &instruction));
	if (site->semaphore && !object_offset_of_address(site->object, site->semaphore, &offset))
		return error_create(_("the marker's semaphore is in no part of the file"));
	/* The kernel counts it up in each process that has the probe, and down again afterwards. */
	*place =
		offset ? xasprintf("%s(0x%jx)", instruction, (uintmax_t)offset) : TAKE(instruction);
	return NULL;
}

static struct error *register_value_name(struct probe_plan *plan, const char *name)
{
	vector_for_each (known, &plan->value_names)
		if (string_equal(*known, name))
			return NULL;
	if (plan->value_names.count == PLAN_MAX_VALUES)
		return error_advise(
			error_create(_("a probe can read at most %d values"), PLAN_MAX_VALUES),
			_("Name the variables that you need."));
	vector_push(&plan->value_names, xstrdup(name));
	return NULL;
}

static void warn_once(struct probe_plan *plan, const char *warning)
{
	vector_for_each (known, &plan->warnings)
		if (string_equal(*known, warning))
			return;
	vector_push(&plan->warnings, xstrdup(warning));
}

/* Moves the fetch to the site, unless the site has it already. */
static struct error *keep_fetch(struct probe_plan *plan, struct planned_site *site,
				struct fetch *fetch)
{
	const struct fetch *earlier = planned_site_fetch(site, fetch->name);
	if (!earlier) {
		TRY(register_value_name(plan, fetch->name));
		if (fetch->caveat)
			warn_once(plan, fetch->caveat);
		vector_push(&site->fetches, *fetch);
		*fetch = (struct fetch){0};
	} else if (!fetch_equal(earlier, fetch)) {
		return error_advise(error_usage(_("two values are named %s"), fetch->name),
				    _("Give one of them another name, as in NAME=VARIABLE."));
	}
	return NULL;
}

static struct error *translate(const struct probe_site *site, enum fetch_moment moment,
			       const struct probe_argument *argument, fetch_list *fetches)
{
	if (!site->tracepoint)
		return fetch_translate(site, moment, argument, fetches);
	struct error *err = tracepoint_translate(site, argument, fetches);
	return err ? error_wrap(err, _("cannot read %s"), argument->text) : NULL;
}

static struct error *read_arguments(struct planner *planner, const struct probe_site *site,
				    enum fetch_moment moment)
{
	for (size_t i = 0; i < planner->spec->arguments.count; i++) {
		const struct probe_argument *argument = &planner->spec->arguments.items[i];
		struct planned_site *planned = &vector_last(&planner->plan->sites);
		struct argument_outcome *outcome = &planner->outcomes.items[i];
		CLEANUP(fetch_list_deinit) fetch_list fetches = {0};
		AUTO_ERROR struct error *err =
			argument->kind == ARGUMENT_RETVAL && planned->role == SITE_TAIL_JUMP
				? error_create(
					  _("cannot read %s: a tail call returns in the function's place"),
					  argument->text)
				: translate(site, moment, argument, &fetches);
		*(err ? &outcome->failed_count : &outcome->read_count) += 1;
		if (err && err->kind != ERROR_NO_SUCH_NAME && outcome->first_failure &&
		    outcome->first_failure->kind == ERROR_NO_SUCH_NAME)
			error_destroy(TAKE(outcome->first_failure));
		if (err && !outcome->first_failure)
			outcome->first_failure = TAKE(err);
		vector_for_each (fetch, &fetches) {
			struct value_room room = {&planned->fetches,
						  planner->plan->value_names.count <
							  PLAN_MAX_VALUES,
						  planner->purpose == PLAN_LASTING};
			if (!omissions_take(&planner->omissions, fetch, room))
				TRY(keep_fetch(planner->plan, planned, fetch));
		}
	}
	return NULL;
}

/* False if the plan has this site already, as when two functions were folded into one. */
static bool add_site(struct planner *planner, const struct probe_site *origin, uint64_t address,
		     enum site_role role, bool after_return)
{
	vector_for_each (site, &planner->plan->sites)
		if (site->address == address && site->object == origin->object &&
		    site->after_return == after_return)
			return false;
	vector_push(&planner->plan->sites, (struct planned_site){
						   .object = origin->object,
						   .address = address,
						   .role = role,
						   .after_return = after_return,
						   .in_goroutine = planner->purpose == PLAN_TIMED &&
								   probe_site_is_go(origin),
					   });
	return true;
}

static bool reads_variables(const struct probe_spec *spec)
{
	vector_for_each (argument, &spec->arguments)
		if (probe_argument_reads_variables(argument))
			return true;
	return false;
}

/* With no argument, a tracepoint or a marker records all that it brings and that can be read. */
static struct error *read_event_fields(struct probe_plan *plan, const struct probe_site *site)
{
	CLEANUP(event_field_list_deinit) event_field_list fields = {0};
	probe_site_event_fields(site, &fields);
	vector_for_each (field, &fields) {
		CLEANUP(probe_argument_deinit) struct probe_argument argument = {0};
		CLEANUP(fetch_list_deinit) fetch_list fetches = {0};
		AUTO_ERROR struct error *err = probe_argument_parse(field->name, &argument);
		err = err ?: translate(site, FETCH_AT_SITE, &argument, &fetches);
		vector_for_each (fetch, &fetches)
			err = err ?: keep_fetch(plan, &vector_last(&plan->sites), fetch);
		if (err)
			vector_push(&plan->warnings, xstrdup(err->message));
	}
	return NULL;
}

static struct error *plan_plain_site(struct planner *planner, const struct probe_site *site)
{
	uint64_t address = reads_variables(planner->spec) ? site->reading_address : site->address;
	if (!add_site(planner, site, address, SITE_PLAIN, false))
		return NULL;
	vector_last(&planner->plan->sites).semaphore = site->marker ? site->marker->semaphore : 0;
	if (!planner->spec->arguments.count)
		TRY(read_event_fields(planner->plan, site));
	if (address != site->address && site->reading_doubt)
		warn_once(planner->plan, site->reading_doubt);
	struct probe_site placed = *site;
	placed.reading_address = address;
	return read_arguments(planner, &placed, FETCH_AT_SITE);
}

static struct error *plan_user_exits(struct planner *planner, const struct probe_site *entry)
{
	AUTO_VECTOR function_exit_list exits = {0};
	struct error *err = function_exits_find(planner->scope, entry, &exits);
	if (err)
		return error_wrap(err, _("cannot find the returns of %s"), entry->function->name);
	vector_for_each (exit, &exits) {
		bool is_sure = exit->role == SITE_RETURN || exit->role == SITE_TAIL_JUMP;
		if (planner->purpose == PLAN_TIMED && exit->address == entry->address)
			return error_create(
				_("%s leaves at its first instruction, so there is nothing to time"),
				entry->function->name);
		if (planner->purpose != PLAN_TIMED && !is_sure)
			planner->unsure_exits += exit->role == SITE_POSSIBLE_TAIL_JUMP;
		else if (add_site(planner, entry, exit->address, exit->role, false) && is_sure)
			TRY(read_arguments(planner, entry, FETCH_AT_RETURN));
	}
	return NULL;
}

static struct error *plan_returns(struct planner *planner, const struct probe_site *entry)
{
	bool in_user_code = planner->plan->kind == PROBE_USER;
	if (planner->purpose == PLAN_TIMED)
		add_site(planner, entry, entry->address, SITE_ENTRY, false);
	if (in_user_code && planner->purpose != PLAN_LASTING)
		return plan_user_exits(planner, entry);
	/* Even around its C functions: Go's signal handlers may run on top of them. */
	if (in_user_code && object_go_table(entry->object))
		return error_advise(
			error_create(_("a uretprobe would crash this Go program")),
			_("Use --trace, which puts ordinary probes on the return instructions."));
	if (!add_site(planner, entry, entry->address, SITE_RETURN, true))
		return NULL;
	return read_arguments(planner, entry, FETCH_AFTER_RETURN);
}

static struct error *judge_arguments(struct planner *planner)
{
	vector_for_each (outcome, &planner->outcomes) {
		if (!outcome->first_failure)
			continue;
		if (!outcome->read_count && planner->purpose != PLAN_TIMED)
			return TAKE(outcome->first_failure);
		size_t total = outcome->read_count + outcome->failed_count;
		if (planner->purpose == PLAN_TIMED &&
		    (outcome->read_count || outcome->first_failure->kind == ERROR_NO_RESULT))
			continue;
		vector_push(&planner->plan->warnings,
			    planner->purpose == PLAN_TIMED
				    ? xstrdup(outcome->first_failure->message)
				    : xasprintf(_("at %zu of %zu sites: %s"), outcome->failed_count,
						total, outcome->first_failure->message));
	}
	return NULL;
}

static struct error *judge_sites(struct planner *planner)
{
	struct probe_plan *plan = planner->plan;
	size_t reporting = 0;
	vector_for_each (site, &plan->sites)
		reporting += site->role != SITE_ENTRY && site->role != SITE_RESTART;
	if (!reporting)
		return error_create(_("%s has no return instruction"), planner->spec->point.name);
	if (planner->unsure_exits)
		vector_push(
			&plan->warnings,
			xasprintf(
				PLURAL("%zu indirect or conditional jump has no probe: a call that leaves by it is missed",
				       "%zu indirect or conditional jumps have no probe: calls that leave by them are missed",
				       planner->unsure_exits),
				planner->unsure_exits));
	return NULL;
}

static char *name_event(const struct probe_spec *spec, enum plan_purpose purpose)
{
	if (spec->event)
		return xstrdup(spec->event);
	const struct probe_point *point = &spec->point;
	AUTO_TEXT struct text suffix = {0};
	if (point->kind == POINT_LINE && point->line)
		text_printf(&suffix, "_L%u", point->line);
	else if (point->kind == POINT_OFFSET && point->offset)
		text_printf(&suffix, "_%llu", (unsigned long long)point->offset);
	else if (point->kind == POINT_RETURN)
		text_append(&suffix, purpose == PLAN_TIMED ? "__timed" : "__return");
	const char *name = point->kind >= POINT_TRACEPOINT ? strchr(point->name, ':') + 1
							   : path_basename(point->name);
	AUTO_FREE char *stem = kernel_syntax_name(
		name, PROBE_NAME_MAX_BYTES - 2 * NAME_SUFFIX_BYTES - suffix.count);
	return xasprintf("%s%s", stem, text_string(&suffix));
}

static struct error *check_given_name(const char *name)
{
	if (!name || (kernel_syntax_is_name(name) &&
		      strlen(name) + NAME_SUFFIX_BYTES <= PROBE_NAME_MAX_BYTES))
		return NULL;
	return error_advise(error_usage(_("%s cannot name a probe"), name),
			    _("Use up to %d letters, digits and underscores, and no digit first."),
			    PROBE_NAME_MAX_BYTES - NAME_SUFFIX_BYTES);
}

static struct error *describe_event(struct probe_plan *plan, const struct probe_site *site,
				    enum plan_purpose purpose)
{
	if (site->marker) {
		AUTO_FREE char *group =
			xstrndup(site->marker->name, strcspn(site->marker->name, ":"));
		plan->group = kernel_syntax_name(group, PROBE_NAME_MAX_BYTES);
	}
	if (!site->tracepoint)
		return NULL;
	if (purpose == PLAN_LASTING)
		return error_advise(error_create(_("the kernel has this tracepoint already")),
				    _("Print its hits with --trace, or sample it with -e."));
	plan->tracepoint.system = xstrdup(site->tracepoint->system);
	plan->tracepoint.name = xstrdup(site->tracepoint->name);
	return NULL;
}

static struct error *create_plan(struct probe_scope *scope, const struct probe_spec *spec,
				 const probe_site_list *sites, enum plan_purpose purpose,
				 struct probe_plan **result)
{
	TRY(check_given_name(spec->group));
	TRY(check_given_name(spec->event));
	if (purpose != PLAN_LASTING && sites->count > PLAN_MAX_SITES)
		return error_create(_("%s has %zu sites, and a probe can have at most %d"),
				    spec->point.name, sites->count, PLAN_MAX_SITES);
	struct probe_plan *plan = xcalloc(1, sizeof(*plan));
	CLEANUP(planner_deinit)
	struct planner planner = {.scope = scope, .spec = spec, .purpose = purpose, .plan = plan};
	vector_resize(&planner.outcomes, spec->arguments.count);
	plan->key = probe_key_of_sites(sites);
	plan->key.is_timed = purpose == PLAN_TIMED;
	plan->kind = probe_kind_of_object(plan->key.object);
	plan->label = purpose == PLAN_TIMED ? xstrdup(spec->point.name)
					    : probe_point_format(&spec->point);
	plan->event = name_event(spec, purpose);
	TRY(describe_event(plan, sites->items, purpose));
	probe_sites_list_doubts(sites, &plan->warnings);
	vector_for_each (argument, &spec->arguments)
		vector_push(&plan->arguments, xstrdup(argument->text));

	vector_for_each (site, sites) {
		if (!object_identity(site->object)->arch)
			return error_create(
				_("%s is for an architecture that tui-top does not know"),
				object_identity(site->object)->name);
		TRY(spec->point.kind == POINT_RETURN ? plan_returns(&planner, site)
						     : plan_plain_site(&planner, site));
	}
	TRY(judge_sites(&planner));
	TRY(judge_arguments(&planner));
	omissions_warn(&planner.omissions, &plan->value_names, &plan->warnings);
	*result = TAKE(planner.plan);
	return NULL;
}

struct error *probe_plan_create(struct probe_scope *scope, const struct probe_spec *spec,
				const probe_site_list *sites, struct probe_plan **plan)
{
	return create_plan(scope, spec, sites, PLAN_TEMPORARY, plan);
}

struct error *probe_plan_create_lasting(struct probe_scope *scope, const struct probe_spec *spec,
					const probe_site_list *sites, struct probe_plan **plan)
{
	return create_plan(scope, spec, sites, PLAN_LASTING, plan);
}

struct error *probe_plan_create_timed(struct probe_scope *scope,
				      const struct probe_function *function,
				      struct probe_plan **plan)
{
	struct probe_argument result = {.kind = ARGUMENT_RETVAL, .text = "$retval"};
	struct probe_spec spec = {
		.point = {.name = (char *)function->name, .kind = POINT_RETURN},
		.arguments = {.items = &result, .count = 1},
	};
	AUTO_VECTOR probe_site_list entries = {0};
	TRY(probe_function_resolve(scope, function, &spec.point, &entries));
	return create_plan(scope, &spec, &entries, PLAN_TIMED, plan);
}
