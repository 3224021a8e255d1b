/* What `probe -V`, `-F` and `-D` print. */
#include "cli/probe_show.h"

#include <fnmatch.h>
#include <locale.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/console.h"
#include "elf/demangle.h"
#include "kernel/kernel.h"
#include "probe/definition.h"
#include "sites/points.h"
#include "tracefs/tracepoint_format.h"
#include "values/event_fields.h"

static void print_site(const struct probe_site *site, bool demangles)
{
	AUTO_FREE char *shown =
		demangles && site->symbol.name ? demangle(site->symbol.name, DEMANGLE_FULL) : NULL;
	const char *module = kernel_module_name(site->object);
	AUTO_TEXT struct text line = {0};
	text_printf(&line, "        @<%s%s", module ? module : "", module ? ":" : "");
	if (site->tracepoint)
		text_printf(&line, "%s>", site->function->name);
	else if (site->symbol.name)
		text_printf(&line, "%s+%ju>", shown ? shown : site->symbol.name,
			    (uintmax_t)(site->reading_address - site->symbol.start));
	else
		text_printf(&line, "0x%jx>", (uintmax_t)site->reading_address);
	if (site->caller)
		text_printf(&line, " inlined in %s", site->caller);
	if (site->caller && site->call_file)
		text_printf(&line, " at %s:%u", path_basename(site->call_file), site->call_line);
	console_print_result("%s", text_string(&line));
}

static void print_variable(const char *type, const char *name, const char *refusal)
{
	if (refusal)
		console_print_result("%16s%-24s %s  (%s)", "", type, name, refusal);
	else
		console_print_result("%16s%-24s %s", "", type, name);
}

static void print_variables(const struct probe_site *site, bool demangles)
{
	/* Piped, this is output for scripts, whose words do not change with the locale. */
	locale_t plain =
		isatty(STDOUT_FILENO) ? (locale_t)0 : newlocale(LC_ALL_MASK, "C", (locale_t)0);
	locale_t usual = uselocale(plain);
	CLEANUP(event_field_list_deinit) event_field_list fields = {0};
	AUTO_VECTOR site_variable_list variables = {0};
	probe_site_event_fields(site, &fields);
	if (!site->tracepoint)
		error_destroy(site_variables(site, &variables));
	print_site(site, demangles);
	vector_for_each (field, &fields)
		print_variable(field->type, field->name, field->refusal);
	vector_for_each (variable, &variables) {
		AUTO_FREE char *type = type_name(variable->type);
		AUTO_FREE char *refusal = fetch_refusal(site, variable, NULL, 0);
		print_variable(type, variable->name, refusal);
	}
	if (!variables.count && !fields.count)
		console_print_result("%16s(no variables)", "");
	uselocale(usual);
	if (plain)
		freelocale(plain);
}

/* Sets `has_printed` if it does. */
static struct error *show_sites(const probe_site_list *sites, const char *text, bool demangles,
				bool *has_printed)
{
	AUTO_ERROR struct error *failure = NULL;
	bool has_heading = false;
	vector_for_each (site, sites) {
		AUTO_VECTOR site_variable_list variables = {0};
		AUTO_ERROR struct error *err =
			site->tracepoint ? NULL : site_variables(site, &variables);
		if (err && !site->marker) {
			failure = failure ?: TAKE(err);
			continue;
		}
		if (!has_heading)
			console_print_result("Available variables at %s", text);
		*has_printed = has_heading = true;
		print_variables(site, demangles);
	}
	return TAKE(failure);
}

static struct error *show_variables(struct probe_scope *scope, const struct probe_point *point,
				    const char *text, bool demangles)
{
	bool has_printed = false;
	scope = probe_scope_for_point(scope, point);
	/* Where an oops happened, there may be no room for a probe. */
	if (probe_point_is_instruction(point)) {
		struct probe_site site;
		TRY(probe_scope_locate(scope, point, &site));
		return show_sites(&(probe_site_list){&site, 1, 0}, text, demangles, &has_printed);
	}
	CLEANUP(point_match_list_deinit) point_match_list matches = {0};
	AUTO_ERROR struct error *failure = NULL;
	TRY(probe_scope_match(scope, point, &matches));
	vector_for_each (match, &matches) {
		AUTO_FREE char *name = probe_point_format(&match->point);
		AUTO_ERROR struct error *err = show_sites(
			&match->sites, string_equal(match->point.name, point->name) ? text : name,
			demangles, &has_printed);
		failure = failure ?: TAKE(err);
	}
	return has_printed ? NULL : TAKE(failure);
}

