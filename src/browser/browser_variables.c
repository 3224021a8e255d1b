/* Lists the variables of a line, with their members, and how many of its sites can read each. */
#include "base/memory.h"
#include "browser/browser_probe.h"

/* One name, as each site knows it. */
struct named_variable {
	const struct site_variable *first;
	const struct site_variable
		*at_site[VARIABLES_MAX_SITES]; /* NULL where it is not in scope */
};

struct walk {
	struct line_variables *result;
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

static void line_variables_load(struct browser_task *task)
{
	struct line_variables *result = (struct line_variables *)task;
	const struct browser_page *page = (const struct browser_page *)task->parent;
	const probe_site_list *sites = &page->lines.items[result->line].listed->sites;
	result->site_count = MIN(sites->count, VARIABLES_MAX_SITES);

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
}

static void line_variables_deinit(struct browser_task *task)
{
	struct line_variables *result = (struct line_variables *)task;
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

struct line_variables *line_variables_request(struct browser_page *page, size_t line,
					      const string_list *expanded)
{
	struct line_variables *result = xcalloc(1, sizeof(*result));
	result->line = line;
	vector_for_each (expression, expanded)
		vector_push(&result->expanded, xstrdup(*expression));
	browser_submit(page->task.browser, &result->task, &page->task, line_variables_load,
		       line_variables_deinit);
	return result;
}
