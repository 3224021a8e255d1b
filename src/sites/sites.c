/* Resolves a point to its sites, or says why it has none. */
#include "base/memory.h"
#include "sites/merged.h"
#include "sites/placement.h"

/* Sites of several functions or files. One failure stands for all if none has a site. */
struct resolution {
	probe_site_list sites;
	struct error *failure;
};

static void resolution_deinit(struct resolution *resolution)
{
	vector_deinit(&resolution->sites);
	if (resolution->failure)
		error_destroy(resolution->failure);
}

static void keep_failure(struct resolution *resolution, struct error *err)
{
	if (!resolution->failure)
		resolution->failure = err;
	else if (err)
		error_destroy(err);
}

static int compare_places(const void *left, const void *right)
{
	const struct probe_site *a = left, *b = right;
	if (a->object != b->object)
		return COMPARE(object_identity(a->object)->number,
			       object_identity(b->object)->number);
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return COMPARE(a->body ? a->body->depth : 0, b->body ? b->body->depth : 0);
}

static int compare_sites(const void *left, const void *right)
{
	const struct probe_site *a = left, *b = right;
	return !a->caller != !b->caller ? COMPARE(!b->caller, !a->caller) : compare_places(a, b);
}

void probe_sites_sort(probe_site_list *sites)
{
	vector_sort(sites, compare_places);
	size_t kept = 0;
	vector_for_each (site, sites) {
		const struct probe_site *last = kept ? &sites->items[kept - 1] : NULL;
		if (!last || last->object != site->object || last->address != site->address)
			sites->items[kept++] = *site;
	}
	sites->count = kept;
	vector_sort(sites, compare_sites);
}

static struct error *explain_no_code(const struct listing *listing, uint32_t number)
{
	const struct probe_function *function = listing->function;
	uint32_t base = function ? function->declared_line : 0, before = 0, after = 0;
	vector_for_each (line, &listing->lines) {
		if (line->sites.count && line->number < number)
			before = line->number;
		else if (line->sites.count && !after)
			after = line->number;
	}
	struct error *err =
		function && number > listing->last_line
			? error_create(_("line %u has no code: %s ends at line %u"), number - base,
				       function->name, listing->last_line - base)
			: error_create(_("line %u has no code"), number - base);
	if (before && after)
		error_advise(err, _("The nearest lines that can take a probe are %u and %u."),
			     before - base, after - base);
	else if (before || after)
		error_advise(err, _("The nearest line that can take a probe is %u."),
			     before + after - base);
	if (function && number > listing->last_line && number - base >= base &&
	    number - base <= listing->last_line)
		error_advise(
			err,
			_("After a function's name, lines count from its declaration. For line %u of the file, write %s:%u."),
			number - base, path_basename(function->file), number - base);
	return err;
}

static struct error *take_line(struct probe_scope *scope, const struct listing *listing,
			       uint32_t number, probe_site_list *sites)
{
	const struct listing_line *line = listing_find_line(listing, number);
	if (!line)
		return explain_no_code(listing, number);
	if (!line->sites.count)
		return error_create("%s", line->refusal);
	if (line->left_out_count)
		notes_add(scope->notes,
			  error_create(PLURAL("left out %u copy of %s:%u: %s",
					      "left out %u copies of %s:%u; of the first, %s",
					      line->left_out_count),
				       line->left_out_count, path_basename(listing->file), number,
				       line->left_out_reason));
	vector_for_each (site, &line->sites)
		vector_push(sites, *site);
	return NULL;
}

static struct error *resolve_line(struct probe_scope *scope, const struct probe_function *function,
				  uint32_t relative, probe_site_list *sites)
{
	const struct listing *listing;
	TRY(probe_function_listing(scope, function, &listing));
	return take_line(scope, listing, function->declared_line + relative, sites);
}

static struct error *add_symbol_site(struct scope_function *function, const struct symbol *symbol,
				     const struct probe_point *point, probe_site_list *sites)
{
	uint64_t offset = point->kind == POINT_OFFSET ? point->offset : symbol->local_entry_offset;
	TRY(member_check_size(function->member, symbol, point->size));
	if (point->kind == POINT_OFFSET && offset)
		TRY(member_check_offset(function->member, symbol, offset));
	uint64_t address = symbol->start + offset;
	const char *refusal = member_refusal(function->member, address);
	/* In user code a return probe goes on the return instructions, not on this one. */
	if (refusal && (point->kind != POINT_RETURN || member_is_kernel(function->member)))
		return error_create("%s", refusal);
	vector_push(sites, function_site_at(function, address));
	return NULL;
}

