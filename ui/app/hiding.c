/* Hides functions and objects, so that their time shows as their callers'. */
#include "app/app_state.h"
#include "base/memory.h"
#include "widgets/short_name.h"

enum { LABEL_NAME_WIDTH = 24 };

static void show_hidden(struct app *app)
{
	AUTO_TEXT struct text names = {0};
	for (size_t i = app->feed.query.hidden_count; i-- > 0;)
		text_printf(&names, "%s%s", app->hidden_names[i], i ? ", " : "");
	if (names.count)
		narrowing_begin(app, BY_HIDING, xasprintf(_("hiding %s"), text_string(&names)));
	else
		narrowing_end(app, BY_HIDING);
}

void hiding_add(struct app *app, const struct selection *selection, bool whole_object)
{
	struct snapshot_query *query = &app->feed.query;
	const struct snapshot_function *function = whole_object ? NULL : selection->function;
	const struct snapshot_object *object = selection->object;
	if (function ? !function->id || function->is_marker
		     : !object || !object->id || !*object->name) {
		app_say(app, _("Only a function with samples, or a known object, can be hidden."));
	} else if (query->hidden_count == QUERY_MOST_HIDDEN) {
		app_say(app,
			_("At most %d can be hidden. Press %s to hide a whole object instead."),
			QUERY_MOST_HIDDEN, action_key_name(ACTION_HIDE_OBJECT).text);
	} else {
		app->hidden_names[query->hidden_count] =
			name_shorten(function ? function->name : object->name, LABEL_NAME_WIDTH);
		query->hidden[query->hidden_count++] =
			(struct hidden_code){function ? function->id : object->id, !function};
		show_hidden(app);
	}
}

void hiding_undo(struct app *app)
{
	size_t last = --app->feed.query.hidden_count;
	free(TAKE(app->hidden_names[last]));
	show_hidden(app);
}