struct error *probe_show_variables(struct probe_scope *scope, const char *text, bool demangles)
{
	CLEANUP(probe_point_deinit) struct probe_point point = {0};
	TRY(probe_point_parse(text, &point));
	struct error *err =
		point.kind == POINT_RETURN
			? error_advise(
				  error_create(_("no variable is left when a function returns")),
				  _("A probe there can read $retval."))
			: show_variables(scope, &point, text, demangles);
	return err ? error_wrap(err, _("cannot list the variables at %s"), text) : NULL;
}

static int compare_names(const void *left, const void *right)
{
	const struct function_name *a = left, *b = right;
	return strcmp(a->name, b->name);
}

static void list_raw_symbols(struct probe_scope *scope, function_name_list *names)
{
	for (size_t i = 0; i < probe_scope_object_count(scope); i++) {
		struct object *object = probe_scope_object(scope, i);
		AUTO_FREE struct symbol *symbols = NULL;
		size_t count = object_list_symbols_and_aliases(object, &symbols);
		for (size_t j = 0; j < count; j++)
			if (symbols[j].name && !string_ends_with(symbols[j].name, "@plt"))
				vector_push(names,
					    (struct function_name){symbols[j].name, object, false});
	}
}

static struct error *show_tracepoints(const char *glob)
{
	CLEANUP(string_list_deinit) string_list names = {0};
	TRY(tracepoints_list(&names));
	AUTO_VECTOR function_name_list matches = {0};
	vector_for_each (name, &names)
		if (fnmatch(glob, *name, 0) == 0)
			vector_push(&matches, (struct function_name){.name = *name});
	vector_sort(&matches, compare_names);
	vector_for_each (match, &matches)
		console_print_result("%s", match->name);
	return matches.count ? NULL : error_create(_("no tracepoint matches %s"), glob);
}

struct error *probe_show_functions(struct probe_scope *scope, const char *glob, bool demangles)
{
	CLEANUP(probe_point_deinit) struct probe_point point = {0};
	error_destroy(glob ? probe_point_parse(glob, &point) : NULL);
	if (point.name && point.kind == POINT_TRACEPOINT &&
	    kernel_object_is_running(probe_scope_object(scope, 0)))
		return show_tracepoints(glob);

	AUTO_VECTOR function_name_list names = {0};
	/* This fetches the debug file if it can. Without one, the symbols are still listed. */
	struct debug_file *file;
	AUTO_ERROR struct error *no_dwarf =
		probe_scope_debug_file(scope, probe_scope_object(scope, 0), &file);
	if (demangles)
		probe_scope_list_functions(scope, true, &names);
	else
		list_raw_symbols(scope, &names);
	probe_scope_list_markers(scope, &names);
	vector_sort(&names, compare_names);
	const char *last = NULL;
	vector_for_each (each, &names) {
		/* Go's names have stars and brackets of their own. */
		if (string_equal(each->name, last) ||
		    (glob && fnmatch(glob, each->name, 0) != 0 && strcmp(glob, each->name) != 0))
			continue;
		console_print_result("%s", each->name);
		last = each->name;
	}
	if (last)
		return NULL;
	if (!names.count && no_dwarf)
		return error_wrap(TAKE(no_dwarf), _("no function has a name"));
	return error_create(_("no function matches %s"), glob ? glob : "*");
}

struct error *probe_show_definitions(struct probe_scope *scope, const string_list *probes,
				     struct notes *notes)
{
	CLEANUP(probe_definition_list_deinit) probe_definition_list definitions = {0};
	AUTO_ERROR struct error *failure = NULL;
	vector_for_each (text, probes) {
		CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
		TRY(probe_spec_parse(*text, &spec));
		size_t printed = definitions.count;
		struct error *err = probe_define(scope, &spec, NULL, notes, &definitions);
		/* Each probe that fails is told of, and none keeps the others from being printed.
		 */
		if (err && failure)
			notes_add(notes, TAKE(failure));
		if (err)
			failure = error_wrap(err, _("cannot define %s"), *text);
		for (; !err && printed < definitions.count; printed++)
			console_print_result("%s", definitions.items[printed].line);
	}
	return TAKE(failure);
}
