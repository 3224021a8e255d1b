/* Lists the variables of a spot, with their members, and how many of its sites can read each. */
#include "base/memory.h"
#include "browser/browser_probe.h"
#include "values/event_fields.h"

/* One name, as each site knows it. */
struct named_variable {
	const struct site_variable *first;
	const struct site_variable
		*at_site[VARIABLES_MAX_SITES]; /* NULL where it is not in scope */
};

struct walk {
	struct spot_variables *result;
	const struct probe_site *sites;
	const struct named_variable *variable;
	struct probe_step steps[VARIABLES_MAX_DEPTH];
};

static void judge_row(const struct walk *walk, struct variable_row *row)
{
	for (size_t i = 0; i < walk->result->site_count; i++) {
		const struct site_variable *variable = walk->variable->at_site[i];
		AUTO_FREE char *refusal =
			variable ? fetch_refusal(&walk->sites[i], variable, walk->steps, row->depth)
				 : xstrdup(_("not in scope"));
		row->can_be_followed |=
			refusal && variable &&
			fetch_can_follow(&walk->sites[i], variable, walk->steps, row->depth);
		if (!refusal)
			row->readable_sites++;
		else if (!row->refusal)
			row->refusal = TAKE(refusal);
	}
}

static bool is_listed(const string_list *list, const char *string)
{
	vector_for_each (item, list)
		if (string_equal(*item, string))
			return true;
	return false;
}

/* Takes the expression. */
static void add_row(struct walk *walk, const char *name, char *expression, struct type type,
		    unsigned depth)
{
	struct type holder = type_is_indirect(type) ? type_target(type) : type;
	bool is_expanded = is_listed(&walk->result->expanded, expression);
	/* Finding a definition in another unit is slow, so it waits until the row is opened. */
	bool may_have_members = !is_expanded && type_facts(holder).is_only_declared;
	AUTO_VECTOR type_member_list members = {0};
	if (!may_have_members)
		type_members(holder, &members);

	struct variable_row row = {
		.name = xstrdup(name),
		.type = type_name(type),
		.expression = expression,
		.depth = depth,
		.is_parameter = depth == 0 && walk->variable->first->is_parameter,
		.has_members = (may_have_members || members.count) && depth < VARIABLES_MAX_DEPTH,
	};
	row.is_expanded = row.has_members && is_expanded;
	judge_row(walk, &row);
	vector_push(&walk->result->rows, row);
	if (!row.is_expanded)
		return;

	bool takes_arrow = type_kind(type) == TYPE_POINTER;
	vector_for_each (member, &members) {
		if (walk->result->rows.count >= VARIABLES_MAX_ROWS)
			break;
		walk->steps[depth] = (struct probe_step){
			.kind = takes_arrow ? STEP_ARROW : STEP_DOT,
			.member = (char *)member->name,
		};
		add_row(walk, member->name,
			xasprintf("%s%s%s", expression, takes_arrow ? "->" : ".", member->name),
			member->type, depth + 1);
	}
}

typedef VECTOR(struct named_variable) named_variable_list;

static void merge_site(named_variable_list *merged, const site_variable_list *variables,
		       size_t site)
{
	vector_for_each (variable, variables) {
		size_t i = 0;
		while (i < merged->count &&
		       !string_equal(merged->items[i].first->name, variable->name))
			i++;
		if (i == VARIABLES_MAX_ROWS)
			return;
		if (i == merged->count)
			vector_push(merged, (struct named_variable){.first = variable});
		merged->items[i].at_site[site] = variable;
	}
}

static void add_plain_row(struct spot_variables *result, const char *expression, const char *type,
			  const char *refusal)
{
	vector_push(&result->rows, {.name = xstrdup(expression),
				    .type = xstrdup(type),
				    .expression = xstrdup(expression),
				    .readable_sites = refusal ? 0 : result->site_count,
				    .refusal = xstrdup_or_null(refusal)});
}

