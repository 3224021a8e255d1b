/* The actions that the view on top leaves to the app. */
#include "app/app_state.h"
#include "app/pages.h"
#include "app/probe_panel.h"

static void go_back(struct app *app)
{
	const struct layer *top = &vector_last(&app->tabs[app->tab]);
	bool is_pushed = app->tabs[app->tab].count > 1;
	enum narrowing latest = narrowing_latest(app, is_pushed ? top->step : 0);
	if (latest == BY_HIDING && top->view->ops->keys & KEYS_SAMPLES)
		hiding_undo(app);
	else if (latest != NARROWING_COUNT && top->view->ops->keys & KEYS_SAMPLES)
		narrowing_end(app, latest);
	else if (is_pushed || app->tab == TAB_PROBES)
		app_pop_view(app);
}

static void toggle_downloads(struct app *app)
{
	struct download_progress progress = object_store_download_progress(app->store);
	if (progress.waiting && !progress.is_cancelled) {
		object_store_cancel_downloads(app->store);
		app_say(app, _("The downloads are cancelled. Press %s to try them again."),
			action_key_name(ACTION_DOWNLOADS).text);
	} else {
		object_store_retry_downloads(app->store);
		if (!object_store_download_progress(app->store).waiting)
			app_say(app, _("There is nothing to download."));
	}
}

/* The actions that need a profile. */
static void act_on_profile(struct app *app, enum action action, const struct selection *selection)
{
	switch (action) {
	case ACTION_PROBE:
	case ACTION_TIME:
		probe_panel_request_row(probe_panel_of(app), selection->function,
					action == ACTION_TIME ? REQUEST_CALL : REQUEST_ENTRY, NULL);
		break;
	case ACTION_SAVE:
		save_ask(app);
		break;
	default:
		controls_act(app, action, selection);
	}
}

void app_act(struct app *app, enum action action)
{
	struct view *view = app_top_view(app);
	if (action == ACTION_NONE || (view->ops->act && view->ops->act(view, action)))
		return;
	for (enum tab tab = 0; tab < TAB_COUNT; tab++)
		if (action == app->routes->tabs[tab].action)
			app_show_tab(app, tab);

	struct selection selection = {0};
	if (view->ops->selection && app_snapshot(app))
		selection = view->ops->selection(view);
	if (app->routes->open(app, action, app_snapshot(app) ? &selection : NULL))
		return;
	switch (action) {
	case ACTION_QUIT:
		app->is_quitting = true;
		break;
	case ACTION_BACK:
		go_back(app);
		break;
	case ACTION_REDRAW:
		terminal_invalidate(app->terminal);
		break;
	case ACTION_HELP:
		app_push_view(app, help_page_create(view->ops->keys));
		break;
	case ACTION_NOTES:
		app_push_view(app, notes_page_create());
		break;
	case ACTION_OUTPUT:
		if (app->feed.status.has_command)
			app_push_view(app, output_page_create());
		else
			app_say(app, _("There is no output to show: no command was launched."));
		break;
	case ACTION_DOWNLOADS:
		toggle_downloads(app);
		break;
	default:
		if (app_snapshot(app))
			act_on_profile(app, action, &selection);
	}
}
