/* What `probe -L`, `-V`, `-F` and `-D` print. */
#include "cli/probe_show.h"

#include <fnmatch.h>
#include <locale.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/console.h"
#include "elf/demangle.h"
#include "kernel/kernel.h"
#include "objects/source_file.h"
#include "probe/definition.h"
#include "sites/listing.h"
#include "values/fetch.h"

/* A path inside a compilation directory that is itself relative means nothing more with it. */
static const char *shown_path(const struct listing *listing)
{
	const char *dir = listing->compilation_dir, *file = listing->file;
	if (!dir || *dir == '/')
		return file;
	while (string_starts_with(dir, "./"))
		dir += 2;
	size_t length = strlen(dir);
	return length && string_starts_with(file, dir) && file[length] == '/' ? file + length + 1
									      : file;
}

static struct source_file *open_source(const struct listing *listing, struct notes *notes)
{
	struct source_request request = {
		.object = listing->object,
		.path = listing->file,
		.compilation_dir = listing->compilation_dir,
		.md5 = listing->md5,
		.last_line = listing->last_line,
		.may_download = true,
	};
	struct source_file *source = NULL;
	struct error *err = source_file_open(object_store_options(object_store_of(listing->object)),
					     &request, &source);
	if (err)
		notes_add(notes, err);
	else if (source_file_warning(source))
		notes_add(notes, error_create("%s", source_file_warning(source)));
	return err ? NULL : source;
}

/* One note for each reason, with the lines that it holds for. */
static void note_refusals(const struct listing *listing, uint32_t first, uint32_t last,
			  struct notes *notes)
{
	enum { MAX_SHOWN = 12 };
	uint32_t base = listing->function ? listing->first_line : 0;
	struct u64_map noted = {0};
	vector_for_each (line, &listing->lines) {
		if (!line->refusal || line->number < first || line->number > last ||
		    u64_map_insert(&noted, (uintptr_t)line->refusal)->value++)
			continue;
		AUTO_TEXT struct text numbers = {0};
		size_t count = 0;
		vector_for_each (other, &listing->lines) {
			if (other < line || other->number > last || other->refusal != line->refusal)
				continue;
			if (++count <= MAX_SHOWN)
				text_printf(&numbers, "%s%u", count > 1 ? ", " : "",
					    other->number - base);
		}
		if (count > MAX_SHOWN)
			text_append(&numbers, ", ...");
		notes_add(notes, error_create(PLURAL("line %s of %s can take no probe: %s",
						     "lines %s of %s can take no probe: %s", count),
					      text_string(&numbers),
					      listing->function ? listing->function->name
								: shown_path(listing),
					      line->refusal));
	}
	u64_map_deinit(&noted);
}

/* The last line that has code is often not the function's last: go on to its closing brace. */
static uint32_t find_closing_line(const struct source_file *source, const struct listing *listing)
{
	enum { MAX_LINES_WITHOUT_CODE = 100 };
	int depth = 0;
	for (uint32_t number = listing->first_line;
	     number <= listing->last_line + MAX_LINES_WITHOUT_CODE; number++) {
		const char *text = source_file_line(source, number);
		if (!text)
			break;
		bool has_closed = false;
		for (; (text = strpbrk(text, "{}")); text++) {
			depth += *text == '{' ? 1 : -1;
			has_closed = depth <= 0;
		}
		if (has_closed || (depth <= 0 && number >= listing->last_line))
			return MAX(number, listing->last_line);
	}
	return listing->last_line;
}

