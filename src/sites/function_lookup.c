/* Finds the functions of a probe scope, by name or by address, in its DWARF and its symbols. */
#include "base/memory.h"
#include "elf/demangle.h"
#include "sites/scope_internal.h"

static bool has_symbol_at(const struct probe_function *function, uint64_t start)
{
	vector_for_each (symbol, &function->symbols)
		if (symbol->start == start)
			return true;
	return false;
}

static void add_symbols(struct scope_function *adopted, bool pieces)
{
	struct probe_function *function = &adopted->function;
	vector_for_each (copy, &function->source->copies) {
		if ((*copy)->caller)
			continue;
		vector_for_each (range, &(*copy)->ranges) {
			struct symbol symbol = {.size = range->end - range->start}, found;
			if (!debug_file_object_address(adopted->member->debug_file, range->start,
						       &symbol.start))
				continue;
			if (object_find_symbol(function->object, symbol.start, &found))
				symbol = found;
			bool is_piece = range != (*copy)->ranges.items ||
					(symbol.name && name_is_piece(symbol.name));
			if (is_piece == pieces && !has_symbol_at(function, symbol.start))
				vector_push(&function->symbols, symbol);
		}
	}
}

struct scope_function *member_add_function(struct scope_member *member, const char *name)
{
	struct scope_function *added = xcalloc(1, sizeof(*added));
	added->member = member;
	added->function.object = member->object;
	added->function.name = name;
	vector_push(&member->scope->functions, added);
	return added;
}

static struct scope_function *find_adopted(struct scope_member *member,
					   const struct source_function *source)
{
	vector_for_each (each, &member->scope->functions) {
		const struct source_function *known = (*each)->function.source;
		if (known && !(*each)->is_one_symbol && !(*each)->is_of_one_unit &&
		    known->copies.count == source->copies.count &&
		    memcmp(known->copies.items, source->copies.items,
			   source->copies.count * sizeof(void *)) == 0)
			return *each;
	}
	return NULL;
}

static struct scope_function *add_source_function(struct scope_member *member,
						  struct source_function *source)
{
	struct scope_function *added =
		member_add_function(member, source->name ? source->name : "?");
	added->function.source = source;
	added->function.file = source->file;
	added->function.declared_line = source->line;
	struct body *first = source->copies.items[0];
	struct unit *unit = dwarf_index_unit_of(member->index, &body_declaration(first)->die);
	added->function.compilation_dir = unit && unit->compilation_dir
						  ? unit->compilation_dir
						  : first->routine->unit->compilation_dir;
	add_symbols(added, false);
	add_symbols(added, true);
	return added;
}

struct scope_function *scope_adopt_function(struct scope_member *member,
					    struct source_function *source)
{
	struct scope_function *known = find_adopted(member, source);
	if (!known)
		return add_source_function(member, source);
	source_function_destroy(source);
	return known;
}

static const char *symbol_display_name(struct scope_member *member, const struct symbol *symbol)
{
	AUTO_FREE char *name = symbol->name ? demangle(symbol->name, DEMANGLE_SHORT)
					    : name_for_address(member->object, symbol->start);
	return string_pool_intern(&member->scope->names, name);
}

static struct scope_function *function_of_symbol(struct scope_member *member,
						 const struct symbol *symbol)
{
	const char *name = symbol_display_name(member, symbol);
	vector_for_each (each, &member->scope->functions) {
		struct probe_function *known = &(*each)->function;
		if ((*each)->member == member && !known->source && known->name == name &&
		    has_symbol_at(known, symbol->start))
			return *each;
	}
	struct scope_function *added = member_add_function(member, name);
	vector_push(&added->function.symbols, *symbol);
	return added;
}

static struct body *body_at(struct scope_member *member, uint64_t address)
{
	if (!member->index || !debug_file_dwarf_address(member->debug_file, address, &address))
		return NULL;
	return dwarf_index_body_at(member->index, address);
}

/* A search for all its copies is slow, so look among the functions already found first. */
static struct scope_function *function_of_copy(struct scope_member *member, struct body *body,
					       enum copy_search extent)
{
	vector_for_each (each, &member->scope->functions) {
		const struct source_function *known = (*each)->function.source;
		if (!known || (*each)->is_one_symbol ||
		    !string_equal(known->name, body_name(body)) ||
		    ((*each)->is_of_one_unit && extent == COPIES_EVERYWHERE))
			continue;
		vector_for_each (copy, &known->copies)
			if (*copy == body)
				return *each;
	}
	if (extent == COPIES_EVERYWHERE)
		return scope_adopt_function(member, function_of_body(body, extent));
	struct scope_function *added = add_source_function(member, function_of_body(body, extent));
	added->is_of_one_unit = true;
	return added;
}

