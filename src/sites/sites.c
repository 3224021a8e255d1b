/* Resolves a point to its sites, or says why it has none. */
#include "base/memory.h"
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

static struct error *check_boundary(struct scope_member *member, const struct symbol *symbol,
				    uint64_t offset)
{
	if (offset >= symbol->size)
		return error_create(
			_("the offset is past the end of the function, which has %ju bytes"),
			(uintmax_t)symbol->size);
	struct disassembler *disassembler = member_disassembler(member);
	if (!disassembler)
		return error_create(
			_("the offset cannot be checked, as the code cannot be decoded"));
	AUTO_VECTOR instruction_list code = {0};
	TRY(disassembler_read_range(disassembler, symbol->start, symbol->start + symbol->size, NULL,
				    0, &code));
	const struct instruction *found = instruction_list_find(&code, symbol->start + offset);
	if (!found || found->kind == INSTRUCTION_UNDECODABLE)
		return error_create(
			_("the offset is at or past an instruction that cannot be decoded"));
	uint64_t start = found->address - symbol->start;
	if (start == offset)
		return NULL;
	return error_advise(error_create(_("the offset is inside an instruction")),
			    _("It starts at +%ju and has %u bytes."), (uintmax_t)start,
			    found->size);
}

/* The out-of-line copy that holds an address of the object, or NULL. */
static struct body *copy_holding(struct scope_function *function, uint64_t address, uint32_t *line)
{
	const struct source_function *source = function->function.source;
	if (!source || !debug_file_dwarf_address(function->member->debug_file, address, &address))
		return NULL;
	vector_for_each (copy, &source->copies) {
		if ((*copy)->caller || !body_holds(*copy, address))
			continue;
		struct line_row row = {0};
		unit_find_row((*copy)->routine->unit, address, &row);
		struct source_place place = {.file = row.file, .line = row.line};
		for (struct body *body = routine_body_at((*copy)->routine, address); body->caller;
		     body = body->caller)
			place = body_call_place(body);
		*line = unit_path_is((*copy)->routine->unit, place.file, source->file) ? place.line
										       : 0;
		return *copy;
	}
	return NULL;
}

static struct error *add_symbol_site(struct scope_function *function, const struct symbol *symbol,
				     const struct probe_point *point, probe_site_list *sites)
{
	uint64_t offset = point->kind == POINT_OFFSET ? point->offset : symbol->local_entry_offset;
	if (point->kind == POINT_OFFSET && offset)
		TRY(check_boundary(function->member, symbol, offset));
	uint64_t address = symbol->start + offset;
	const char *refusal = member_refusal(function->member, address);
	/* In user code a return probe goes on the return instructions, not on this one. */
	if (refusal && (point->kind != POINT_RETURN || member_is_kernel(function->member)))
		return error_create("%s", refusal);
	uint32_t line = 0;
	struct probe_site site =
		site_create(function, copy_holding(function, address, &line), address);
	site.is_entry = offset == 0 || offset == symbol->local_entry_offset;
	site.line = site.is_entry ? function->function.declared_line : line;
	vector_push(sites, site);
	return NULL;
}

static bool is_entered_at(struct scope_function *function, const struct symbol *symbol)
{
	return function->is_one_symbol || !function->function.source || !symbol->name ||
	       !name_is_piece(symbol->name);
}

static struct error *resolve_symbols(struct scope_function *function,
				     const struct probe_point *point, probe_site_list *sites)
{
	CLEANUP(resolution_deinit) struct resolution resolution = {0};
	size_t before = sites->count;
	vector_for_each (symbol, &function->function.symbols)
		if (is_entered_at(function, symbol))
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
	if (resolution.failure)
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
