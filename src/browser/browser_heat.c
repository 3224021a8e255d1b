/* Joins the line browser's pages to a profile: where a sampled function is, and how hot a line. */
#include "base/memory.h"
#include "base/text.h"
#include "browser/browser_page.h"

/* The file that declares the function, or else the one with most of its time. */
static const char *main_file(const struct snapshot_function *function,
			     const struct line_heat *lines, size_t count)
{
	const struct line_heat *hottest = NULL;
	for (const struct line_heat *line = lines; line && line < lines + count; line++) {
		if (line->file && string_equal(line->file, function->file))
			return line->file;
		if (line->file &&
		    (!hottest || line->heat.total.weight > hottest->heat.total.weight))
			hottest = line;
	}
	return hottest ? hottest->file : function->file;
}

struct browser_place browser_place_of_sample(const struct snapshot *snapshot,
					     const struct snapshot_function *function)
{
	const struct snapshot_object *object = function->object;
	const struct snapshot_row *row = snapshot_find_function(snapshot, function->id);
	bool has_binary = object->handle && !object->has_foreign_addresses;
	AUTO_FREE struct line_heat *lines = NULL;
	size_t count = row ? heat_by_line(snapshot, function->id, &lines) : 0;

	struct browser_place place = {
		.kind = has_binary ? PLACE_ADDRESS : PLACE_PROFILE,
		.name = xstrdup(function->name),
		.object = object->handle,
		.address = function->address,
		.is_inlined = function->is_inlined,
		/* A caller's address is the last byte of its call. */
		.starts_instruction = row && !row->waits && row->self.count == row->total.count,
		.file = xstrdup_or_null(main_file(function, lines, count)),
		.sampled_function = function->id,
		.sampled_start = function->linkage_name ? function->start : 0,
		.declared_line = function->line,
	};
	for (size_t i = 0; i < count; i++)
		if (lines[i].line && place.file && string_equal(lines[i].file, place.file))
			vector_push(&place.sampled_lines, lines[i].line);
	return place;
}

struct browser_place browser_place_copy(const struct browser_place *place)
{
	struct browser_place copy = *place;
	copy.name = xstrdup(place->name);
	copy.file = xstrdup_or_null(place->file);
	memset(&copy.sampled_lines, 0, sizeof(copy.sampled_lines));
	vector_for_each (line, &place->sampled_lines)
		vector_push(&copy.sampled_lines, *line);
	return copy;
}

void browser_place_deinit(struct browser_place *place)
{
	free(place->name);
	free(place->file);
	vector_deinit(&place->sampled_lines);
}

static int compare_address_to_span(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct page_span *span = item;
	return address < span->start ? -1 : address >= span->end;
}

static size_t find_line(const page_span_list *spans, uint64_t address)
{
	const struct page_span *span = spans->count
					       ? bsearch(&address, spans->items, spans->count,
							 sizeof(*span), compare_address_to_span)
					       : NULL;
	return span ? span->line : HEAT_NO_BUCKET;
}

size_t browser_page_line_at(const struct browser_page *page, uint64_t address)
{
	size_t line = find_line(&page->own_spans, address);
	return line != HEAT_NO_BUCKET ? line : find_line(&page->inlined_spans, address);
}

size_t browser_page_line_numbered(const struct browser_page *page, uint32_t number)
{
	size_t low = 0, high = page->lines.count ? page->lines.count - 1 : 0;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (page->lines.items[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool browser_page_is_out_of_line(const struct browser_page *page, uint64_t address)
{
	vector_for_each (symbol, &page->symbols)
		if (address - symbol->start < symbol->size)
			return true;
	return false;
}

/* Code on none of the page's lines goes to a bucket after theirs. */
static size_t classify_any_code(uint64_t address, void *context)
{
	const struct browser_page *page = context;
	size_t line = browser_page_line_at(page, address);
	return line == HEAT_NO_BUCKET && browser_page_is_out_of_line(page, address)
		       ? page->lines.count
		       : line;
}

static size_t classify_own_code(uint64_t address, void *page)
{
	return find_line(&((const struct browser_page *)page)->own_spans, address);
}

static void heat_from_profile_lines(const struct browser_page *page,
				    const struct snapshot *snapshot, struct heat *heat)
{
	AUTO_FREE struct line_heat *lines = NULL;
	size_t count = heat_by_line(snapshot, page->place.sampled_function, &lines);
	memset(heat, 0, (page->lines.count + 1) * sizeof(*heat));
	for (size_t i = 0; i < count; i++) {
		size_t index = browser_page_line_numbered(page, lines[i].line);
		if (page->lines.items[index].number == lines[i].line &&
		    string_equal(lines[i].file, page->file))
			heat[index] = lines[i].heat;
	}
}

struct amount browser_page_heat(const struct browser_page *page, const struct snapshot *snapshot,
				struct heat *heat)
{
	size_t count = page->lines.count;
	if (!page->object) {
		const struct snapshot_row *row =
			snapshot_find_function(snapshot, page->place.sampled_function);
		heat_from_profile_lines(page, snapshot, heat);
		return row ? row->total : (struct amount){0};
	}
	const struct snapshot_object *object = snapshot_find_object(snapshot, page->object);
	struct amount total =
		heat_by_bucket(snapshot, object, classify_any_code, (void *)page, heat, count + 1);
	/* An inlined body is a callee like any other, as it is in Top. */
	if (!snapshot_query(snapshot)->no_inline && !snapshot_query(snapshot)->tucks_inlined &&
	    page->inlined_spans.count)
		heat_self_by_bucket(snapshot, object, classify_own_code, (void *)page, heat, count);
	return total;
}