struct scope_function *member_function_of_symbol(struct scope_member *member,
						 const struct symbol *symbol)
{
	member_index(member, false);
	struct body *body = body_at(member, symbol->start);
	if (!body)
		return function_of_symbol(member, symbol);
	const char *name = symbol_display_name(member, symbol);
	vector_for_each (each, &member->scope->functions)
		if ((*each)->is_one_symbol && (*each)->member == member &&
		    (*each)->function.name == name &&
		    has_symbol_at(&(*each)->function, symbol->start))
			return *each;
	body = body->routine->tree->bodies.items[0];
	struct scope_function *copy =
		add_source_function(member, function_of_body(body, COPIES_NONE));
	copy->is_one_symbol = true;
	copy->function.name = name;
	copy->function.symbols.count = 0;
	vector_push(&copy->function.symbols, *symbol);
	return copy;
}

static bool is_named(struct body *body, const char *name)
{
	struct declaration *declared = body_declaration(body);
	return string_equal(name, body_name(body)) || string_equal(name, declared->linkage_name) ||
	       string_equal(name, declaration_qualified_name(body_index(body), declared));
}

static struct error *find_function_at(struct probe_scope *scope, struct object *object,
				      uint64_t address, const char *inlined_name,
				      enum copy_search extent,
				      const struct probe_function **function)
{
	struct scope_member *member = scope_member_of(scope, object);
	member_index(member, true);
	struct body *body = body_at(member, address);
	while (body && body->caller && !(inlined_name && is_named(body, inlined_name)))
		body = body->caller;
	struct symbol symbol;
	if (body)
		*function = &function_of_copy(member, body, extent)->function;
	else if (object_find_symbol(object, address, &symbol))
		*function = &function_of_symbol(member, &symbol)->function;
	else
		return error_create(_("no function of %s is known at 0x%jx"),
				    object_identity(object)->name, (uintmax_t)address);
	return NULL;
}

struct error *probe_scope_function_at(struct probe_scope *scope, struct object *object,
				      uint64_t address, const char *inlined_name,
				      const struct probe_function **function)
{
	return find_function_at(scope, object, address, inlined_name, COPIES_EVERYWHERE, function);
}

struct error *probe_scope_nearby_function_at(struct probe_scope *scope, struct object *object,
					     uint64_t address, const char *inlined_name,
					     const struct probe_function **function)
{
	return find_function_at(scope, object, address, inlined_name, COPIES_IN_UNIT, function);
}

struct lookup {
	const char *name, *file;
	char *stem;
	size_t length;
	enum name_match best;
	probe_function_list found;
};

bool function_is_in_file(const struct probe_function *function, const char *path_end)
{
	if (function->file)
		return path_ends_in(function->file, path_end);
	/* A symbol table has at most the last component of a local symbol's file. */
	return function->symbols.count &&
	       path_ends_in(function->symbols.items[0].file, path_basename(path_end));
}

static void offer(struct lookup *lookup, struct scope_function *candidate, enum name_match match)
{
	const struct probe_function *function = &candidate->function;
	if (match < lookup->best || (lookup->file && !function_is_in_file(function, lookup->file)))
		return;
	if (match > lookup->best)
		lookup->found.count = 0;
	lookup->best = match;
	vector_for_each (known, &lookup->found)
		if (*known == function)
			return;
	vector_push(&lookup->found, function);
}

/* The very name, a clone's, or one of its versions such as "memcpy@@GLIBC_2.14". */
static bool is_spelled_so(const struct lookup *lookup, const char *symbol)
{
	if (*symbol != *lookup->name || strncmp(symbol, lookup->name, lookup->length) != 0)
		return false;
	const char *rest = symbol + lookup->length;
	return !*rest || (*rest == '@' && strcmp(rest, "@plt") != 0) ||
	       (name_length_without_suffix(symbol) == lookup->length && !name_is_piece(symbol));
}

static enum name_match match_symbol(const struct lookup *lookup, const char *symbol, bool demangled)
{
	if (!symbol)
		return NAME_DIFFERENT;
	if (!demangled)
		return is_spelled_so(lookup, symbol) ? NAME_SAME : NAME_DIFFERENT;
	/* Operators, constructors and closures are not spelled out in a mangled name. */
	bool is_spelled_out =
		!strpbrk(lookup->stem, "~{") && !string_starts_with(lookup->stem, "operator");
	if (is_spelled_out && !strstr(symbol, lookup->stem))
		return NAME_DIFFERENT;
	bool has_parameters = (string_ends_with(lookup->name, ")") ||
			       string_ends_with(lookup->name, ") const")) &&
			      !string_ends_with(lookup->name, "operator()");
	AUTO_FREE char *shown = demangle(symbol, has_parameters ? DEMANGLE_FULL : DEMANGLE_SHORT);
	if (strcmp(shown, lookup->name) == 0)
		return NAME_SAME;
	if (name_is_piece(shown))
		return NAME_DIFFERENT;
	shown[name_length_without_suffix(shown)] = '\0';
	return name_match(lookup->name, shown);
}

