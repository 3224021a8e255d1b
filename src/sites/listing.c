/* Gathers the lines of a function or a file from all their copies. */
#include "base/memory.h"
#include "sites/placement.h"

struct builder {
	struct listing *listing;
	struct u64_map positions; /* in the listing, plus one, by line number */
};

static struct listing_line *line_numbered(struct builder *builder, uint32_t number)
{
	struct u64_map_entry *entry = u64_map_insert(&builder->positions, number);
	if (!entry->value) {
		vector_push(&builder->listing->lines, (struct listing_line){.number = number});
		entry->value = builder->listing->lines.count;
	}
	return &builder->listing->lines.items[entry->value - 1];
}

static void add_code(struct listing_line *line, struct debug_file *file,
		     const struct line_piece *piece)
{
	uint64_t start;
	if (!debug_file_object_address(file, piece->range.start, &start))
		return;
	vector_push(&line->code,
		    (struct line_code){start, start + piece->range.end - piece->range.start,
				       piece->inlined != NULL});
	const char *name = piece->inlined ? body_name(piece->inlined) : NULL;
	if (!name)
		return;
	vector_for_each (call, &line->inlined_calls)
		if (strcmp(call->name, name) == 0)
			return;
	vector_push(&line->inlined_calls, (struct line_inlined_call){name, start});
}

static void note_refusal(struct listing_line *line, const char *refusal)
{
	if (refusal && !line->left_out_count++)
		line->left_out_reason = refusal;
}

static void add_copy(struct builder *builder, struct placer *placer)
{
	const struct line_walk *walk = &placer->walk;
	uint32_t declared = placer->function->function.declared_line;
	vector_for_each (piece, &walk->pieces)
		add_code(line_numbered(builder, piece->line), placer->function->member->debug_file,
			 piece);

	struct listing_line *line = line_numbered(builder, declared);
	note_refusal(line, placer_place_entry(placer, &line->sites));
	/* Both lists are sorted by line, and none of their lines comes before the declaration. */
	size_t piece = 0, statement = 0;
	AUTO_VECTOR probe_site_list sites = {0};
	for (uint32_t number = declared;;) {
		while (piece < walk->pieces.count && walk->pieces.items[piece].line <= number)
			piece++;
		while (statement < walk->statements.count &&
		       walk->statements.items[statement].line <= number)
			statement++;
		number = piece < walk->pieces.count ? walk->pieces.items[piece].line : UINT32_MAX;
		if (statement < walk->statements.count)
			number = MIN(number, walk->statements.items[statement].line);
		if (number == UINT32_MAX)
			break;
		line = line_numbered(builder, number);
		note_refusal(line, placer_place_line(placer, number, &sites));
	}
	placer_review(placer, &sites);
	vector_for_each (site, &sites) {
		line = line_numbered(builder, site->line);
		vector_push(&line->sites, *site);
	}
}

static void add_function(struct builder *builder, struct scope_function *function)
{
	CLEANUP(placer_deinit) struct placer placer = {.function = function};
	vector_for_each (copy, &function->function.source->copies) {
		placer_select_copy(&placer, *copy);
		add_copy(builder, &placer);
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct listing_line *a = left, *b = right;
	return COMPARE(a->number, b->number);
}

static int compare_code(const void *left, const void *right)
{
	const struct line_code *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->inlined, b->inlined);
}

static bool starts_split_part(const struct probe_site *part, const struct probe_site *head,
			      const struct instruction *instruction)
{
	if (part->caller)
		return part->body->caller == head->body && part->address == instruction->address;
	return instruction->has_target && instruction->target == part->symbol.start &&
	       part->symbol.name && name_is_piece(part->symbol.name) &&
	       part->symbol.start != head->symbol.start;
}

/* gcc 16 marks the first line of a function's .part on the way there too. */
static bool leads_into_part(const probe_site_list *sites, const struct probe_site *head)
{
	enum { MAX_INSTRUCTIONS = 32 };
	struct disassembler *disassembler =
		member_disassembler(scope_function_of(head->function)->member);
	struct instruction next = {.address = head->address};
	for (int i = 0; disassembler && i < MAX_INSTRUCTIONS; i++) {
		if (!disassembler_read_one(disassembler, next.address + next.size, &next) ||
		    next.is_conditional)
			return false;
		vector_for_each (site, sites)
			if (starts_split_part(site, head, &next))
				return true;
		if (next.kind != INSTRUCTION_ORDINARY && next.kind != INSTRUCTION_NOP)
			return false;
	}
	return false;
}

static void drop_heads(probe_site_list *sites)
{
	bool has_part = false;
	vector_for_each (site, sites)
		has_part |=
			!site->is_entry &&
			(site->caller ? body_declaration(site->body->caller) ==
						body_declaration((struct body *)site->body)
				      : site->symbol.name && strstr(site->symbol.name, ".part."));
	for (size_t i = has_part ? sites->count : 0; i-- > 0;)
		if (leads_into_part(sites, &sites->items[i]))
			vector_remove(sites, i);
}

static void finish_line(struct listing_line *line)
{
	probe_sites_sort(&line->sites);
	drop_heads(&line->sites);
	/* Units that each describe a merged function, and lambdas in a file, repeat their code. */
	vector_sort(&line->code, compare_code);
	size_t kept = 0;
	vector_for_each (code, &line->code) {
		struct line_code next = *code;
		if (kept)
			next.start = MAX(next.start, line->code.items[kept - 1].end);
		if (next.start < next.end)
			line->code.items[kept++] = next;
	}
	line->code.count = kept;
	vector_for_each (site, &line->sites)
		line->doubt = line->doubt ?: site->doubt;
	if (line->sites.count)
		return;
	line->refusal = line->left_out_reason
				? line->left_out_reason
				: _("no copy of the function has an entry that can take a probe");
	line->left_out_count = 0;
	line->left_out_reason = NULL;
}

