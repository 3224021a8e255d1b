/* Works out what each of a plan's sites can read. */
#include "base/memory.h"
#include "probe/planner.h"
#include "values/event_fields.h"
#include "values/reading.h"

/* How an argument fared over the sites. */
struct argument_outcome {
	size_t read_count, failed_count;
	struct error *first_failure;
};

static void argument_outcome_deinit(struct argument_outcome *outcome)
{
	error_destroy(outcome->first_failure);
}

size_t probe_plan_find_value(const struct probe_plan *plan, const char *name)
{
	size_t value = 0;
	while (value < plan->value_names.count &&
	       !string_equal(plan->value_names.items[value], name))
		value++;
	return value;
}

static struct error *register_value_name(struct probe_plan *plan, const char *name)
{
	if (probe_plan_find_value(plan, name) < plan->value_names.count)
		return NULL;
	if (plan->value_names.count == PLAN_MAX_VALUES)
		return error_advise(
			error_create(_("a probe can read at most %d values"), PLAN_MAX_VALUES),
			_("Name the variables that you need."));
	vector_push(&plan->value_names, xstrdup(name));
	return NULL;
}

static struct error *refuse_namesake(const char *name)
{
	return error_advise(error_usage(_("two values are named %s"), name),
			    _("Give one of them another name, as in NAME=VARIABLE."));
}