/* False if the range has none of the listing's lines. */
static bool print_listing(const struct listing *listing, const struct probe_range *range,
			  bool needs_gap, struct notes *notes)
{
	CLEANUP(source_file_close_at_exit) struct source_file *source = open_source(listing, notes);
	uint32_t base = listing->function ? listing->first_line : 0, last = listing->last_line;
	if (source)
		last = listing->function ? find_closing_line(source, listing)
					 : MAX(last, source_file_line_count(source));
	last = (uint32_t)MIN(last, (uint64_t)base + range->last);
	uint32_t first = MAX(listing->first_line, base + range->first);
	if (first > last)
		return false;
	if (needs_gap)
		putchar('\n');
	if (listing->function)
		console_print_result("<%s@%s:%u>", listing->function->name, shown_path(listing),
				     first - base);
	else
		console_print_result("<%s:%u>", shown_path(listing), first);
	for (uint32_t number = first; number <= last; number++) {
		const struct listing_line *line = listing_find_line(listing, number);
		const char *text = source ? source_file_line(source, number) : NULL;
		if (line && line->sites.count)
			printf("%7u  %s\n", number - base, text ? text : "");
		else if (text)
			printf("%9s%s\n", "", text);
	}
	note_refusals(listing, first, last, notes);
	return true;
}

struct error *probe_show_lines(struct probe_scope *scope, const struct probe_range *range,
			       const char *text, struct notes *notes)
{
	AUTO_VECTOR listing_list listings = {0};
	struct error *err = probe_scope_find_listings(scope, range->name, range->file, &listings);
	bool has_printed = false;
	vector_for_each (listing, &listings)
		has_printed |= print_listing(*listing, range, has_printed, notes);
	if (!err && !has_printed) {
		const struct listing *first = listings.items[0];
		err = first->function
			      ? error_create(_("its last line is %u, counted from its declaration"),
					     first->last_line - first->first_line)
			      : error_create(_("the file has no such line"));
	}
	return err ? error_wrap(err, _("cannot list the lines of %s"), text) : NULL;
}

static void print_site(const struct probe_site *site, bool demangles)
{
	AUTO_FREE char *shown =
		demangles && site->symbol.name ? demangle(site->symbol.name, DEMANGLE_FULL) : NULL;
	const char *module = kernel_module_name(site->object);
	AUTO_TEXT struct text line = {0};
	text_printf(&line, "        @<%s%s", module ? module : "", module ? ":" : "");
	if (site->symbol.name)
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

static void print_variables(const struct probe_site *site, const site_variable_list *variables,
			    bool demangles)
{
	/* Piped, this is output for scripts, whose words do not change with the locale. */
	locale_t plain =
		isatty(STDOUT_FILENO) ? (locale_t)0 : newlocale(LC_ALL_MASK, "C", (locale_t)0);
	locale_t usual = uselocale(plain);
	print_site(site, demangles);
	vector_for_each (variable, variables) {
		AUTO_FREE char *type = type_name(variable->type);
		AUTO_FREE char *refusal = fetch_refusal(site, variable, NULL, 0);
		if (refusal)
			console_print_result("%16s%-24s %s  (%s)", "", type, variable->name,
					     refusal);
		else
			console_print_result("%16s%-24s %s", "", type, variable->name);
	}
	if (!variables->count)
		console_print_result("%16s(no variables)", "");
	uselocale(usual);
	if (plain)
		freelocale(plain);
}

static struct error *show_variables(struct probe_scope *scope, const struct probe_point *point,
				    const char *text, bool demangles)
{
	AUTO_VECTOR probe_site_list sites = {0};
	TRY(probe_scope_resolve(scope, point, &sites));
	AUTO_ERROR struct error *failure = NULL;
	bool has_printed = false;
	vector_for_each (site, &sites) {
		AUTO_VECTOR site_variable_list variables = {0};
		AUTO_ERROR struct error *err = site_variables(site, &variables);
		if (err && !failure)
			failure = TAKE(err);
		else if (!err) {
			if (!has_printed)
				console_print_result("Available variables at %s", text);
			has_printed = true;
			print_variables(site, &variables, demangles);
		}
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
	vector_sort(names, compare_names);
}

struct error *probe_show_functions(struct probe_scope *scope, const char *glob, bool demangles)
{
	AUTO_VECTOR function_name_list names = {0};
	/* This fetches the debug file if it can. Without one, the symbols are still listed. */
	struct debug_file *file;
	AUTO_ERROR struct error *no_dwarf =
		probe_scope_debug_file(scope, probe_scope_object(scope, 0), &file);
	if (demangles)
		probe_scope_list_functions(scope, true, &names);
	else
		list_raw_symbols(scope, &names);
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