static bool has_matching_symbol(const struct lookup *lookup, struct scope_member *member)
{
	const struct symbol *symbols;
	size_t count = member_symbols(member, &symbols);
	for (size_t i = 0; i < count; i++)
		if (match_symbol(lookup, symbols[i].name, false) ||
		    (!member_is_kernel(member) && match_symbol(lookup, symbols[i].name, true)))
			return true;
	return false;
}

static void offer_symbol(struct lookup *lookup, struct scope_member *member,
			 const struct symbol *symbol, enum name_match match)
{
	vector_for_each (known, &lookup->found)
		if ((*known)->object == member->object && has_symbol_at(*known, symbol->start) &&
		    match <= lookup->best)
			return;
	struct body *body = body_at(member, symbol->start);
	if (!body) {
		offer(lookup, function_of_symbol(member, symbol), match);
		return;
	}
	if (name_length_without_suffix(lookup->name) == lookup->length)
		offer(lookup,
		      function_of_copy(member, body->routine->tree->bodies.items[0],
				       COPIES_EVERYWHERE),
		      match);
	else
		offer(lookup, member_function_of_symbol(member, symbol), match);
}

static void search_symbols(struct lookup *lookup, struct scope_member *member, bool demangled)
{
	const struct symbol *symbols;
	size_t count = member_symbols(member, &symbols);
	for (size_t i = 0; i < count; i++) {
		enum name_match match = match_symbol(lookup, symbols[i].name, demangled);
		if (match && match >= lookup->best)
			offer_symbol(lookup, member, &symbols[i], match);
	}
}

static void search_member(struct lookup *lookup, struct scope_member *member, bool may_fetch)
{
	enum name_match match = NAME_DIFFERENT;
	/* The kernel is C, in which no function has a name like a path's. */
	bool may_be_described = !member_is_kernel(member) || !strpbrk(lookup->name, "./");
	if (member_index(member, may_fetch) && may_be_described) {
		AUTO_VECTOR source_function_list sources = {0};
		match = functions_named(member->index, lookup->name, &sources);
		vector_for_each (source, &sources)
			offer(lookup, scope_adopt_function(member, *source), match);
	}
	/* Aliases, assembly and mangled names are only in the symbol table. */
	search_symbols(lookup, member, false);
	if (match != NAME_SAME && !member_is_kernel(member))
		search_symbols(lookup, member, true);
}

static probe_function_list search_members(struct probe_scope *scope, const char *name,
					  const char *file)
{
	struct lookup lookup = {
		.name = name, .file = file, .stem = name_stem(name), .length = strlen(name)};
	size_t count = scope->members.count;
	AUTO_FREE bool *has_symbol = xcalloc(count + 1, sizeof(*has_symbol));
	/* Opening the DWARF of every library or module is slow: let symbols say where to look. */
	for (size_t i = 0; i < count; i++) {
		struct scope_member *member = scope->members.items[i];
		has_symbol[i] = count == 1 || has_matching_symbol(&lookup, member);
		if (has_symbol[i] || (i == 0 && !member_is_kernel(member)))
			search_member(&lookup, member, has_symbol[i]);
	}
	for (size_t i = 0; i < count && !lookup.found.count; i++)
		if (!has_symbol[i])
			search_member(&lookup, scope->members.items[i], i == 0);
	free(lookup.stem);
	return lookup.found;
}

void scope_search_functions(struct probe_scope *scope, const char *name, const char *file,
			    probe_function_list *functions)
{
	struct typed_address typed;
	if (name_read_address(name, &typed)) {
		struct scope_function *function;
		uint64_t address;
		AUTO_ERROR struct error *err =
			scope_function_at_address(scope, &typed, &function, &address);
		if (!err)
			vector_push(functions, &function->function);
		return;
	}
	AUTO_FREE char *text = xasprintf("%s\n%s", name, file ? file : "");
	uintptr_t key = (uintptr_t)string_pool_intern(&scope->names, text);
	const probe_function_list *known = u64_map_pointer(&scope->found_functions, key);
	probe_function_list found = known ? *known : search_members(scope, name, file);
	vector_for_each (function, &found)
		vector_push(functions, *function);
	/* Without DWARF, a download may yet give a better answer. */
	bool is_final = found.count ? found.items[0]->source != NULL
				    : scope->members.count == 1 && scope->members.items[0]->index;
	if (!known && is_final)
		u64_map_insert(&scope->found_functions, key)->pointer =
			xmemdup(&found, sizeof(found));
	else if (!known)
		vector_deinit(&found);
}

struct error *probe_scope_find_functions(struct probe_scope *scope, const char *name,
					 const char *file, probe_function_list *functions)
{
	size_t before = functions->count;
	scope_search_functions(scope, name, file, functions);
	return functions->count > before ? NULL : scope_explain_missing(scope, name, file, false);
}
