/* Reads a page of the line browser, from the best that is at hand: DWARF, Go's table, a profile. */
#include "browser/browser_page.h"

#include "base/memory.h"
#include "base/text.h"
#include "browser/browser_point.h"
#include "disasm/disassembly.h"
#include "sites/points.h"

/* Of code whose extent nothing gives, so much is shown from the sampled address on. */
enum { UNBOUNDED_CODE_BYTES = 256 };

/* What is known of the lines, before the source is. */
struct outline {
	const struct listing *listing;
	uint32_t first_line, last_line;
	VECTOR(uint32_t) code_lines; /* in order */
};

static struct error *find_by_name(struct browser_page *page, struct outline *outline)
{
	const struct browser_place *place = &page->place;
	if (place->object)
		page->scope = browser_scope_of(&page->task, place->object);
	else
		TRY(browser_target_scope(&page->task, &page->scope));
	page->scope = probe_scope_for_point(
		page->scope, &(struct probe_point){.name = place->name, .kind = POINT_LINE});

	AUTO_VECTOR listing_list listings = {0};
	AUTO_ERROR struct error *no_lines =
		probe_scope_find_listings(page->scope, place->name, place->file, &listings);
	if (!no_lines) {
		page->choice_count = listings.count;
		outline->listing = listings.items[place->choice % listings.count];
		page->object = outline->listing->object;
		page->function = outline->listing->function;
		return NULL;
	}

	/* A function that has only a symbol still has assembly. */
	AUTO_VECTOR probe_function_list functions = {0};
	AUTO_ERROR struct error *no_symbol =
		probe_scope_find_functions(page->scope, place->name, place->file, &functions);
	if (no_symbol)
		return TAKE(no_lines);
	page->choice_count = functions.count;
	page->function = functions.items[place->choice % functions.count];
	page->object = page->function->object;
	return NULL;
}

/* Why the object's code cannot be read, as well as it can say. */
static struct error *explain_missing_code(struct object *object)
{
	const struct object_identity *identity = object_identity(object);
	if (identity->kind == OBJECT_JIT)
		return error_create(_("This code was made at run time: no file holds it."));
	struct object_report report;
	object_report(object, &report);
	struct error *err = error_create(_("cannot read the code of %s"), identity->name);
	if (report.problem)
		error_advise(err, "%s", report.problem);
	if (report.remedy)
		error_advise(err, "%s", report.remedy);
	object_report_deinit(&report);
	return err;
}

/* Without a build ID, this is all that shows a file to be another than the one profiled. */
static bool has_function_moved(const struct browser_place *place)
{
	const struct object_identity *identity = object_identity(place->object);
	struct symbol symbol;
	return identity->kind == OBJECT_FILE && !identity->build_id.size && place->sampled_start &&
	       object_find_symbol(place->object, place->address, &symbol) &&
	       symbol.start != place->sampled_start;
}

static struct error *find_by_address(struct browser_page *page)
{
	const struct browser_place *place = &page->place;
	if (has_function_moved(place))
		return error_create(_("%s has been rebuilt since it was profiled."),
				    object_identity(place->object)->name);
	page->object = place->object;
	page->scope = browser_scope_of(&page->task, place->object);
	AUTO_ERROR struct error *no_function =
		probe_scope_function_at(page->scope, place->object, place->address,
					place->is_inlined ? place->name : NULL, &page->function);
	if (no_function)
		page->function = NULL;
	else if (page->function->source)
		return NULL;