struct error *probe_plan_keep_fetch(struct probe_plan *plan, struct planned_site *site,
				    struct fetch *fetch)
{
	const struct fetch *earlier = planned_site_fetch(site, fetch->name);
	if (!earlier) {
		TRY(register_value_name(plan, fetch->name));
		if (fetch->caveat)
			probe_plan_warn(plan, fetch->caveat);
		vector_push(&site->fetches, *fetch);
		*fetch = (struct fetch){0};
	} else if (earlier->is_optional && !fetch->is_optional) {
		/* As in "$vars flags:x32", what is named says how one of $vars is to be read. */
		struct fetch *replaced = &site->fetches.items[earlier - site->fetches.items];
		fetch_deinit(replaced);
		*replaced = *fetch;
		*fetch = (struct fetch){0};
	} else if (fetch->is_optional == earlier->is_optional &&
		   (!fetch_equal(earlier, fetch) ||
		    fetch_names_addresses(earlier, false) != fetch_names_addresses(fetch, false))) {
		return refuse_namesake(fetch->name);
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

/* A call's result is read at its end, and all else at its start. */
static bool is_read_at(const struct planner *planner, size_t site,
		       const struct probe_argument *argument)
{
	const struct probe_plan *plan = planner->plan;
	if (!planner->origins.items[site].reads_values)
		return false;
	return !plan->key.is_timed || site_role_is_exit(plan->sites.items[site].role) ==
					      (argument->kind == ARGUMENT_RETVAL);
}

static struct error *read_at_site(struct planner *planner, size_t site,
				  const struct probe_argument *argument,
				  struct argument_outcome *outcome)
{
	struct planned_site *planned = &planner->plan->sites.items[site];
	const struct site_origin *origin = &planner->origins.items[site];
	bool is_jump = planned->role == SITE_TAIL_JUMP || planned->role == SITE_LATER_TAIL_JUMP;
	struct probe_site placed = origin->site;
	if (origin->moment == FETCH_AT_SITE)
		placed.reading_address = planned->address;
	CLEANUP(fetch_list_deinit) fetch_list fetches = {0};
	AUTO_ERROR struct error *err =
		is_jump && argument->kind == ARGUMENT_RETVAL
			? error_create(
				  _("cannot read %s: a tail call returns in the function's place"),
				  argument->text)
			: translate(&placed, origin->moment, argument, &fetches);
	*(err ? &outcome->failed_count : &outcome->read_count) += 1;
	if (err && err->kind != ERROR_NO_SUCH_NAME && outcome->first_failure &&
	    outcome->first_failure->kind == ERROR_NO_SUCH_NAME)
		error_destroy(TAKE(outcome->first_failure));
	if (err && !outcome->first_failure)
		outcome->first_failure = TAKE(err);
	vector_for_each (fetch, &fetches) {
		struct value_room room = {&planned->fetches,
					  planner->plan->value_names.count < PLAN_MAX_VALUES,
					  planner->is_lasting};
		if (!omissions_take(&planner->omissions, fetch, room))
			TRY(probe_plan_keep_fetch(planner->plan, planned, fetch));
	}
	return NULL;
}

static struct error *read_duration(struct probe_plan *plan, const struct probe_argument *argument)
{
	if (!plan->key.is_timed)
		return error_advise(error_usage(_("only a whole call has a $duration")),
				    _("Put the probe on FUNCTION%%call."));
	const char *name = argument->name ?: "duration";
	size_t value = probe_plan_find_value(plan, name);
	if (value < plan->value_names.count && !(plan->duration_values >> value & 1))
		return refuse_namesake(name);
	TRY(register_value_name(plan, name));
	plan->duration_values |= UINT64_C(1) << value;
	return NULL;
}

struct error *planner_read(struct planner *planner, const struct probe_argument *argument)
{
	struct probe_plan *plan = planner->plan;
	if (argument->kind == ARGUMENT_DURATION)
		return read_duration(plan, argument);
	CLEANUP(argument_outcome_deinit) struct argument_outcome outcome = {0};
	for (size_t site = 0; site < plan->sites.count; site++)
		if (is_read_at(planner, site, argument))
			TRY(read_at_site(planner, site, argument, &outcome));
	if (!outcome.read_count)
		return outcome.failed_count
			       ? TAKE(outcome.first_failure)
			       : error_create(
					 _("cannot read %s: a tail call returns in the function's place"),
					 argument->text);
	if (outcome.failed_count)
		vector_push(&plan->warnings,
			    xasprintf(_("at %zu of %zu sites: %s"), outcome.failed_count,
				      outcome.read_count + outcome.failed_count,
				      outcome.first_failure->message));
	return NULL;
}

static struct error *read_typed(struct planner *planner, const char *text)
{
	CLEANUP(probe_argument_deinit) struct probe_argument argument = {0};
	return probe_argument_parse(text, &argument) ?: planner_read(planner, &argument);
}

/* With no argument, a tracepoint or a marker records all that it brings and that can be read. */
static void read_event_fields(struct planner *planner)
{
	CLEANUP(event_field_list_deinit) event_field_list fields = {0};
	vector_for_each (origin, &planner->origins) {
		CLEANUP(event_field_list_deinit) event_field_list own = {0};
		probe_site_event_fields(&origin->site, &own);
		if (own.count > fields.count) {
			event_field_list fewer = fields;
			fields = own;
			own = fewer;
		}
	}
	vector_for_each (field, &fields) {
		AUTO_ERROR struct error *err = read_typed(planner, field->name);
		if (err)
			vector_push(&planner->plan->warnings, xstrdup(err->message));
	}
}

/* And a call, its parameters, its result and its duration; a path, only the result. */
static void read_call(struct planner *planner)
{
	struct probe_plan *plan = planner->plan;
	if (!plan->key.is_path)
		error_destroy(read_typed(planner, "$params"));
	AUTO_ERROR struct error *err = read_typed(planner, "$retval");
	if (err && err->kind != ERROR_NO_RESULT)
		vector_push(&plan->warnings, xstrdup(err->message));
	if (!plan->key.is_path)
		error_destroy(read_typed(planner, "$duration"));
}

struct error *planner_read_arguments(struct planner *planner)
{
	const struct probe_plan *plan = planner->plan;
	vector_for_each (argument, &planner->spec->arguments)
		TRY(planner_read(planner, argument));
	if (planner->spec->arguments.count && !plan->key.is_path)
		return NULL;
	(plan->key.is_timed ? read_call : read_event_fields)(planner);
	return NULL;
}
