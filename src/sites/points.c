/* Expands globs, finds markers, and turns to the kernel for what a program lacks. */
#include <fnmatch.h>

#include "base/memory.h"
#include "sites/scope_internal.h"
#include "sites/suggestions.h"
#include "tracefs/tracepoint_format.h"

void point_match_list_deinit(point_match_list *matches)
{
	vector_for_each (match, matches) {
		probe_point_deinit(&match->point);
		vector_deinit(&match->sites);
	}
	vector_deinit(matches);
}

static const marker_list *member_markers(struct scope_member *member)
{
	if (!member->has_markers)
		markers_read(member->object, &member->markers);
	member->has_markers = true;
	return &member->markers;
}

void probe_scope_list_markers(struct probe_scope *scope, function_name_list *names)
{
	vector_for_each (member, &scope->members) {
		const marker_list *markers = member_markers(*member);
		vector_for_each (marker, markers)
			if (marker == markers->items ||
			    !string_equal(marker->name, marker[-1].name))
				vector_push(names,
					    (struct function_name){.name = marker->name,
								   .object = (*member)->object});
	}
}

static struct error *explain_missing_marker(struct probe_scope *scope, const char *typed)
{
	AUTO_VECTOR function_name_list names = {0};
	probe_scope_list_markers(scope, &names);
	if (scope->is_whole_kernel || !scope->members.count)
		return error_advise(error_create(_("markers are in programs, not in the kernel")),
				    _("Name the program with -x, or a process with -p."));
	const char *place = object_identity(scope->members.items[0]->object)->name;
	if (!names.count)
		return error_advise(
			error_create(_("%s has no markers"), place),
			_("If a library has them, name it with -x, or the process with -p."));
	struct suggestions suggestions = {.typed = typed};
	vector_for_each (name, &names)
		suggestions_offer(&suggestions, name->name, NULL);
	struct error *err = error_create(_("no such marker in %s"), place);
	return error_advise(suggestions_advise(&suggestions, err), _("-F 'sdt_*' lists them."));
}

struct error *scope_resolve_marker(struct probe_scope *scope, const char *name,
				   probe_site_list *sites)
{
	size_t before = sites->count;
	vector_for_each (member, &scope->members) {
		const marker_list *markers = member_markers(*member);
		vector_for_each (marker, markers) {
			if (!string_equal(marker->name, name))
				continue;
			struct instruction code;
			struct disassembler *disassembler = member_disassembler(*member);
			/* gold leaves the notes of dropped code, which then point anywhere. */
			if (disassembler &&
			    (!disassembler_read_one(disassembler, marker->address, &code) ||
			     code.kind != INSTRUCTION_NOP))
				continue;
			struct probe_site site = member_site_at(*member, marker->address);
			site.marker = marker;
			site.is_entry = false;
			vector_push(sites, site);
		}
	}
	return sites->count > before ? NULL : explain_missing_marker(scope, name);
}

static struct probe_scope *kernel_scope(struct probe_scope *scope)
{
	struct probe_scope_options options = {.fetch_debug_file = scope->fetch_debug_file,
					      .context = scope->fetch_context};
	if (scope->is_whole_kernel)
		return scope;
	if (!scope->kernel && scope->members.count)
		error_destroy(probe_scope_open(object_store_of(probe_scope_object(scope, 0)),
					       &options, scope->notes, &scope->kernel));
	return scope->kernel;
}

struct error *scope_resolve_tracepoint(struct probe_scope *scope, const char *name,
				       probe_site_list *sites)
{
	struct tracepoint_format *format;
	TRY(tracepoint_format_load(name, &format));
	vector_push(&scope->tracepoints, format);
	struct probe_scope *kernel = kernel_scope(scope);
	if (!kernel)
		return error_create(_("there is no code to look in"));
	struct scope_function *stand_in = member_add_function(
		kernel->members.items[0], string_pool_intern(&kernel->names, name));
	vector_push(sites, (struct probe_site){.object = stand_in->function.object,
					       .address = format->id,
					       .function = &stand_in->function,
					       .tracepoint = format});
	return NULL;
}

/* A function's symbol, a marker or a tracepoint. */
struct candidate {
	const char *name;
	struct scope_member *member;
	struct symbol symbol;
};

typedef VECTOR(struct candidate) candidate_list;

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return strcmp(a->name, b->name);
}

/* Of a function's names, only the first that matches counts: its probe is to fire once. */
static void find_symbols(struct scope_member *member, const char *glob, candidate_list *found)
{
	const struct symbol *symbols, *last = NULL;
	size_t count = member_symbols(member, &symbols);
	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		const char *name = member_listed_name(member, symbol);
		if (!name || symbol->is_label || (last && last->start == symbol->start) ||
		    fnmatch(glob, name, 0) != 0)
			continue;
		vector_push(found, (struct candidate){name, member, *symbol});
		last = symbol;
	}
}

static struct error *list_tracepoints(struct probe_scope *scope, function_name_list *names)
{
	CLEANUP(string_list_deinit) string_list all = {0};
	TRY(tracepoints_list(&all));
	vector_for_each (name, &all)
		vector_push(names, (struct function_name){
					   .name = string_pool_intern(&scope->names, *name)});
	return NULL;
}