	uint8_t code[UNBOUNDED_CODE_BYTES];
	struct symbol symbol = {.start = place->address};
	symbol.size = object_read(place->object, place->address, code, sizeof(code));
	if (!symbol.size)
		return explain_missing_code(place->object);
	if (page->function)
		return NULL;
	struct symbol extent;
	if (object_find_symbol(place->object, place->address, &extent))
		symbol = extent;
	else if (!place->starts_instruction)
		return error_create(_("Nothing in %s says where this code begins."),
				    object_identity(place->object)->name);
	vector_push(&page->symbols, symbol);
	page->lines_problem = TAKE(no_function);
	return NULL;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* For a stripped Go program. Until the lines are laid out, a span's `line` is a line's number. */
static void outline_plain_lines(struct browser_page *page, struct outline *outline)
{
	const struct symbol *symbol = page->symbols.items;
	const char *file;
	uint32_t line;
	if (!page->symbols.count ||
	    !object_find_plain_line(page->object, symbol->start, &file, &line))
		return;
	CLEANUP(disassembler_destroy_at_exit) struct disassembler *disassembler = NULL;
	AUTO_VECTOR instruction_list code = {0};
	AUTO_ERROR struct error *err = disassembler_create(page->object, &disassembler);
	if (!err)
		err = disassembler_read_range(disassembler, symbol->start,
					      symbol->start + symbol->size, NULL, 0, &code);
	if (err)
		return;

	page->file = file;
	page->declared_line = line;
	vector_for_each (instruction, &code) {
		uint64_t start = instruction->address;
		if (!object_find_plain_line(page->object, start, &file, &line) ||
		    !string_equal(file, page->file) || line < page->declared_line)
			continue;
		vector_push(&page->own_spans,
			    (struct page_span){start, start + instruction->size, line});
		vector_push(&outline->code_lines, line);
	}
	vector_sort(&outline->code_lines, compare_numbers);
}

static void outline_listing(struct browser_page *page, struct outline *outline)
{
	const struct listing *listing = outline->listing;
	page->listing = listing;
	page->file = listing->file;
	page->declared_line = listing->function ? listing->function->declared_line : 0;
	outline->first_line = listing->first_line;
	outline->last_line = listing->last_line;
	vector_for_each (line, &listing->lines) {
		vector_push(&outline->code_lines, line->number);
		vector_for_each (code, &line->code) {
			page_span_list *spans =
				code->inlined ? &page->inlined_spans : &page->own_spans;
			vector_push(spans,
				    (struct page_span){code->start, code->end, line->number});
		}
	}
}

static void outline_profile_lines(struct browser_page *page, struct outline *outline)
{
	/* The profile does not say where the function ends, nor always where it begins. */
	const uint32_t context_lines = 5;
	page->object = NULL;
	page->function = NULL;
	page->file = page->place.file;
	page->declared_line = page->place.declared_line;
	vector_for_each (line, &page->place.sampled_lines)
		vector_push(&outline->code_lines, *line);
	uint32_t last = vector_last(&outline->code_lines);
	outline->last_line = MAX(last, last + context_lines);
	if (!page->declared_line)
		outline->first_line =
			MAX(outline->code_lines.items[0], context_lines + 1) - context_lines;
}

static void open_source(struct browser_page *page, const struct outline *outline)
{
	struct source_request request = {
		.object = page->object,
		.path = page->file,
		.compilation_dir = outline->listing ? outline->listing->compilation_dir : NULL,
		.md5 = outline->listing ? outline->listing->md5 : NULL,
		.last_line = outline->code_lines.count ? vector_last(&outline->code_lines) : 0,
		.may_download = true,
		.cancel = &page->task.is_unwanted,
	};
	page->source_problem = source_file_open(
		object_store_options(browser_store(page->task.browser)), &request, &page->source);
}

static void add_line(struct browser_page *page, const struct outline *outline, uint32_t number,
		     bool has_code)
{
	struct source_line line = {
		.number = number,
		.text = page->source ? source_file_line(page->source, number) : NULL,
		.listed = outline->listing ? listing_find_line(outline->listing, number) : NULL,
		.has_code = has_code,
	};
	vector_push(&page->lines, line);
}

/* Every line with code, and those around them as far as the source has text. */
static void lay_out_lines(struct browser_page *page, const struct outline *outline)
{
	uint32_t text_end = page->source ? source_file_line_count(page->source) : 0;
	uint64_t next = outline->first_line ? outline->first_line : page->declared_line;
	if (!next)
		next = outline->code_lines.count ? outline->code_lines.items[0] : 1;
	vector_for_each (number, &outline->code_lines) {
		if (page->lines.count && *number <= vector_last(&page->lines).number)
			continue;
		for (; next < *number && next <= text_end && page->lines.count < PAGE_MAX_LINES;
		     next++)
			add_line(page, outline, next, false);
		add_line(page, outline, *number, true);
		next = (uint64_t)*number + 1;
	}
	for (; next <= MIN(outline->last_line, text_end) && page->lines.count < PAGE_MAX_LINES;
	     next++)
		add_line(page, outline, next, false);
}

static int compare_spans(const void *a, const void *b)
{
	return COMPARE(((const struct page_span *)a)->start, ((const struct page_span *)b)->start);
}

/* Where a function is inlined in itself, spans nest: the outermost keeps the code. */
static void index_spans(const struct browser_page *page, page_span_list *spans)
{
	vector_sort(spans, compare_spans);
	size_t kept = 0;
	vector_for_each (span, spans) {
		struct page_span next = *span;
		next.line = browser_page_line_numbered(page, next.line);
		if (kept)
			next.start = MAX(next.start, spans->items[kept - 1].end);
		if (next.start < next.end)
			spans->items[kept++] = next;
	}
	spans->count = kept;
}

static struct error *find_lines(struct browser_page *page, struct outline *outline)
{
	const struct browser_place *place = &page->place;
	struct error *err;
	if (place->kind == PLACE_NAME)
		err = find_by_name(page, outline);
	else if (place->kind == PLACE_POINT)
		err = browser_page_find_point(page);
	else if (place->kind == PLACE_ADDRESS)
		err = find_by_address(page);
	else
		err = error_create(
			place->sampled_lines.count
				? _("These lines are the profile's: it does not say where the code is.")
				: _("The profile has only a name for this function: no lines, and no binary."));
	if (err && place->sampled_lines.count) {
		page->lines_problem = err;
		outline_profile_lines(page, outline);
		return NULL;
	}
	if (err || page->point.event_sites.count)
		return err;