/* An oops names the very symbol, so "work" is then not "work.isra.0" too. */
bool function_counts_offsets_from(const struct scope_function *function,
				  const struct symbol *symbol, const struct probe_point *point)
{
	if (function->is_one_symbol || !function->function.source || !symbol->name)
		return true;
	return point->size ? !symbol->name[name_length_without_suffix(symbol->name)]
			   : !name_is_piece(symbol->name);
}

static struct error *resolve_symbols(struct scope_function *function,
				     const struct probe_point *point, probe_site_list *sites)
{
	CLEANUP(resolution_deinit) struct resolution resolution = {0};
	size_t before = sites->count;
	vector_for_each (symbol, &function->function.symbols)
		if (function_counts_offsets_from(function, symbol, point))
			keep_failure(&resolution, add_symbol_site(function, symbol, point, sites));
	if (sites->count == before && resolution.failure)
		return TAKE(resolution.failure);
	if (sites->count == before)
		return error_advise(
			error_create(
				point->kind == POINT_RETURN
					? _("%s exists only inlined, so it has no return of its own")
					: _("%s exists only inlined, so it has no offsets"),
				function->function.name),
			_("Probe one of its lines instead."));
	struct notes *notes = function->member->scope->notes;
	if (resolution.failure && !point->size)
		notes_add(notes, error_wrap(TAKE(resolution.failure), _("left out a copy of %s"),
					    function->function.name));
	if (point->kind != POINT_RETURN || !function->function.source)
		return NULL;
	vector_for_each (copy, &function->function.source->copies) {
		if ((*copy)->caller && body_declaration((*copy)->routine->tree->bodies.items[0]) !=
					       body_declaration(*copy)) {
			notes_add(
				notes,
				error_create(
					_("%s is also inlined, and returns from those copies are not seen"),
					function->function.name));
			break;
		}
	}
	return NULL;
}

/* For a function that the DWARF describes, but gives no lines. */
static struct error *resolve_bare_entries(struct scope_function *function, probe_site_list *sites)
{
	CLEANUP(placer_deinit) struct placer placer = {.function = function};
	const char *refusal = NULL;
	size_t before = sites->count;
	vector_for_each (copy, &function->function.source->copies) {
		placer_select_copy(&placer, *copy);
		const char *reason = placer_place_entry(&placer, sites);
		refusal = reason ? reason : refusal;
	}
	if (sites->count > before)
		return NULL;
	return error_create(
		"%s", refusal ? refusal
			      : _("no copy of the function has an entry that can take a probe"));
}

static void warn_if_indirect(struct probe_scope *scope, const struct probe_function *function)
{
	vector_for_each (symbol, &function->symbols) {
		if (!symbol->is_indirect)
			continue;
		struct error *note = error_create(
			_("%s is a GNU indirect function: this probe sees the choice of an implementation, not its calls"),
			symbol->name);
		notes_add(
			scope->notes,
			error_advise(
				note,
				_("Probe the implementation that a profile shows, or list them with -F '*%s*'."),
				symbol->name));
		return;
	}
}

static struct error *resolve_function(struct probe_scope *scope,
				      const struct probe_function *function,
				      const struct probe_point *point, probe_site_list *sites)
{
	struct scope_function *own = scope_function_of(function);
	if (point->kind == POINT_CALL)
		return resolve_function(scope, function,
					&(struct probe_point){.kind = POINT_RETURN}, sites);
	if (point->kind == POINT_LINE && point->line)
		return resolve_line(scope, function, point->line, sites);
	warn_if_indirect(scope, function);
	if (point->kind == POINT_OFFSET || point->kind == POINT_RETURN || !function->source ||
	    (own->is_one_symbol && name_is_piece(function->name) && point->kind == POINT_ENTRY))
		return resolve_symbols(own, point, sites);
	if (!function->file || !function->declared_line)
		return resolve_bare_entries(own, sites);
	return resolve_line(scope, function, 0, sites);
}

