/* Moves the line browser's cursor: by heat, by mark and by search. */
#include "base/memory.h"
#include "browser_view/browser_view_state.h"

enum { SCROLL_COLUMNS = 8 };

/* Orders rows by Total, and those of equal heat from the top down. */
static bool is_hotter(const struct sheet *sheet, size_t a, size_t b)
{
	uint64_t left = sheet->heat.items[a].total.weight,
		 right = sheet->heat.items[b].total.weight;
	return left != right ? left > right : a < b;
}

/* The sampled row that ranks right after `from`, or right before; the end for HEAT_NO_BUCKET. */
static size_t find_by_rank(const struct sheet *sheet, size_t from, bool colder)
{
	size_t best = HEAT_NO_BUCKET;
	for (size_t row = 0; row < sheet->heat.count; row++) {
		if (row == from || !sheet->heat.items[row].total.count ||
		    (from != HEAT_NO_BUCKET && is_hotter(sheet, from, row) != colder))
			continue;
		if (best == HEAT_NO_BUCKET || is_hotter(sheet, row, best) == colder)
			best = row;
	}
	return best;
}

void browser_view_go_to_hottest(struct browser_view *view)
{
	struct sheet *sheet = browser_view_sheet(view);
	size_t row = find_by_rank(sheet, HEAT_NO_BUCKET, true);
	if (row != HEAT_NO_BUCKET)
		list_jump(&sheet->list, row);
}

static void step_by_heat(struct browser_view *view, bool colder)
{
	struct sheet *sheet = browser_view_sheet(view);
	size_t row = sheet->list.cursor < sheet->heat.count
			     ? find_by_rank(sheet, sheet->list.cursor, colder)
			     : HEAT_NO_BUCKET;
	if (row == HEAT_NO_BUCKET)
		row = find_by_rank(sheet, HEAT_NO_BUCKET, colder);
	if (row == HEAT_NO_BUCKET)
		app_say(view->view.app, _("No line here has samples."));
	else
		list_jump(&sheet->list, row);
}

typedef bool row_test(const struct browser_view *view, size_t row);

/* Goes to the nearest row past `from` that passes, around the ends. False if none does. */
static bool step_to(struct browser_view *view, size_t from, bool forward, row_test *test)
{
	size_t count = browser_view_row_count(view);
	for (size_t step = 1; step <= count; step++) {
		size_t row = (forward ? from + step : from + count - step) % count;
		if (test(view, row)) {
			list_jump(&browser_view_sheet(view)->list, row);
			return true;
		}
	}
	return false;
}

static bool row_matches(const struct browser_view *view, size_t row)
{
	AUTO_TEXT struct text text = {0};
	browser_view_row_text(view, row, &text);
	return strcasestr(text_string(&text), view->search) != NULL;
}

static void step_to_match(struct browser_view *view, size_t from, bool forward)
{
	if (!step_to(view, from, forward, row_matches))
		app_say(view->view.app, _("No line here has “%s”."), view->search);
}

static void search_changed(void *context, const char *text)
{
	struct browser_view *view = context;
	free(view->search);
	view->search = text[0] ? xstrdup(text) : NULL;
	size_t count = browser_view_row_count(view);
	if (!count)
		return;
	size_t origin = MIN(view->search_origin, count - 1);
	list_jump(&browser_view_sheet(view)->list, origin);
	if (view->search)
		step_to(view, origin + count - 1, true, row_matches);
}

static void search_answered(void *context, const char *text)
{
	struct browser_view *view = context;
	search_changed(view, text ? text : "");
	if (view->search && browser_view_row_count(view))
		step_to_match(view,
			      browser_view_sheet(view)->list.cursor + browser_view_row_count(view) -
				      1,
			      true);
}

void browser_view_ask_search(struct browser_view *view)
{
	view->search_origin = browser_view_sheet(view)->list.cursor;
	app_ask(view->view.app, &(struct question){.label = _("Search: "),
						   .changed = search_changed,
						   .answered = search_answered,
						   .context = view});
}

bool browser_view_move(struct browser_view *view, enum action action)
{
	struct list *list = &browser_view_sheet(view)->list;
	switch (action) {
	case ACTION_LEFT:
		view->scrolled_columns = MAX(view->scrolled_columns - SCROLL_COLUMNS, 0);
		break;
	case ACTION_RIGHT:
		view->scrolled_columns =
			MIN(view->scrolled_columns + SCROLL_COLUMNS, SOURCE_MAX_LINE_BYTES);
		break;
	case ACTION_HOTTEST_LINE:
		browser_view_go_to_hottest(view);
		break;
	case ACTION_NEXT_HOT:
	case ACTION_PREVIOUS_HOT:
		if (view->search)
			step_to_match(view, list->cursor, action == ACTION_NEXT_HOT);
		else
			step_by_heat(view, action == ACTION_NEXT_HOT);
		break;
	case ACTION_NEXT_MARK:
	case ACTION_PREVIOUS_MARK:
		if (!step_to(view, list->cursor, action == ACTION_NEXT_MARK,
			     browser_view_row_is_marked))
			app_say(view->view.app, _("No line here can take a probe."));
		break;
	default:
		return list_move(list, browser_view_row_count(view), action);
	}
	return true;
}