/* A line that no copy has more of than a mark just past its own code counts as having none. */
static bool has_substance(const struct listing_line *line)
{
	uint64_t address;
	vector_for_each (site, &line->sites)
		if (site->is_entry ||
		    (debug_file_dwarf_address(site->debug_file, site->address, &address) &&
		     body_holds(site->body, address)))
			return true;
	return line->code.count || !line->sites.count;
}

/* Of functions that are all in one file. */
static struct listing *build_listing(struct scope_function *const *functions, size_t count)
{
	const struct probe_function *first = &functions[0]->function;
	struct listing *listing = xcalloc(1, sizeof(*listing));
	listing->object = first->object;
	listing->file = first->file;
	listing->compilation_dir = first->compilation_dir;
	uint8_t md5[16];
	if (unit_file_md5(first->source->copies.items[0]->routine->unit, first->file, md5))
		listing->md5 = xmemdup(md5, sizeof(md5));

	struct builder builder = {.listing = listing};
	for (size_t i = 0; i < count; i++)
		add_function(&builder, functions[i]);
	u64_map_deinit(&builder.positions);
	vector_sort(&listing->lines, compare_lines);
	size_t kept = 0;
	vector_for_each (line, &listing->lines) {
		if (!has_substance(line)) {
			vector_deinit(&line->sites);
			continue;
		}
		finish_line(line);
		listing->last_line = line->number;
		listing->lines.items[kept++] = *line;
	}
	listing->lines.count = kept;
	vector_push(&functions[0]->member->scope->listings, listing);
	return listing;
}

void listing_destroy(struct listing *listing)
{
	vector_for_each (line, &listing->lines) {
		vector_deinit(&line->code);
		vector_deinit(&line->inlined_calls);
		vector_deinit(&line->sites);
	}
	vector_deinit(&listing->lines);
	free((void *)listing->md5);
	free(listing);
}

static struct error *explain_no_lines(struct scope_function *function)
{
	const char *object = object_identity(function->function.object)->name;
	if (!member_index(function->member, true))
		return member_dwarf_failure(function->member);
	struct error *err = error_create(_("the debug data of %s has no lines for %s"), object,
					 function->function.name);
	return error_advise(
		err,
		_("It may be assembly, or compiled without -g. Its entry can still take a probe."));
}

struct error *probe_function_listing(UNUSED struct probe_scope *scope,
				     const struct probe_function *function,
				     const struct listing **listing)
{
	struct scope_function *own = scope_function_of(function);
	if (!function->file || !function->declared_line)
		return explain_no_lines(own);
	if (!own->listing) {
		own->listing = build_listing(&own, 1);
		own->listing->function = function;
		own->listing->first_line = function->declared_line;
	}
	*listing = own->listing;
	return NULL;
}

static void search_member(struct scope_member *member, const char *path_end, listing_list *listings)
{
	AUTO_VECTOR source_function_list sources = {0};
	AUTO_VECTOR VECTOR(struct scope_function *) functions = {0};
	functions_in_file(member->index, path_end, &sources);
	vector_for_each (source, &sources) {
		struct scope_function *function = scope_adopt_function(member, *source);
		if (function->function.declared_line)
			vector_push(&functions, function);
	}
	/* They come sorted by file. */
	for (size_t first = 0, end = 0; first < functions.count; first = end) {
		while (end < functions.count &&
		       functions.items[end]->function.file == functions.items[first]->function.file)
			end++;
		struct listing *listing = build_listing(functions.items + first, end - first);
		listing->first_line = 1;
		vector_push(listings, listing);
	}
}

void scope_search_files(struct probe_scope *scope, const char *path_end, listing_list *listings)
{
	uintptr_t key = (uintptr_t)string_pool_intern(&scope->names, path_end);
	struct u64_map_entry *entry = u64_map_insert(&scope->found_files, key);
	if (!entry->pointer)
		entry->pointer = xcalloc(1, sizeof(listing_list));
	listing_list *found = entry->pointer;
	for (size_t i = 0; i < scope->members.count && !found->count; i++) {
		struct scope_member *member = scope->members.items[i];
		/* All the kernel's file tables take seconds to read, and each of its files has a
		 * dot. */
		if (member_is_kernel(member) && !strchr(path_end, '.'))
			continue;
		if (member_index(member, i == 0))
			search_member(member, path_end, found);
	}
	vector_for_each (listing, found)
		vector_push(listings, *listing);
}

struct error *probe_scope_find_listings(struct probe_scope *scope, const char *name,
					const char *file, listing_list *listings)
{
	size_t before = listings->count;
	AUTO_VECTOR probe_function_list functions = {0};
	AUTO_ERROR struct error *failure = NULL;
	scope_search_functions(scope, name, file, &functions);
	vector_for_each (function, &functions) {
		const struct listing *listing = NULL;
		struct error *err = probe_function_listing(scope, *function, &listing);
		if (!err)
			vector_push(listings, listing);
		else if (!failure)
			failure = err;
		else
			error_destroy(err);
	}
	if (!functions.count && !file)
		scope_search_files(scope, name, listings);
	if (listings->count > before)
		return NULL;
	return failure ? TAKE(failure) : scope_explain_missing(scope, name, file, true);
}

const struct listing_line *listing_find_line(const struct listing *listing, uint32_t number)
{
	struct listing_line key = {.number = number};
	if (!listing->lines.count)
		return NULL;
	return bsearch(&key, listing->lines.items, listing->lines.count, sizeof(key),
		       compare_lines);
}
