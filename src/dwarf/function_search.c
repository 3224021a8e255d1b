/* Finds a function of the source, with every copy that the compiler made of it. */
#include "dwarf/function_search.h"

#include "base/memory.h"
#include "dwarf/mentions.h"
#include "elf/demangle.h"

struct search {
	struct dwarf_index *index;
	/* One of these three says what is wanted. */
	const char *typed, *path_end;
	struct declaration *like;

	char *stem;
	enum name_match best;
	struct u64_map matches; /* by the address of an origin's entry */
	VECTOR(struct body *) copies;
	size_t found_count; /* of all that ever were among `copies` */
};

static enum name_match match_name(struct search *search, Dwarf_Die *die)
{
	struct declaration *declaration = declaration_of(search->index, die);
	const char *typed = search->typed;
	enum name_match shown =
		name_match(typed, declaration_display_name(search->index, declaration));
	enum name_match nested =
		name_match(typed, declaration_qualified_name(search->index, declaration));
	if (shown || nested || !declaration->linkage_name || !strchr(typed, '('))
		return MAX(shown, nested);
	AUTO_FREE char *with_parameters = demangle(declaration->linkage_name, DEMANGLE_FULL);
	return name_match(typed, with_parameters);
}

static enum name_match match_origin(struct search *search, Dwarf_Die *die)
{
	struct dwarf_index *index = search->index;
	if (search->path_end) {
		const char *file = dwarf_index_read_file(index, die, DW_AT_decl_file);
		/* Where it is not stated, only the function's code can tell. */
		return !file || path_ends_in(file, search->path_end) ? NAME_SAME : NAME_DIFFERENT;
	}
	const char *name = die_name(die);
	if (search->typed)
		return name_match(search->stem, name) ? match_name(search, die) : NAME_DIFFERENT;
	if (!string_equal(name, search->like->name))
		return NAME_DIFFERENT;
	/* The file comes last: libdw reads a unit's whole line table for it, and keeps that. */
	bool is_same = die_line(die, DW_AT_decl_line) == search->like->line &&
		       string_equal(die_display_name(index, die),
				    declaration_display_name(index, search->like)) &&
		       declaration_of(index, die)->file == search->like->file;
	return is_same ? NAME_SAME : NAME_DIFFERENT;
}

static void consider(struct search *search, struct body *body)
{
	Dwarf_Die origin = die_origin(body->die);
	struct u64_map_entry *known = u64_map_insert(&search->matches, (uintptr_t)origin.addr);
	if (!known->value)
		known->value = 1 + match_origin(search, &origin);
	enum name_match match = (enum name_match)(known->value - 1);
	if (match > search->best) {
		search->best = match;
		search->copies.count = 0;
	}
	if (match && match == search->best) {
		vector_push(&search->copies, body);
		search->found_count++;
	}
}

/* The trees of a whole program are too large to keep just for having been searched. */
static void consider_inlined(struct search *search, struct routine *routine)
{
	bool was_read = routine->tree;
	size_t found_before = search->found_count;
	vector_for_each (body, &routine_bodies(routine)->bodies)
		if ((*body)->caller)
			consider(search, *body);
	if (!was_read && search->found_count == found_before)
		body_tree_destroy(TAKE(routine->tree));
}

/* Can an inlined body of this unit have its origin in another, as with dwz, LTO and Go? */
static bool refers_outside(struct unit *unit)
{
	size_t length;
	for (Dwarf_Off offset = 0;; offset += length) {
		Dwarf_Abbrev *abbreviation = dwarf_getabbrev(&unit->die, offset, &length);
		if (!abbreviation || abbreviation == DWARF_END_ABBREV)
			return false;
		if (dwarf_getabbrevtag(abbreviation) != DW_TAG_inlined_subroutine)
			continue;
		unsigned name, form;
		for (size_t i = 0; !dwarf_getabbrevattr(abbreviation, i, &name, &form, NULL); i++)
			if (name == DW_AT_abstract_origin &&
			    (form < DW_FORM_ref1 || form > DW_FORM_ref_udata))
				return true;
	}
}

