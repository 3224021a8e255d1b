/* Adds, deletes and lists the probes that stay after tui-top ends. */
#include "cli/probe_manage.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "cli/console.h"
#include "kernel/kernel.h"
#include "probe/definition.h"
#include "probe/event_origin.h"
#include "probe/kernel_syntax.h"
#include "tracefs/probe_group.h"

static bool traces_a_tracepoint(const struct probe_options *probe)
{
	vector_for_each (text, &probe->traces) {
		CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
		AUTO_ERROR struct error *err = probe_spec_parse(*text, &spec);
		if (!err && spec.point.kind == POINT_TRACEPOINT)
			return true;
	}
	return false;
}

struct error *probe_check_access(const struct options *options)
{
	const struct probe_options *probe = &options->probe;
	if (probe->dry_run || (!probe->additions.count && !probe_options_trace(probe)))
		return NULL;
	const struct engine_options *engine = &options->engine;
	bool in_kernel = !probe->program && (probe->module || engine->search.vmlinux ||
					     (!engine->target.pids.count && !engine->command));
	struct error *err = traces_a_tracepoint(probe)
				    ? probe_events_check_any()
				    : probe_events_check(in_kernel ? PROBE_KERNEL : PROBE_USER);
	if (!err) {
		probe_groups_sweep();
		return NULL;
	}
	error_wrap(err, _("cannot set probes"));
	return error_advise(err, _("-L, -V, -F and -D work without this."));
}

static bool is_same_event(const struct probe_definition *a, const struct probe_definition *b)
{
	return string_equal(a->group, b->group) && string_equal(a->event, b->event);
}

static bool is_first_site(const probe_definition_list *definitions,
			  const struct probe_definition *site)
{
	const struct probe_definition *first = definitions->items;
	while (!is_same_event(first, site))
		first++;
	return first == site;
}

static struct error *add_event(const probe_definition_list *definitions,
			       const struct probe_definition *event)
{
	size_t wanted = 0, set = 0;
	AUTO_ERROR struct error *refusal = NULL;
	vector_for_each (site, definitions) {
		if (!is_same_event(site, event))
			continue;
		AUTO_ERROR struct error *err = probe_events_add(site->kind, site->line);
		wanted++;
		set += !err;
		if (!refusal)
			refusal = TAKE(err);
	}
	if (!set)
		return error_wrap(TAKE(refusal), _("cannot add %s:%s"), event->group, event->event);
	console_print_result("%s:%s", event->group, event->event);
	if (refusal)
		console_print_error(error_wrap(refusal,
					       _("only %zu of the %zu sites of %s are set"), set,
					       wanted, event->event));
	AUTO_ERROR struct error *added =
		error_create(PLURAL("added %s:%s at %zu site", "added %s:%s at %zu sites", set),
			     event->group, event->event, set);
	error_advise(added, _("Sample it with: tui-top -e %s:%s"), event->group, event->event);
	error_advise(added, _("Remove it with: tui-top probe --del %s:%s"), event->group,
		     event->event);
	console_print_note(added);
	return NULL;
}

struct error *probe_add(const struct options *options, struct probe_scope *scope,
			struct notes *notes)
{
	CLEANUP(probe_event_list_deinit) probe_event_list existing = {0};
	AUTO_ERROR struct error *failure = probe_events_list(&existing);
	if (failure && !options->probe.dry_run)
		return TAKE(failure);

	/* All are worked out first, so that a mistake in one leaves nothing behind. */
	CLEANUP(probe_definition_list_deinit) probe_definition_list definitions = {0};
	vector_for_each (text, &options->probe.additions) {
		CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
		TRY(probe_spec_parse(*text, &spec));
		struct error *err = probe_define(scope, &spec, &existing, notes, &definitions);
		if (err)
			return error_wrap(err, _("cannot add %s"), *text);
	}
	if (options->probe.dry_run) {
		vector_for_each (definition, &definitions)
			console_print_result("%s", definition->line);
		return NULL;
	}
	vector_for_each (definition, &definitions)
		if (definition == definitions.items || definition->object != definition[-1].object)
			TRY(probe_check_object(definition->object, true));