static struct error *find_candidates(struct probe_scope *scope, const struct probe_point *glob,
				     candidate_list *found)
{
	AUTO_VECTOR function_name_list events = {0};
	if (glob->kind == POINT_MARKER)
		probe_scope_list_markers(scope, &events);
	else if (glob->kind == POINT_TRACEPOINT)
		TRY(list_tracepoints(scope, &events));
	else
		vector_for_each (member, &scope->members)
			find_symbols(*member, glob->name, found);
	vector_for_each (event, &events)
		if (fnmatch(glob->name, event->name, 0) == 0)
			vector_push(found, (struct candidate){.name = event->name});
	vector_sort(found, compare_candidates);
	return NULL;
}

static bool has_function(struct probe_scope *scope, const char *name)
{
	AUTO_VECTOR probe_function_list functions = {0};
	scope_search_functions(scope, name, NULL, &functions);
	return functions.count;
}

/* A function that is spelled just so wins: "main.(*conn).serve", "operator[]". */
static bool is_glob(struct probe_scope *scope, const struct probe_point *point)
{
	if (!name_has_wildcards(point->name) || point->kind == POINT_LINE ||
	    point->kind == POINT_OFFSET)
		return false;
	return point->kind >= POINT_TRACEPOINT || scope->is_whole_kernel ||
	       !has_function(scope, point->name);
}

static struct error *match_candidate(struct probe_scope *scope, const struct candidate *candidate,
				     struct point_match *match)
{
	if (!candidate->member)
		return match->sites.count
			       ? NULL
			       : probe_scope_resolve(scope, &match->point, &match->sites);
	struct scope_function *function =
		member_function_of_symbol(candidate->member, &candidate->symbol);
	if (match->point.file && !function_is_in_file(&function->function, match->point.file))
		return NULL;
	return function_resolve_entries(function, match->point.kind, &match->sites);
}

static void add_match(point_match_list *matches, const struct probe_point *point, const char *name)
{
	struct point_match match = {.point = *point};
	match.point.name = xstrdup(name);
	match.point.file = xstrdup_or_null(point->file);
	vector_push(matches, match);
}

static struct error *match_glob(struct probe_scope *scope, const struct probe_point *glob,
				point_match_list *matches)
{
	AUTO_VECTOR candidate_list found = {0};
	TRY(find_candidates(scope, glob, &found));
	if (found.count > GLOB_MAX_MATCHES && !glob->file)
		return error_advise(error_create(_("it has %zu matches, and a glob can have %d"),
						 found.count, GLOB_MAX_MATCHES),
				    _("-F takes the same glob, and lists them."));
	AUTO_ERROR struct error *first_failure = NULL;
	size_t failures = 0;
	vector_for_each (candidate, &found) {
		if (!matches->count ||
		    !string_equal(vector_last(matches).point.name, candidate->name))
			add_match(matches, glob, candidate->name);
		AUTO_ERROR struct error *err =
			match_candidate(scope, candidate, &vector_last(matches));
		if (err && !failures++)
			first_failure = error_wrap(TAKE(err), "%s", candidate->name);
		if (!vector_last(matches).sites.count)
			probe_point_deinit(&matches->items[--matches->count].point);
	}
	if (!matches->count && glob->kind == POINT_MARKER)
		return explain_missing_marker(scope, glob->name);
	if (!matches->count)
		return failures ? TAKE(first_failure) : error_create(_("nothing matches it"));
	if (failures)
		notes_add(scope->notes,
			  error_wrap(TAKE(first_failure),
				     PLURAL("left out %zu match of %s",
					    "left out %zu matches of %s, such as", failures),
				     failures, glob->name));
	return NULL;
}

struct error *probe_scope_match(struct probe_scope *scope, const struct probe_point *point,
				point_match_list *matches)
{
	if (is_glob(scope, point))
		return match_glob(scope, point, matches);
	add_match(matches, point, point->name);
	return probe_scope_resolve(scope, point, &vector_last(matches).sites);
}

static bool has_name(struct probe_scope *scope, const struct probe_point *point)
{
	AUTO_VECTOR candidate_list found = {0};
	AUTO_VECTOR listing_list files = {0};
	struct typed_address typed;
	if (name_read_address(point->name, &typed)) {
		struct scope_address address;
		AUTO_ERROR struct error *err = scope_find_address(scope, &typed, &address);
		return !err;
	}
	if (is_glob(scope, point))
		error_destroy(find_candidates(scope, point, &found));
	else if (has_function(scope, point->name))
		return true;
	else if (point->kind == POINT_LINE)
		scope_search_files(scope, point->name, &files);
	return found.count || files.count;
}

struct probe_scope *probe_scope_for_point(struct probe_scope *scope,
					  const struct probe_point *point)
{
	if (!scope->may_try_kernel || point->kind >= POINT_TRACEPOINT || has_name(scope, point))
		return scope;
	struct probe_scope *kernel = kernel_scope(scope);
	return kernel && has_name(kernel, point) ? kernel : scope;
}