static void search_unit(struct search *search, struct unit *unit)
{
	const routine_list *routines = unit_routines(unit);
	bool may_be_inlined = false;
	for (size_t i = 0; i < routines->count; i++) {
		struct routine *routine = routines->items[i];
		Dwarf_Die origin = die_origin(routine->die);
		if (!match_origin(search, &origin))
			continue;
		may_be_inlined = true;
		if (!routine->has_code)
			continue;
		struct body *own = routine_bodies(routine)->bodies.items[0];
		if (own->ranges.count)
			consider(search, own);
	}
	if (!may_be_inlined && !refers_outside(unit))
		return;
	for (size_t i = 0; i < routines->count; i++)
		if (routines->items[i]->has_code)
			consider_inlined(search, routines->items[i]);
}

static void search_units(struct search *search, const char *name)
{
	struct dwarf_index *index = search->index;
	struct mentions mentions = {0};
	if (name)
		mentions_init(&mentions, index, name);
	for (size_t i = 0; i < index->own_unit_count; i++) {
		if (search->path_end
			    ? !unit_names_file(dwarf_index_unit(index, i), search->path_end)
			    : !mentions_may_include(&mentions, index, i))
			continue;
		struct unit *unit = dwarf_index_unit(index, i);
		bool was_read = unit->functions;
		size_t found_before = search->found_count;
		search_unit(search, unit);
		if (!was_read && search->found_count == found_before)
			unit_functions_destroy(TAKE(unit->functions));
	}
	mentions_deinit(&mentions);
}

static void search_deinit(struct search *search)
{
	free(search->stem);
	u64_map_deinit(&search->matches);
	vector_deinit(&search->copies);
}

/* Older Go, and assembly, state no place: take an entry's line, or else the first with code. */
static void infer_place(struct source_function *function)
{
	struct line_row row;
	function->line = 0;
	vector_for_each (copy, &function->copies) {
		struct body *body = *copy;
		vector_for_each (range, &body->ranges) {
			if (routine_body_at(body->routine, range->start) != body ||
			    !unit_find_row(body->routine->unit, range->start, &row) || !row.line)
				continue;
			if (!body->caller || !function->line || row.line < function->line) {
				function->file = row.file;
				function->line = row.line;
			}
			if (!body->caller)
				return;
		}
	}
}

static struct source_function *function_create(struct body *body)
{
	struct source_function *function = xcalloc(1, sizeof(*function));
	function->name = body_name(body);
	function->file = body_declaration(body)->file;
	function->line = function->file ? body_declaration(body)->line : 0;
	return function;
}

/* Go's wrappers between its two calling conventions have the name of what they wrap. */
static void drop_trampolines(struct source_function *function)
{
	size_t kept = 0;
	vector_for_each (copy, &function->copies)
		if (!dwarf_hasattr(&(*copy)->die, DW_AT_trampoline))
			function->copies.items[kept++] = *copy;
	if (kept)
		function->copies.count = kept;
}

/* For a function that it inlines, newer Go states the line; older Go, only its parameters' lines.
 */
static uint32_t hinted_line(struct body *copy)
{
	if (body_declaration(copy)->line)
		return body_declaration(copy)->line;
	die_for_each_child (child, &copy->die)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			return die_line(&child, DW_AT_decl_line);
	return 0;
}