/* Only if the first site can read it. */
static void offer_raw_value(struct spot_variables *result, const char *expression, const char *type)
{
	CLEANUP(probe_argument_deinit) struct probe_argument argument = {0};
	CLEANUP(fetch_list_deinit) fetch_list fetches = {0};
	AUTO_ERROR struct error *err = probe_argument_parse(expression, &argument);
	err = err ?: fetch_translate(result->spot.sites.items, FETCH_AT_SITE, &argument, &fetches);
	if (!err)
		add_plain_row(result, expression, type, NULL);
}

static void add_event_rows(struct spot_variables *result)
{
	const struct probe_site *first = result->spot.sites.items;
	CLEANUP(event_field_list_deinit) event_field_list fields = {0};
	probe_site_event_fields(first, &fields);
	vector_for_each (field, &fields) {
		add_plain_row(result, field->name, field->type, field->refusal);
		/* A marker does not say which of its words are pointers. */
		AUTO_FREE char *string = xasprintf("%s:string", field->name);
		if (first->marker && string_equal(field->type, "u64"))
			offer_raw_value(result, string, _("if it points at text"));
	}
}

static void add_raw_rows(struct spot_variables *result)
{
	enum { OFFERED_ARGUMENTS = 6 };
	const struct probe_site *site = result->spot.sites.items;
	const struct arch *arch = object_identity(site->object)->arch;
	for (int i = 1; site->is_entry && result->problem && i <= OFFERED_ARGUMENTS; i++) {
		AUTO_FREE char *argument = xasprintf("$arg%d", i);
		offer_raw_value(result, argument, _("by the calling convention"));
	}
	for (size_t i = 0; arch && i < arch->register_count; i++) {
		AUTO_FREE char *name = xasprintf("%%%s", arch->registers[i].probe_name ?: "");
		if (arch->registers[i].probe_name)
			offer_raw_value(result, name, _("register"));
	}
}

static void spot_variables_load(struct browser_task *task)
{
	struct spot_variables *result = (struct spot_variables *)task;
	const probe_site_list *sites = &result->spot.sites;
	result->site_count = MIN(sites->count, VARIABLES_MAX_SITES);

	add_event_rows(result);
	if (sites->items[0].tracepoint)
		return;

	site_variable_list at_site[VARIABLES_MAX_SITES] = {0};
	AUTO_VECTOR named_variable_list merged = {0};
	for (size_t i = 0; i < result->site_count && !result->problem; i++) {
		result->problem = site_variables(&sites->items[i], &at_site[i]);
		merge_site(&merged, &at_site[i], i);
	}
	struct walk walk = {.result = result, .sites = sites->items};
	vector_for_each (variable, &merged) {
		walk.variable = variable;
		add_row(&walk, variable->first->name, xstrdup(variable->first->name),
			variable->first->type, 0);
	}
	for (size_t i = 0; i < result->site_count; i++)
		vector_deinit(&at_site[i]);
	if (result->spot.kind == SPOT_INSTRUCTION)
		add_raw_rows(result);
	/* That a program lacks DWARF is no news here. Why BTF does not help is. */
	if (result->spot.kind != SPOT_LINE && !probe_site_is_kernel(sites->items))
		error_destroy(TAKE(result->problem));
}

static void spot_variables_deinit(struct browser_task *task)
{
	struct spot_variables *result = (struct spot_variables *)task;
	vector_for_each (row, &result->rows) {
		free(row->name);
		free(row->type);
		free(row->expression);
		free(row->refusal);
	}
	vector_deinit(&result->rows);
	string_list_deinit(&result->expanded);
	error_destroy(result->problem);
}

struct spot_variables *spot_variables_request(const struct probe_spot *spot,
					      const string_list *expanded)
{
	struct spot_variables *result = xcalloc(1, sizeof(*result));
	result->spot = *spot;
	vector_for_each (expression, expanded)
		vector_push(&result->expanded, xstrdup(*expression));
	browser_submit(spot->holder->browser, &result->task, spot->holder, spot_variables_load,
		       spot_variables_deinit);
	return result;
}
