/* Draws waits, wakers, and each thread's split of its time. */
#include "views/table_waits.h"

#include "app/names.h"
#include "base/memory.h"
#include "views/process_titles.h"
#include "widgets/figures.h"
#include "widgets/short_name.h"

enum { TIME_WIDTH = 8, COUNT_WIDTH = 8, SPLIT_WIDTH = 9, MOST_COUNT_SPELLED = 999999 };
/* The narrowest screens with room for each part. */
enum {
	WIDTH_FOR_TIME = 48,
	WIDTH_FOR_WAITS = 72,
	WIDTH_FOR_LONG_STATE = 100,
	LEAST_NAME_WIDTH = 8
};

static const struct {
	const char *heading, *word, *letter;
	style look;
} states[THREAD_STATE_COUNT] = {
	[THREAD_RUNNING] = {N_("Running"), N_("running"), "R", STYLE_GOOD},
	[THREAD_SLEEPING] = {N_("Asleep"), N_("sleeping"), "S", STYLE_FAINT},
	[THREAD_UNINTERRUPTIBLE] = {N_("Unintr."), N_("uninterruptible"), "D", STYLE_HOT},
	[THREAD_RUNNABLE] = {N_("Runnable"), N_("runnable"), "Q", STYLE_WARM},
	[THREAD_GONE] = {NULL, N_("exited"), "X", STYLE_FAINT},
};

static const struct row_waits *waits_of(const struct outline_item *item)
{
	return item->kind == ITEM_ROW ? ((const struct snapshot_row *)item->data)->waits : NULL;
}

size_t table_count_wait_children(const struct outline_item *parent)
{
	if (parent->kind == ITEM_WAKER)
		return ((const struct row_waker *)parent->data)->frame_count;
	return waits_of(parent) ? waits_of(parent)->waker_count : 0;
}

struct outline_item table_wait_child(const struct outline_item *parent, size_t index)
{
	if (parent->kind == ITEM_WAKER)
		return (struct outline_item){
			index + 1, ITEM_WAKER_FRAME,
			((const struct row_waker *)parent->data)->frames[index]};
	const struct row_waker *waker = &waits_of(parent)->wakers[index];
	return (struct outline_item){waker->id, ITEM_WAKER, waker};
}

enum wait_columns { NO_COLUMNS, TIME_ALONE, TIME_AND_WAITS, SPLIT_OF_TIME };

static enum wait_columns choose_columns(const struct table *table, const struct pen *pen)
{
	if (!snapshot_span(app_snapshot(table->view.app)) || pen->canvas.width < WIDTH_FOR_TIME)
		return NO_COLUMNS;
	if (pen->canvas.width < WIDTH_FOR_WAITS || table->ops->is_tree)
		return TIME_ALONE;
	return table->ops->has_no_self ? SPLIT_OF_TIME : TIME_AND_WAITS;
}

void table_draw_wait_headings(const struct table *table, struct pen *pen)
{
	enum wait_columns columns = choose_columns(table, pen);
	for (enum thread_state state = 0; columns == SPLIT_OF_TIME && state < THREAD_GONE; state++)
		if (states[state].heading)
			pen_column(pen, SPLIT_WIDTH, ALIGN_RIGHT, STYLE_HEADING,
				   _(states[state].heading));
	if (columns == TIME_ALONE || columns == TIME_AND_WAITS)
		pen_column(pen, TIME_WIDTH, ALIGN_RIGHT, STYLE_HEADING, _("Time"));
	if (columns == TIME_AND_WAITS) {
		pen_column(pen, COUNT_WIDTH, ALIGN_RIGHT, STYLE_HEADING, _("Waits"));
		pen_column(pen, TIME_WIDTH, ALIGN_RIGHT, STYLE_HEADING, _("Longest"));
	}
}

static void draw_time(struct pen *pen, int width, style look, uint64_t ns)
{
	pen_column(pen, width, ALIGN_RIGHT, look, ns ? figure_time(ns).text : "");
}

static void draw_count(struct pen *pen, uint64_t count)
{
	AUTO_FREE char *millions =
		count > MOST_COUNT_SPELLED ? xasprintf("%.1fM", (double)count / 1e6) : NULL;
	pen_column(pen, COUNT_WIDTH, ALIGN_RIGHT, STYLE_PLAIN,
		   count ? millions ?: figure_count(count).text : "");
}

