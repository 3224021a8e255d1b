/* Takes a page on to the build that has taken the place of its own. */
#include "browser_view/browser_view_state.h"
#include "kernel/kernel.h"
#include "kernel/module_list.h"

/* NULL while that module is not loaded. */
static struct object *loaded_module(struct object *old)
{
	struct object *module = NULL;
	const char *name = kernel_module_name(old);
	if (!module_read_serial(name) || !module_read_build_id(name).size)
		return NULL;
	AUTO_ERROR struct error *err = kernel_open_module(object_store_of(old), name, &module);
	return err ? NULL : module;
}

/* A file is known to have been built again only from a probe that followed it. */
static struct object *probed_successor(struct app *app, struct object *old)
{
	const char *path = object_identity(old)->path;
	bool is_gone = false;
	vector_for_each (report, probe_panel_reports(probe_panel_of(app))) {
		struct object *object = report->key.object;
		is_gone |= object == old && report->state == PROBE_GONE;
		if (is_gone && object && report->state == PROBE_ON &&
		    string_equal(object_identity(object)->path, path))
			return object;
	}
	return NULL;
}

void browser_view_follow_build(struct browser_view *view)
{
	struct app *app = view->view.app;
	const struct browser_page *page = view->page;
	if (!view->is_page_shown || view->next_page || !page->object || !page->name)
		return;
	/* A page that was opened on an unloaded build was meant to show that one. */
	bool is_unloaded = kernel_object_is_unloaded(page->object);
	view->has_seen_build_run |= !is_unloaded;
	struct object *next = !view->has_seen_build_run ? NULL
			      : is_unloaded		? loaded_module(page->object)
							: probed_successor(app, page->object);
	if (!next || next == page->object)
		return;
	struct browser_place place = {
		.kind = browser_view_shows_event(view) ? PLACE_POINT : PLACE_NAME,
		.name = (char *)(page->function ? page->function->name : page->place.name),
		.object = next,
		.choice = page->place.choice};
	view->next_page = browser_page_request(browser_view_browser(app), &place);
	app_say(app, _("%s is another build now, which this page shows."),
		object_identity(next)->name);
}
