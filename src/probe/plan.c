/* Works out where a probe's sites are and what each of them can read. */
#include "base/memory.h"
#include "probe/exits.h"
#include "probe/kernel_syntax.h"
#include "probe/planner.h"
#include "sites/markers.h"
#include "tracefs/tracepoint_format.h"

enum plan_purpose { PLAN_TEMPORARY, PLAN_LASTING, PLAN_PATH };

static void planner_deinit(struct planner *planner)
{
	vector_deinit(&planner->origins);
	omissions_deinit(&planner->omissions);
	probe_plan_destroy(planner->plan);
}

void probe_plan_destroy(struct probe_plan *plan)
{
	if (!plan)
		return;
	vector_for_each (site, &plan->sites) {
		fetch_list_deinit(&site->fetches);
		vector_deinit(&site->lines);
		object_release(site->object, HOLD_TABLES);
	}
	vector_deinit(&plan->sites);
	string_list_deinit(&plan->arguments);
	string_list_deinit(&plan->value_names);
	string_list_deinit(&plan->warnings);
	condition_destroy(plan->condition);
	path_map_destroy(plan->path);
	free(plan->text);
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

void probe_plan_warn(struct probe_plan *plan, const char *warning)
{
	vector_for_each (known, &plan->warnings)
		if (string_equal(*known, warning))
			return;
	vector_push(&plan->warnings, xstrdup(warning));
}

/* NULL if the plan has this site already, as when two functions were folded into one. */
static struct planned_site *add_site(struct planner *planner, struct site_origin origin,
				     uint64_t address, enum site_role role)
{
	struct probe_plan *plan = planner->plan;
	bool after_return = origin.moment == FETCH_AFTER_RETURN;
	vector_for_each (site, &plan->sites)
		if (site->address == address && site->object == origin.site.object &&
		    site->after_return == after_return)
			return NULL;
	vector_push(&planner->origins, origin);
	vector_push(&plan->sites,
		    (struct planned_site){
			    .object = object_hold(origin.site.object, HOLD_TABLES),
			    .address = address,
			    .role = role,
			    .after_return = after_return,
			    .in_goroutine = plan->key.is_timed && probe_site_is_go(&origin.site),
		    });
	return &vector_last(&plan->sites);
}

static bool reads_variables(const struct planner *planner)
{
	const struct probe_plan *plan = planner->plan;
	bool reads = plan->key.is_timed && !plan->key.is_path && !planner->spec->arguments.count;
	vector_for_each (argument, &planner->spec->arguments)
		reads |= probe_argument_reads_variables(argument);
	for (size_t i = 0; plan->condition && i < plan->condition->terms.count; i++) {
		const struct term *term = plan->condition->terms.items[i];
		reads |= term->kind == TERM_VALUE && !strpbrk(term->text, "$%@") &&
			 !errno_by_name(term->text);
	}
	return reads;
}

static void plan_plain_site(struct planner *planner, const struct probe_site *site)
{
	uint64_t address = reads_variables(planner) ? site->reading_address : site->address;
	struct planned_site *planned = add_site(
		planner, (struct site_origin){*site, FETCH_AT_SITE, true}, address, SITE_PLAIN);
	if (address != site->address && site->reading_doubt)
		probe_plan_warn(planner->plan, site->reading_doubt);
	if (planned && site->marker)
		planned->semaphore = site->marker->semaphore;
}

static struct error *plan_user_exits(struct planner *planner, const struct probe_site *entry)
{
	bool is_timed = planner->plan->key.is_timed;
	AUTO_VECTOR function_exit_list exits = {0};
	struct error *err = function_exits_find(planner->scope, entry, is_timed, &exits);
	if (err)
		return error_wrap(err, _("cannot find the returns of %s"), entry->function->name);
	vector_for_each (exit, &exits) {
		bool is_sure = site_role_is_exit(exit->role);
		if (is_timed && exit->address == entry->address)
			return error_create(
				_("%s leaves at its first instruction, so there is nothing to time"),
				entry->function->name);
		if (!is_timed && !is_sure)
			planner->unsure_exits += exit->role == SITE_POSSIBLE_TAIL_JUMP;
		else
			add_site(planner, (struct site_origin){*entry, FETCH_AT_RETURN, is_sure},
				 exit->address, exit->role);
	}
	return NULL;
}

/* The first instruction as a probe on the entry has it, which knows where the parameters are. */
static struct probe_site find_start(struct planner *planner, const struct probe_site *first)
{
	struct probe_site start = *first;
	AUTO_VECTOR probe_site_list entries = {0};
	struct probe_point point = {.name = (char *)first->function->name, .kind = POINT_ENTRY};
	AUTO_ERROR struct error *err =
		probe_function_resolve(planner->scope, first->function, &point, &entries);
	vector_for_each (entry, &entries) {
		if (entry->caller || entry->symbol.start != first->symbol.start)
			continue;
		start = *entry;
		if (entry->reading_address == entry->address)
			start.reading_address = first->address;
		start.address = first->address;
	}
	return start;
}

static void plan_start(struct planner *planner, const struct probe_site *first)
{
	struct probe_site start = reads_variables(planner) ? find_start(planner, first) : *first;
	bool reads_later = start.reading_address != start.address;
	add_site(planner, (struct site_origin){start, FETCH_AT_SITE, !reads_later}, start.address,
		 SITE_ENTRY);
	if (reads_later)
		add_site(planner, (struct site_origin){start, FETCH_AT_SITE, true},
			 start.reading_address, SITE_ARGUMENTS);
}

static struct error *plan_returns(struct planner *planner, const struct probe_site *entry)
{
	bool in_user_code = planner->plan->kind == PROBE_USER;
	if (planner->plan->key.is_timed)
		plan_start(planner, entry);
	if (in_user_code && !planner->is_lasting)
		return plan_user_exits(planner, entry);
	/* Even around its C functions: Go's signal handlers may run on top of them. */
	if (in_user_code && object_go_table(entry->object))
		return error_advise(
			error_create(_("a uretprobe would crash this Go program")),
			_("Use --trace, which puts ordinary probes on the return instructions."));
	add_site(planner, (struct site_origin){*entry, FETCH_AFTER_RETURN, true}, entry->address,
		 SITE_RETURN);
	return NULL;
}

static struct error *judge_sites(struct planner *planner)
{
	struct probe_plan *plan = planner->plan;
	size_t reporting = 0;
	vector_for_each (site, &plan->sites)
		reporting += !site_role_is_start(site->role) && site->role != SITE_RESTART;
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
		text_append(&suffix, "__return");
	else if (point->kind == POINT_CALL && purpose != PLAN_PATH)
		text_append(&suffix, "__call");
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

/* These need tui-top to be there. */
static struct error *check_lasting(const struct probe_spec *spec)
{
	if (spec->point.kind == POINT_CALL)
		return error_advise(
			error_usage(_("the kernel cannot join a call's entry with its return")),
			_("Use --trace for %%call, or add the entry and %%return as two probes."));
	if (spec->condition)
		return error_advise(
			error_usage(_("a probe's definition cannot hold a condition")),
			_("Use --trace, or write the condition to the event's filter in tracefs."));
	return NULL;
}

static char *format_spec(const struct probe_spec *spec, const char *point)
{
	struct text text = {0};
	text_printf(&text, "%s%s%s", spec->event ?: "", spec->event ? "=" : "", point);
	vector_for_each (argument, &spec->arguments)
		text_printf(&text, " %s", argument->text);
	if (spec->condition)
		text_printf(&text, " if %s", spec->condition);
	return text_take(&text);
}

static void name_plan(struct probe_plan *plan, const struct probe_spec *spec,
		      enum plan_purpose purpose)
{
	struct probe_point shown = spec->point;
	if (shown.kind == POINT_CALL)
		shown.kind = POINT_ENTRY;
	plan->label = probe_point_format(&shown);
	AUTO_FREE char *point = probe_point_format(purpose == PLAN_PATH ? &shown : &spec->point);
	plan->text = format_spec(spec, point);
	plan->event = name_event(spec, purpose);
	vector_for_each (argument, &spec->arguments)
		vector_push(&plan->arguments, xstrdup(argument->text));
}

static struct error *create_plan(struct probe_scope *scope, const struct probe_spec *spec,
				 const probe_site_list *sites, enum plan_purpose purpose,
				 struct probe_plan **result)
{
	TRY(check_given_name(spec->group));
	TRY(check_given_name(spec->event));
	if (purpose == PLAN_LASTING)
		TRY(check_lasting(spec));
	else if (sites->count > PLAN_MAX_SITES)
		return error_create(_("%s has %zu sites, and a probe can have at most %d"),
				    spec->point.name, sites->count, PLAN_MAX_SITES);
	struct probe_plan *plan = xcalloc(1, sizeof(*plan));
	CLEANUP(planner_deinit)
	struct planner planner = {
		.scope = scope, .spec = spec, .is_lasting = purpose == PLAN_LASTING, .plan = plan};
	plan->key = probe_key_of_sites(sites);
	plan->key.is_timed = spec->point.kind == POINT_CALL;
	plan->key.is_path = purpose == PLAN_PATH;
	plan->kind = probe_kind_of_object(plan->key.object);
	name_plan(plan, spec, purpose);
	TRY(describe_event(plan, sites->items, purpose));
	probe_sites_list_doubts(sites, &plan->warnings);
	if (spec->condition)
		TRY(condition_parse(spec->condition, &plan->condition));

	vector_for_each (site, sites) {
		if (!object_identity(site->object)->arch)
			return error_create(
				_("%s is for an architecture that tui-top does not know"),
				object_identity(site->object)->name);
		if (spec->point.kind == POINT_RETURN || spec->point.kind == POINT_CALL)
			TRY(plan_returns(&planner, site));
		else
			plan_plain_site(&planner, site);
	}
	TRY(judge_sites(&planner));
	TRY(planner_read_arguments(&planner));
	if (plan->condition)
		TRY(planner_bind_condition(&planner));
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

struct error *probe_plan_begin_path(struct probe_scope *scope, const struct probe_spec *spec,
				    const probe_site_list *entries, struct probe_plan **plan)
{
	return create_plan(scope, spec, entries, PLAN_PATH, plan);
}