	struct error *first_failure = NULL;
	vector_for_each (definition, &definitions) {
		if (options->verbose)
			console_print_note(&(struct error){.message = definition->line});
		AUTO_ERROR struct error *err = is_first_site(&definitions, definition)
						       ? add_event(&definitions, definition)
						       : NULL;
		if (err && first_failure)
			console_print_error(err);
		else if (err)
			first_failure = TAKE(err);
	}
	return first_failure;
}

/* [GROUP:]EVENT, where / may stand for the colon as it does in tracefs. */
static bool event_matches(const struct probe_event *event, const char *glob)
{
	size_t group_length = strcspn(glob, ":/");
	if (!glob[group_length])
		return fnmatch(glob, event->name, 0) == 0;
	AUTO_FREE char *group = xstrndup(glob, group_length);
	return fnmatch(group, event->group, 0) == 0 &&
	       fnmatch(glob + group_length + 1, event->name, 0) == 0;
}

static struct error *delete_matching(const char *glob, bool dry_run)
{
	CLEANUP(probe_event_list_deinit) probe_event_list events = {0};
	TRY(probe_events_list(&events));
	AUTO_ERROR struct error *failure = NULL;
	bool any_matched = false;
	for (size_t i = 0; i < events.count; i++) {
		const struct probe_event *event = &events.items[i];
		const probe_event_list earlier = {.items = events.items, .count = i};
		if (!event_matches(event, glob) || probe_group_is_live(event->group) ||
		    probe_event_list_has(&earlier, event->group, event->name))
			continue;
		any_matched = true;
		AUTO_ERROR struct error *err =
			dry_run ? NULL
				: probe_events_remove(event->kind, event->group, event->name);
		if (!err)
			console_print_result(dry_run ? "-:%s/%s" : "%s:%s", event->group,
					     event->name);
		else if (failure)
			console_print_error(err);
		else
			failure = TAKE(err);
	}
	if (!any_matched)
		return error_advise(
			error_create(_("no probe that can be deleted matches %s"), glob),
			_("See them with: tui-top probe --list"));
	return TAKE(failure);
}

struct error *probe_delete(const struct options *options)
{
	vector_for_each (glob, &options->probe.deletions)
		TRY(delete_matching(*glob, options->probe.dry_run));
	if (!options->probe.dry_run)
		probe_groups_sweep();
	return NULL;
}

/* " with a b", from "a=%di:s32 b=%si:u64". */
static void append_field_names(struct text *text, const char *arguments)
{
	CLEANUP(string_list_deinit) string_list fields = {0};
	string_list_split(&fields, arguments, " ");
	vector_for_each (field, &fields)
		text_printf(text, "%s %.*s", field == fields.items ? " with" : "",
			    (int)strcspn(*field, "="), *field);
}

static bool is_module_unloaded(const struct probe_event *event, const string_list *loaded)
{
	vector_for_each (name, loaded)
		if (string_equal(*name, event->module))
			return false;
	return event->module != NULL;
}

struct error *probe_list(struct object_store *store, const char *glob)
{
	probe_groups_sweep();
	CLEANUP(probe_event_list_deinit) probe_event_list events = {0};
	CLEANUP(string_list_deinit) string_list origins = {0}, loaded = {0};
	TRY(probe_events_list(&events));
	probe_events_describe(store, &events, &origins);
	kernel_list_loaded_modules(&loaded);
	for (size_t i = 0; i < events.count; i++) {
		const struct probe_event *event = &events.items[i];
		if (glob && !event_matches(event, glob))
			continue;
		AUTO_TEXT struct text fields = {0};
		append_field_names(&fields, event->arguments);
		console_print_result("%s:%s (on %s%s)%s%s", event->group, event->name,
				     origins.items[i], text_string(&fields),
				     is_module_unloaded(event, &loaded) ? " [module not loaded]"
									: "",
				     probe_group_is_temporary(event->group) ? " [temporary]" : "");
	}
	return NULL;
}
