/* Writes out a plan as definitions that the kernel can print by itself. */
#include "probe/definition.h"

#include "base/memory.h"
#include "probe/kernel_syntax.h"
#include "probe/plan_text.h"
#include "tracefs/probe_group.h"

struct definer {
	const struct probe_spec *spec;
	const struct probe_plan *plan;
	const probe_event_list *existing;
	probe_definition_list *definitions;
	size_t first;		/* of this spec's, among the definitions */
	string_list signatures; /* for each of this spec's: the names and types of its fields */
};

static void definer_deinit(struct definer *definer)
{
	string_list_deinit(&definer->signatures);
}

void probe_definition_list_deinit(probe_definition_list *definitions)
{
	vector_for_each (definition, definitions) {
		free(definition->group);
		free(definition->event);
		free(definition->line);
	}
	vector_deinit(definitions);
}

/* As perf names them: "probe" for the kernel, "probe_libc" for libc.so.6. */
static char *default_group(struct object *object)
{
	if (probe_kind_of_object(object) == PROBE_KERNEL)
		return xstrdup("probe");
	const char *name = object_identity(object)->name;
	AUTO_FREE char *stem = xasprintf("probe_%.*s", (int)strcspn(name, "."), name);
	return kernel_syntax_name(stem, PROBE_NAME_MAX_BYTES);
}

static bool is_taken(const struct definer *definer, const char *group, const char *event)
{
	vector_for_each (definition, definer->definitions)
		if (string_equal(definition->group, group) &&
		    string_equal(definition->event, event))
			return true;
	return definer->existing && probe_event_list_has(definer->existing, group, event);
}

static char *choose_event(const struct definer *definer, const char *group, const char *signature)
{
	for (size_t i = 0; i < definer->signatures.count; i++) {
		const struct probe_definition *earlier =
			&definer->definitions->items[definer->first + i];
		if (string_equal(definer->signatures.items[i], signature) &&
		    string_equal(earlier->group, group))
			return xstrdup(earlier->event);
	}
	char *event = xstrdup(definer->plan->event);
	for (unsigned number = 1; is_taken(definer, group, event); number++) {
		free(event);
		event = xasprintf("%s_%u", definer->plan->event, number);
	}
	return event;
}

static struct error *format_fields(const struct planned_site *site, struct text *fields,
				   struct text *signature)
{
	CLEANUP(string_list_deinit) string_list names = {0};
	vector_for_each (fetch, &site->fetches) {
		struct error *err = fetch_check_lasting(fetch);
		if (err)
			return error_wrap(err, _("cannot read %s"), fetch->name);
		const char *name = kernel_syntax_field_name(fetch->name, &names);
		text_printf(fields, " %s=%s:%s", name, fetch->expression, fetch->type);
		text_printf(signature, " %s:%s", name, fetch->type);
	}
	return NULL;
}

static struct error *format_place(const struct planned_site *site, char **place)
{
	if (probe_kind_of_object(site->object) == PROBE_KERNEL)
		return planned_site_place(site, NULL, place);
	AUTO_CLOSE int fd = -1;
	TRY(object_open_file(site->object, &fd));
	AUTO_FREE char *path = kernel_syntax_path_of_fd(fd);
	if (!path)
		return error_advise(
			error_create(_("%s has no path that a definition can hold: it has a "
				       "space or # in it, was deleted, or is in a container"),
				     object_identity(site->object)->name),
			_("Use --trace, which needs no path."));
	return planned_site_place(site, path, place);
}

static struct error *define_site(struct definer *definer, const struct planned_site *site)
{
	AUTO_TEXT struct text fields = {0}, signature = {0};
	AUTO_FREE char *place = NULL;
	TRY(format_fields(site, &fields, &signature));
	TRY(format_place(site, &place));

	const struct probe_spec *spec = definer->spec;
	const char *given = spec->group ? spec->group : definer->plan->group;
	AUTO_FREE char *group = given ? xstrdup(given) : default_group(site->object);
	if (spec->event && !definer->signatures.count && is_taken(definer, group, spec->event))
		return error_advise(
			error_create(_("probe %s:%s exists already"), group, spec->event),
			_("Choose another name, or remove it with: tui-top probe --del %s:%s"),
			group, spec->event);
	struct probe_definition definition = {.kind = definer->plan->kind, .object = site->object};
	definition.event = choose_event(definer, group, text_string(&signature));
	definition.line = xasprintf("%c:%s/%s %s%s", site->after_return ? 'r' : 'p', group,
				    definition.event, place, text_string(&fields));
	definition.group = TAKE(group);
	vector_push(definer->definitions, definition);
	vector_push(&definer->signatures, text_take(&signature));
	return NULL;
}

struct error *probe_define(struct probe_scope *scope, const struct probe_spec *spec,
			   const probe_event_list *existing, struct notes *notes,
			   probe_definition_list *definitions)
{
	if (spec->group && probe_group_is_temporary(spec->group))
		return error_usage(_("groups named like %s are kept for temporary probes"),
				   spec->group);
	CLEANUP(probe_plan_list_deinit) probe_plan_list plans = {0};
	TRY(probe_plans_create_lasting(scope, spec, notes, &plans));
	vector_for_each (plan, &plans) {
		CLEANUP(definer_deinit)
		struct definer definer = {
			.spec = spec,
			.plan = *plan,
			.existing = existing,
			.definitions = definitions,
			.first = definitions->count,
		};
		vector_for_each (site, &(*plan)->sites)
			TRY(define_site(&definer, site));
	}
	const struct probe_plan *plan = plans.items[0];
	if (plan->kind == PROBE_USER && spec->point.kind == POINT_RETURN)
		notes_add(
			notes,
			error_advise(
				error_create(
					_("warning: %s is a uretprobe, which aborts a C++ program "
					  "that throws through it, and breaks stacks while it is set"),
					plan->label),
				_("--trace puts ordinary probes on the return instructions instead.")));
	return NULL;
}
