/* Follows a line into what it calls, asking which where it calls several functions. */
#include "base/memory.h"
#include "browser_view/browser_view_state.h"

struct choice_view {
	struct view view;
	struct call_list *calls;
	struct list list;
};

static void open_place(struct app *app, const struct browser_place *place)
{
	app_push_view(app, &browser_view_create(app, place)->view);
}

static void choice_draw(struct view *base, struct canvas canvas)
{
	struct choice_view *view = (struct choice_view *)base;
	size_t count = view->calls->places.count;
	struct pen pen = pen_at(canvas, 1, 0);
	pen_write(&pen, STYLE_HEADING, _("Which call?"));
	canvas = canvas_below(canvas, 1);
	list_fit(&view->list, count, canvas.height);
	for (int y = 0; y < canvas.height && view->list.top + (size_t)y < count; y++) {
		const struct browser_place *place = &view->calls->places.items[view->list.top + y];
		pen = pen_at(canvas, 2, y);
		pen_printf(&pen, STYLE_PLAIN, "%s  ", place->name);
		pen_write(&pen, place->is_inlined ? STYLE_INLINED : STYLE_FAINT,
			  place->is_inlined ? _("inlined") : object_identity(place->object)->name);
	}
	canvas_select_row(canvas, (int)(view->list.cursor - view->list.top));
}

static bool choice_act(struct view *base, enum action action)
{
	struct choice_view *view = (struct choice_view *)base;
	if (action != ACTION_ENTER)
		return list_move(&view->list, view->calls->places.count, action);
	app_pop_view(base->app);
	open_place(base->app, &view->calls->places.items[view->list.cursor]);
	return true;
}

static void choice_click(struct view *base, UNUSED int x, int y)
{
	struct choice_view *view = (struct choice_view *)base;
	if (list_click(&view->list, view->calls->places.count, y - 1))
		choice_act(base, ACTION_ENTER);
}

static void choice_hints(UNUSED struct view *base, struct hints *hints)
{
	hints_add(hints, ACTION_ENTER, _("open"));
	hints_add(hints, ACTION_BACK, NULL);
}

static void choice_destroy(struct view *base)
{
	browser_release(((struct choice_view *)base)->calls);
	free(base);
}

static const struct view_ops choice_ops = {
	.destroy = choice_destroy,
	.draw = choice_draw,
	.act = choice_act,
	.click = choice_click,
	.hints = choice_hints,
};

void browser_view_open_callee(struct app *app, struct call_list *calls)
{
	if (calls->places.count > 1) {
		struct choice_view *view = xcalloc(1, sizeof(*view));
		view->view = (struct view){&choice_ops, app};
		view->calls = calls;
		app_push_view(app, &view->view);
		return;
	}
	if (calls->places.count)
		open_place(app, &calls->places.items[0]);
	else if (calls->missing)
		app_say(app, _("%s is in a library or module that is not at hand."),
			calls->missing);
	else if (calls->has_indirect_call)
		app_say(app, _("This calls through a pointer. Top shows where it went."));
	else
		app_say(app, _("Nothing is called here."));
	browser_release(calls);
}
