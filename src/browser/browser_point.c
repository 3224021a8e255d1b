/* Finds the page for a point that is no function's name: an instruction, a tracepoint or a marker.
 */
#include "browser/browser_point.h"

#include "base/memory.h"
#include "base/text.h"
#include "sites/points.h"

static char *describe_frames(const char *typed, const site_frame_list *frames)
{
	struct text text = {0};
	vector_for_each (frame, frames) {
		const char *file = frame->file ? path_basename(frame->file) : "?";
		if (frame == frames->items)
			text_printf(&text, _("%s is in %s at %s:%u"), typed, frame->name, file,
				    frame->line);
		else
			text_printf(&text, _(", inlined in %s at %s:%u"), frame->name, file,
				    frame->line);
	}
	return text_take(&text);
}

/* The function that owns the code comes first: what a header inlines may have countless copies. */
static struct error *find_instruction(struct browser_page *page, const struct probe_point *point)
{
	struct probe_site site;
	AUTO_VECTOR site_frame_list frames = {0};
	TRY(probe_scope_locate(page->scope, point, &site));
	probe_site_frames(&site, site.address, &frames);
	page->object = site.object;
	page->function = site.function;
	page->point = (struct page_point){.is_instruction = true, .address = site.address};
	if (!frames.count)
		return NULL;
	page->choice_count = frames.count;
	const struct site_frame *frame = &vector_last(&frames) - page->place.choice % frames.count;
	page->point.frames = describe_frames(page->place.name, &frames);
	page->point.call_before = probe_site_describe_call_before(&site);
	TRY(probe_scope_function_at(page->scope, site.object, site.address,
				    frame->is_inlined ? frame->name : NULL, &page->function));
	/* The line table may give the instruction to a header, with no inlined call to say so. */
	const char *file = page->function->file;
	if (file && frame->file && string_equal(path_basename(file), path_basename(frame->file)))
		page->point.line = frame->line;
	return NULL;
}

struct error *browser_page_find_point(struct browser_page *page)
{
	CLEANUP(probe_point_deinit) struct probe_point point = {0};
	TRY(probe_point_parse(page->place.name, &point));
	if (page->place.object)
		page->scope = browser_scope_of(&page->task, page->place.object);
	else
		TRY(browser_target_scope(&page->task, &page->scope));
	page->scope = probe_scope_for_point(page->scope, &point);
	if (point.kind != POINT_TRACEPOINT && point.kind != POINT_MARKER)
		return find_instruction(page, &point);
	TRY(probe_scope_resolve(page->scope, &point, &page->point.event_sites));
	page->object = page->point.event_sites.items[0].object;
	return NULL;
}

void page_point_deinit(struct page_point *point)
{
	vector_deinit(&point->event_sites);
	free(point->frames);
	free(point->call_before);
}