struct error *function_resolve_entries(struct scope_function *function, enum probe_point_kind kind,
				       probe_site_list *sites)
{
	const struct probe_function *public = &function->function;
	if (kind == POINT_ENTRY && public->source && !name_is_piece(public->name))
		return resolve_bare_entries(function, sites);
	struct probe_point point = {.kind = kind == POINT_CALL ? POINT_RETURN : kind};
	return resolve_symbols(function, &point, sites);
}

/* An address names an instruction, and for anything but an offset the function around it. */
static struct error *resolve_address(struct probe_scope *scope, const struct probe_point *point,
				     const struct typed_address *typed, probe_site_list *sites)
{
	struct scope_function *function;
	uint64_t address;
	TRY(scope_function_at_address(scope, typed, &function, &address));
	const struct symbol *symbol = function->function.symbols.items;
	if (!probe_point_is_instruction(point))
		return probe_function_resolve(scope, &function->function, point, sites);
	struct probe_point inside = {.kind = POINT_OFFSET,
				     .offset = address - symbol->start + point->offset};
	return add_symbol_site(function, symbol, &inside, sites);
}

static struct error *conclude(struct resolution *resolution, probe_site_list *sites)
{
	if (!resolution->sites.count)
		return TAKE(resolution->failure);
	probe_sites_sort(&resolution->sites);
	vector_for_each (site, &resolution->sites)
		vector_push(sites, *site);
	return NULL;
}

struct error *probe_function_resolve(struct probe_scope *scope,
				     const struct probe_function *function,
				     const struct probe_point *point, probe_site_list *sites)
{
	CLEANUP(resolution_deinit) struct resolution resolution = {0};
	resolution.failure = resolve_function(scope, function, point, &resolution.sites);
	return conclude(&resolution, sites);
}

struct error *probe_scope_resolve(struct probe_scope *scope, const struct probe_point *point,
				  probe_site_list *sites)
{
	CLEANUP(resolution_deinit) struct resolution resolution = {0};
	AUTO_VECTOR probe_function_list functions = {0};
	AUTO_VECTOR listing_list files = {0};
	struct typed_address typed;
	if (point->kind == POINT_MARKER)
		return scope_resolve_marker(scope, point->name, sites);
	if (point->kind == POINT_TRACEPOINT)
		return scope_resolve_tracepoint(scope, point->name, sites);
	if (name_read_address(point->name, &typed))
		return resolve_address(scope, point, &typed, sites);
	scope_search_functions(scope, point->name, point->file, &functions);
	bool may_be_file = point->kind == POINT_LINE && !point->file;
	if (!functions.count && may_be_file)
		scope_search_files(scope, point->name, &files);
	if (!functions.count && !files.count)
		return scope_explain_missing(scope, point->name, point->file, may_be_file);
	vector_for_each (function, &functions)
		keep_failure(&resolution,
			     resolve_function(scope, *function, point, &resolution.sites));
	vector_for_each (file, &files)
		keep_failure(&resolution, take_line(scope, *file, point->line, &resolution.sites));
	return conclude(&resolution, sites);
}

char *probe_site_describe_merging(const struct probe_site *site)
{
	const struct symbol *symbols;
	size_t count = member_symbols(scope_function_of(site->function)->member, &symbols);
	AUTO_FREE char *names = site->symbol.name
					? merged_functions_among(symbols, count, site->symbol.start)
					: NULL;
	return names ? xasprintf(
			       _("these functions are the same code, so a probe in one fires for all: %s"),
			       names)
		     : NULL;
}

static void add_doubt(string_list *doubts, const char *doubt)
{
	enum { MAX_DOUBTS = 8 };
	bool is_new = doubt && doubts->count < MAX_DOUBTS;
	vector_for_each (known, doubts)
		is_new &= !string_equal(*known, doubt);
	if (is_new)
		vector_push(doubts, xstrdup(doubt));
}

void probe_sites_list_doubts(const probe_site_list *sites, string_list *doubts)
{
	vector_for_each (site, sites) {
		/* Every caller of the merged code runs the marker, or what was inlined there. */
		AUTO_FREE char *merging =
			site->marker || site->caller ? NULL : probe_site_describe_merging(site);
		add_doubt(doubts, site->doubt);
		add_doubt(doubts, merging);
	}
}