void table_draw_wait_figures(const struct table *table, const struct outline_item *item,
			     struct amount amount, struct pen *pen)
{
	enum wait_columns columns = choose_columns(table, pen);
	const struct row_waits none = {0}, *waits = waits_of(item) ?: &none;
	for (enum thread_state state = 0; columns == SPLIT_OF_TIME && state < THREAD_GONE; state++)
		if (states[state].heading)
			draw_time(pen, SPLIT_WIDTH, waits->is_idle ? STYLE_FAINT : STYLE_PLAIN,
				  waits->by_state[state]);
	if (columns == TIME_ALONE || columns == TIME_AND_WAITS)
		draw_time(pen, TIME_WIDTH, STYLE_PLAIN, amount.weight);
	if (columns == TIME_AND_WAITS) {
		draw_count(pen, waits->count);
		draw_time(pen, TIME_WIDTH, STYLE_PLAIN, waits->longest_ns);
	}
}

static void draw_place(struct pen *pen, const struct wait_place *place)
{
	/* A long name must leave room for what it waits in. */
	bool has_room = pen_room(pen) >= 3 * LEAST_NAME_WIDTH;
	int spare = has_room && (place->call || place->kernel) ? pen_room(pen) / 3 : 0;
	struct pen site = *pen;
	site.canvas.width -= text_width(place->site->name) > pen_room(pen) - spare ? spare : 0;
	if (place->site->is_marker)
		pen_write(&site, STYLE_FAINT, _("(no stack)"));
	else
		pen_function(&site, place->site);
	pen->x = site.x;
	const struct snapshot_function *inner[] = {place->call, place->kernel};
	for (size_t i = 0; i < ARRAY_COUNT(inner); i++) {
		if (!inner[i] ||
		    pen_room(pen) < MIN(3 + text_width(inner[i]->name), LEAST_NAME_WIDTH))
			continue;
		pen_write(pen, STYLE_FAINT, theme_is_unicode() ? " → " : " > ");
		pen_name(pen, object_style(inner[i]->object),
			 inner[i]->name + strspn(inner[i]->name, "_"), 0);
	}
}

/* At the end of the row. Returns a pen for the name, which stops short of it. */
static struct pen draw_state(struct pen *pen, enum thread_state state, bool is_idle)
{
	if (!is_idle && !states[state].word)
		return *pen;
	const char *word = is_idle ? _("idle") : _(states[state].word);
	if (!is_idle && state == THREAD_UNINTERRUPTIBLE && pen->canvas.width < WIDTH_FOR_LONG_STATE)
		word = _("unintr.");
	if (pen_room(pen) < text_width(word) + 2 + LEAST_NAME_WIDTH)
		word = is_idle ? "I" : states[state].letter;
	int start = MAX(pen->canvas.width - text_width(word) - 1, pen->x);
	struct pen end = pen_at(pen->canvas, start, pen->y);
	pen_write(&end, states[state].look, word);
	return pen_at(canvas_part(pen->canvas, 0, 0, start - 1, pen->canvas.height), pen->x,
		      pen->y);
}

static void draw_waker(struct pen *pen, const struct row_waker *waker)
{
	AUTO_FREE char *name = row_waker_name(waker);
	pen_printf(pen, STYLE_WARM, _("woken by %s"), name);
	if (!waker->place.site)
		return;
	pen_write(pen, STYLE_WARM, ": ");
	draw_place(pen, &waker->place);
}

bool table_draw_wait_name(const struct table *table, const struct outline_item *item,
			  struct pen *pen)
{
	const struct row_waits *waits = waits_of(item);
	const struct snapshot_row *row = item->data;
	const struct app *app = table->view.app;
	if (item->kind == ITEM_WAKER) {
		draw_waker(pen, item->data);
	} else if (waits && waits->place.site) {
		struct pen name = draw_state(pen, waits->state, false);
		draw_place(&name, &waits->place);
		pen->x = pen->canvas.width;
	} else if (waits && table->ops->has_no_self) {
		bool is_of_now = app_status(app)->is_live &&
				 !snapshot_query(app_snapshot(app))->to_ns &&
				 !table_describe(table, item).is_process;
		struct pen name = draw_state(pen, is_of_now ? row->thread->state : THREAD_UNKNOWN,
					     waits->is_idle);
		pen_write(&name, waits->is_idle ? STYLE_FAINT : STYLE_PLAIN, row->thread->name);
		pen_process_title(&name, table->view.app, row->thread);
		pen->x = pen->canvas.width;
	} else {
		return false;
	}
	return true;
}