	if (page->function) {
		vector_for_each (symbol, &page->function->symbols)
			vector_push(&page->symbols, *symbol);
		if (!outline->listing)
			page->lines_problem = probe_function_listing(page->scope, page->function,
								     &outline->listing);
	}
	if (page->function && page->symbols.count) {
		struct probe_site entry = probe_scope_site_at(page->scope, page->object,
							      page->symbols.items[0].start);
		page->merging = probe_site_describe_merging(&entry);
	}
	if (page->lines_problem) {
		outline->listing = NULL;
		outline_plain_lines(page, outline);
	} else {
		outline_listing(page, outline);
	}
	return NULL;
}

static void page_load(struct browser_task *task)
{
	struct browser_page *page = (struct browser_page *)task;
	struct outline outline = {0};
	if (page->place.object)
		page->object_generation = object_generation(page->place.object);
	page->failure = find_lines(page, &outline);
	page->name =
		page->function && page->function->name ? page->function->name : page->place.name;
	if (!page->failure && page->file) {
		open_source(page, &outline);
		lay_out_lines(page, &outline);
		index_spans(page, &page->own_spans);
		index_spans(page, &page->inlined_spans);
	}
	vector_deinit(&outline.code_lines);
}

static void page_deinit(struct browser_task *task)
{
	struct browser_page *page = (struct browser_page *)task;
	object_release(page->place.object, HOLD_TABLES);
	browser_place_deinit(&page->place);
	page_point_deinit(&page->point);
	free(page->merging);
	error_destroy(page->failure);
	error_destroy(page->lines_problem);
	error_destroy(page->source_problem);
	source_file_close(page->source);
	vector_deinit(&page->symbols);
	vector_deinit(&page->lines);
	vector_deinit(&page->own_spans);
	vector_deinit(&page->inlined_spans);
}

struct browser_page *browser_page_request(struct browser *browser,
					  const struct browser_place *place)
{
	struct browser_page *page = xcalloc(1, sizeof(*page));
	page->place = browser_place_copy(place);
	object_hold(page->place.object, HOLD_TABLES);
	browser_submit(browser, &page->task, NULL, page_load, page_deinit);
	return page;
}