static void function_finish(struct source_function *function)
{
	drop_trampolines(function);
	if (function->line)
		return;
	infer_place(function);
	vector_for_each (copy, &function->copies) {
		uint32_t hint = hinted_line(*copy);
		if (hint && hint < function->line)
			function->line = hint;
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct source_function *a = *(void *const *)left, *b = *(void *const *)right;
	int order = strcmp(a->file ? a->file : "", b->file ? b->file : "");
	return order ? order : COMPARE(a->line, b->line);
}

static void group_copies(const struct search *search, source_function_list *functions)
{
	struct u64_map by_place = {0};
	vector_for_each (copy, &search->copies) {
		const struct declaration *declared = body_declaration(*copy);
		uint64_t key = declared->file && declared->line
				       ? hash_combine(hash_combine((uintptr_t)declared->file,
								   declared->line),
						      declared->column)
				       : (uintptr_t)declared;
		struct u64_map_entry *entry = u64_map_insert(&by_place, key);
		if (!entry->pointer) {
			entry->pointer = function_create(*copy);
			vector_push(functions, entry->pointer);
		}
		struct source_function *function = entry->pointer;
		if (search->typed && !string_equal(function->name, body_name(*copy)))
			function->name = string_pool_intern(&search->index->strings, search->typed);
		vector_push(&function->copies, *copy);
	}
	u64_map_deinit(&by_place);
	vector_for_each (function, functions)
		function_finish(*function);
	vector_sort(functions, compare_functions);
}

enum name_match functions_named(struct dwarf_index *index, const char *typed,
				source_function_list *functions)
{
	CLEANUP(search_deinit)
	struct search search = {.index = index, .typed = typed, .stem = name_stem(typed)};
	search_units(&search, search.stem);
	group_copies(&search, functions);
	return search.best;
}

void functions_in_file(struct dwarf_index *index, const char *path_end,
		       source_function_list *functions)
{
	CLEANUP(search_deinit) struct search search = {.index = index, .path_end = path_end};
	search_units(&search, NULL);
	group_copies(&search, functions);
	size_t kept = 0;
	vector_for_each (function, functions) {
		if (path_ends_in((*function)->file, path_end))
			functions->items[kept++] = *function;
		else
			source_function_destroy(*function);
	}
	functions->count = kept;
}

struct source_function *function_of_body(struct body *body, enum copy_search extent)
{
	CLEANUP(search_deinit)
	struct search search = {.index = body_index(body), .like = body_declaration(body)};
	if (extent == COPIES_EVERYWHERE && search.like->name)
		search_units(&search, search.like->name);
	else if (extent == COPIES_IN_UNIT && search.like->name)
		search_unit(&search, body->routine->unit);
	struct source_function *function = function_create(body);
	bool has_body = false;
	vector_for_each (copy, &search.copies) {
		vector_push(&function->copies, *copy);
		has_body |= *copy == body;
	}
	if (!has_body)
		vector_push(&function->copies, body);
	function_finish(function);
	return function;
}

struct name_sink {
	struct string_pool *pool;
	void (*add)(const char *name, void *context);
	void *context;
	struct u64_map seen;  /* origins, in this unit */
	struct u64_map given; /* names, by their address: every unit has its own origin for one */
};

static void list_origin(struct dwarf_index *index, Dwarf_Die die, struct name_sink *sink)
{
	Dwarf_Die origin = die_origin(die);
	if (u64_map_insert(&sink->seen, (uintptr_t)origin.addr)->value++)
		return;
	const char *name = die_display_name_in(index, &origin, sink->pool);
	if (name && !u64_map_insert(&sink->given, (uintptr_t)name)->value++)
		sink->add(name, sink->context);
}

void functions_list_inlined(struct dwarf_index *index, struct string_pool *pool,
			    void (*add)(const char *name, void *context), void *context)
{
	struct name_sink sink = {.pool = pool, .add = add, .context = context};
	for (size_t i = 0; i < index->own_unit_count; i++) {
		struct unit *unit = dwarf_index_unit(index, i);
		bool was_unit_read = unit->functions;
		const routine_list *routines = unit_routines(unit);
		for (size_t j = 0; j < routines->count; j++) {
			struct routine *routine = routines->items[j];
			if (!routine->has_code)
				continue;
			bool was_read = routine->tree;
			vector_for_each (body, &routine_bodies(routine)->bodies)
				if ((*body)->caller)
					list_origin(index, (*body)->die, &sink);
			if (!was_read)
				body_tree_destroy(TAKE(routine->tree));
		}
		if (!was_unit_read)
			unit_functions_destroy(TAKE(unit->functions));
		u64_map_deinit(&sink.seen);
	}
	u64_map_deinit(&sink.given);
}

void source_function_destroy(struct source_function *function)
{
	if (!function)
		return;
	vector_deinit(&function->copies);
	free(function);
}
