/* Which view each tab is, and which view each action opens. */
#include "views/routes.h"

#include "browser_view/browser_view.h"
#include "browser_view/path_view.h"
#include "views/details.h"
#include "views/flame.h"
#include "views/probes.h"
#include "views/table.h"

static bool open_view(struct app *app, enum action action, const struct selection *selection)
{
	if (action == ACTION_FIND_FUNCTION)
		browser_view_open_finder(app);
	else if (action == ACTION_FOLDER || action == ACTION_SOURCE_DIR)
		browser_view_ask_folder(app);
	else if (action == ACTION_DETAILS && selection)
		app_push_view(app, details_page_create(app, selection));
	else if (action == ACTION_PATH && selection)
		probe_panel_request_row(probe_panel_of(app), selection->function, REQUEST_PATH,
					path_view_open);
	else if (action != ACTION_SOURCE || !selection)
		return false;
	else if (selection->function)
		browser_view_open_function(app, selection->function);
	else
		app_say(app, _("Only a function has source: move to one first."));
	return true;
}

const struct app_routes view_routes = {
	.tabs[TAB_TOP] = {ACTION_VIEW_TOP, top_view_create},
	.tabs[TAB_TREE] = {ACTION_VIEW_TREE, tree_view_create},
	.tabs[TAB_FLAME] = {ACTION_VIEW_FLAME, flame_view_create},
	.tabs[TAB_OBJECTS] = {ACTION_VIEW_OBJECTS, objects_view_create},
	.tabs[TAB_THREADS] = {ACTION_VIEW_THREADS, threads_view_create},
	.tabs[TAB_PROBES] = {ACTION_VIEW_PROBES, probes_view_create},
	.open = open_view,
};
