/* Tells a condition's values from its constants, and has the plan record the values. */
#include "base/memory.h"
#include "probe/planner.h"
#include "syntax/names.h"

/* The first site's fetch of a value; NULL for a duration. */
static const struct fetch *first_fetch(const struct probe_plan *plan, size_t value)
{
	vector_for_each (site, &plan->sites) {
		const struct fetch *fetch =
			planned_site_fetch(site, plan->value_names.items[value]);
		if (fetch)
			return fetch;
	}
	return NULL;
}

static void bind_to_value(const struct probe_plan *plan, struct term *term, size_t value)
{
	const struct fetch *fetch = first_fetch(plan, value);
	term->value = value;
	term->is_string = fetch && fetch->format == VALUE_STRING;
	term->value_bits = fetch ? fetch->value_bits : 64;
}

static void forget_last_value(struct probe_plan *plan)
{
	AUTO_FREE char *name = plan->value_names.items[--plan->value_names.count];
	vector_for_each (site, &plan->sites)
		if (site->fetches.count && string_equal(vector_last(&site->fetches).name, name))
			fetch_deinit(&site->fetches.items[--site->fetches.count]);
}

static bool is_recorded_alike(const struct probe_plan *plan, size_t first, size_t second)
{
	vector_for_each (site, &plan->sites) {
		const struct fetch *a = planned_site_fetch(site, plan->value_names.items[first]);
		const struct fetch *b = planned_site_fetch(site, plan->value_names.items[second]);
		if ((a || b) && !(a && b && a->format == b->format && fetch_equal(a, b)))
			return false;
	}
	return first_fetch(plan, first) != NULL;
}

/* A value that is recorded already costs the target nothing more. */
static struct error *record_value(struct planner *planner, struct term *term, const char *type)
{
	struct probe_plan *plan = planner->plan;
	CLEANUP(probe_argument_deinit) struct probe_argument argument = {0};
	TRY(probe_argument_parse(term->text, &argument));
	size_t value = plan->value_names.count;
	free(argument.name);
	argument.name = xasprintf("if#%zu", value);
	if (!argument.type)
		argument.type = xstrdup_or_null(type);
	TRY(planner_read(planner, &argument));
	size_t earlier = 0;
	while (earlier < value && !is_recorded_alike(plan, earlier, value))
		earlier++;
	if (earlier < value)
		forget_last_value(plan);
	bind_to_value(plan, term, earlier);
	return NULL;
}

static struct error *bind_value(struct planner *planner, struct term *term)
{
	const struct term *other = term_counterpart(term);
	bool wants_string = other && (term_is_string(other) || term->parent->kind == TERM_MATCH);
	if (wants_string) {
		/* Go's strings and a tracepoint's take no type; a pointer needs it. */
		AUTO_ERROR struct error *no_pointer = record_value(planner, term, "string");
		if (!no_pointer)
			return NULL;
	}
	TRY(record_value(planner, term, NULL));
	const struct fetch *fetch = first_fetch(planner->plan, term->value);
	if (fetch && !term->is_string && !fetch_is_number(fetch))
		return error_advise(error_usage(_("%s is more than one number"), term->text),
				    _("Name one of its members or elements."));
	return NULL;
}

static bool make_constant(struct term *term, uint64_t bits)
{
	term->kind = TERM_INTEGER;
	term->integer = (struct integer){bits, (int64_t)bits < 0};
	return true;
}

/* Quick ones: a name of C's own, an error number, or an enumerator of a value already bound. */
static bool bind_known_constant(const struct probe_plan *plan, struct term *term)
{
	uint64_t bits = string_equal(term->text, "true") ? 1 : (uint64_t)errno_by_name(term->text);
	if (bits || string_equal(term->text, "false") || string_equal(term->text, "NULL"))
		return make_constant(term, bits);
	vector_for_each (site, &plan->sites)
		vector_for_each (fetch, &site->fetches)
			if (value_meaning_find(&fetch->meaning, term->text, &bits))
				return make_constant(term, bits);
	return false;
}

static bool bind_enumerator(const struct planner *planner, struct term *term)
{
	uint64_t bits;
	return site_find_enumerator(&planner->origins.items[0].site, term->text, &bits) &&
	       make_constant(term, bits);
}

static void advise_enumerators(const struct probe_plan *plan, const struct term *term,
			       struct error *err)
{
	enum { MAX_SHOWN = 16 };
	const struct term *other = term->parent ? term->parent->left : term;
	const struct fetch *fetch =
		other != term && other->kind == TERM_VALUE ? first_fetch(plan, other->value) : NULL;
	AUTO_TEXT struct text names = {0};
	for (size_t i = 0; fetch && i < MIN(fetch->meaning.enumerators.count, MAX_SHOWN + 1); i++)
		text_printf(&names, "%s%s", i ? ", " : "",
			    i < MAX_SHOWN ? fetch->meaning.enumerators.items[i].name : "...");
	if (names.count)
		error_advise(err, _("The enumerators of %s: %s."), other->text,
			     text_string(&names));
}

static struct error *bind_term(struct planner *planner, struct term *term)
{
	bool is_name = is_identifier(term->text) || strstr(term->text, "::");
	if (is_name && bind_known_constant(planner->plan, term))
		return NULL;
	AUTO_ERROR struct error *err = bind_value(planner, term);
	if (!err || (is_name && err->kind != ERROR_USAGE && bind_enumerator(planner, term)))
		return NULL;
	if (err->kind == ERROR_NO_SUCH_NAME)
		advise_enumerators(planner->plan, term, err);
	return condition_blame(planner->plan->condition, term->place, TAKE(err));
}

struct error *planner_bind_condition(struct planner *planner)
{
	struct condition *condition = planner->plan->condition;
	vector_for_each (term, &condition->terms)
		if ((*term)->kind == TERM_VALUE)
			TRY(bind_term(planner, *term));
	return condition_check_types(condition);
}
