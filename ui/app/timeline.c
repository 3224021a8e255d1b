/* The strip of activity, and choosing a stretch of time on it. */
#include <math.h>

#include "app/app_state.h"
#include "base/clock.h"
#include "base/memory.h"
#include "widgets/figures.h"

/* A long live run shows only its latest stretch, so that a recent spike can be picked out. */
#define LIVE_SPAN_NS (60 * NS_PER_SECOND)

static const uint32_t round_steps_ms[] = {100,	 200,	500,   1000,   2000,	5000,
					  10000, 30000, 60000, 300000, 1800000, 7200000};

/* The shortest round step that is at least so long, or the longest. */
static uint64_t round_step_ns(uint64_t least_ns)
{
	size_t i = 0;
	while (i + 1 < ARRAY_COUNT(round_steps_ms) && round_steps_ms[i] * NS_PER_MS < least_ns)
		i++;
	return round_steps_ms[i] * NS_PER_MS;
}

static const struct snapshot_totals *totals_of(const struct app *app)
{
	return snapshot_totals(app->feed.snapshot);
}

/* A snapshot that is made during a pause knows of later times too. */
static uint64_t present_ns(const struct app *app)
{
	return app->feed.is_paused ? app->feed.paused_to_ns : totals_of(app)->now_ns;
}

static uint64_t history_ns(const struct app *app)
{
	return present_ns(app) - MIN(totals_of(app)->first_ns, present_ns(app));
}

static uint64_t fitting_step_ns(const struct app *app, int cells)
{
	uint64_t span_ns = history_ns(app);
	if (app->feed.status.phase == ENGINE_SAMPLING)
		span_ns = MIN(span_ns, LIVE_SPAN_NS);
	return round_step_ns(span_ns / (uint64_t)MAX(cells - 1, 1));
}

/* Steps start at multiples of their length, so that the strip's past holds still. */
static uint64_t step_start_ns(uint64_t time_ns, uint64_t step_ns)
{
	return time_ns - time_ns % step_ns;
}

static uint64_t last_step_ns(const struct app *app, uint64_t step_ns)
{
	return step_start_ns(MAX(present_ns(app), 1) - 1, step_ns);
}

/* Draws the steps up to the one that starts at last_ns, or from the first if they leave room. */
static void draw_strip(struct app *app, struct canvas canvas, uint64_t step_ns, uint64_t last_ns)
{
	const struct snapshot_totals *totals = totals_of(app);
	if (canvas.width == 0)
		return;
	uint64_t first_ns = step_start_ns(MIN(totals->first_ns, last_ns), step_ns);
	int cells = (int)MIN((uint64_t)canvas.width, (last_ns - first_ns) / step_ns + 1);
	uint64_t from_ns = last_ns - (uint64_t)(cells - 1) * step_ns;
	canvas = canvas_part(canvas, canvas.width - cells, 0, cells, 1);
	app->strip = (struct strip){canvas, from_ns, step_ns};

	AUTO_FREE double *rates = xcalloc((size_t)cells, sizeof(*rates));
	snapshot_activity(app->feed.snapshot, from_ns, last_ns + step_ns, rates, (size_t)cells);
	double highest = 0;
	for (int i = 0; i < cells; i++)
		highest = fmax(highest, rates[i]);

	const struct snapshot_query *query = &app->feed.query;
	struct pen pen = pen_at(canvas, 0, 0);
	for (int i = 0; i < cells; i++) {
		uint64_t start_ns = from_ns + (uint64_t)i * step_ns;
		style look = start_ns + step_ns > totals->from_ns ? STYLE_KERNEL : STYLE_FAINT;
		if (query->to_ns)
			look = start_ns == query->from_ns ? STYLE_HOT : STYLE_FAINT;
		unsigned eighths =
			rates[i] > 0 ? (unsigned)fmax(round(8 * rates[i] / highest), 1) : 0;
		pen_write(&pen, look,
			  eighths ? theme_spark_glyph(eighths) : theme_glyph(GLYPH_DOT));
	}
}

void timeline_draw_small(struct app *app, struct canvas canvas)
{
	if (!app->feed.snapshot || present_ns(app) == 0)
		return;
	uint64_t step_ns = fitting_step_ns(app, canvas.width);
	draw_strip(app, canvas, step_ns, last_step_ns(app, step_ns));
}

void timeline_draw_wide(struct app *app, struct canvas canvas)
{
	const struct snapshot_query *query = &app->feed.query;
	uint64_t step_ns = query->to_ns - query->from_ns, width = (uint64_t)canvas.width;
	uint64_t first_ns = step_start_ns(totals_of(app)->first_ns, step_ns);
	uint64_t last_ns =
		MAX(query->from_ns + width / 2 * step_ns, first_ns + (width - 1) * step_ns);
	uint64_t newest_ns = MAX(last_step_ns(app, step_ns), query->from_ns);
	draw_strip(app, canvas, step_ns, MIN(last_ns, newest_ns));

	struct canvas strip = app->strip.canvas;
	if (strip.width == 0)
		return;
	int x = strip.x - canvas.x + (int)((query->from_ns - app->strip.from_ns) / step_ns);
	uint64_t now_ns = present_ns(app);
	AUTO_FREE char *label =
		app->feed.status.phase == ENGINE_SAMPLING
			? xasprintf(_("%s ago"),
				    figure_duration(now_ns - MIN(query->from_ns, now_ns)).text)
			: xasprintf(_("at %.1f s"), (double)query->from_ns / NS_PER_SECOND);
	int label_width = text_width(label);
	struct pen pen = pen_at(canvas, x, 1);
	pen_glyph(&pen, STYLE_ACCENT, GLYPH_POINTER);
	pen.x = x > label_width ? x - label_width - 1 : x + 2;
	pen_write(&pen, STYLE_ACCENT, label);
}

static void select_step(struct app *app, uint64_t time_ns, uint64_t step_ns)
{
	struct snapshot_query *query = &app->feed.query;
	query->from_ns = step_start_ns(time_ns, step_ns);
	query->to_ns = query->from_ns + step_ns;
	narrowing_begin(app, BY_TIME,
			xasprintf(_("only %.1f s to %.1f s"),
				  (double)query->from_ns / NS_PER_SECOND,
				  (double)query->to_ns / NS_PER_SECOND));
}

void timeline_step(struct app *app, bool forward)
{
	const struct snapshot_query *query = &app->feed.query;
	uint64_t step_ns = query->to_ns - query->from_ns;
	if (!query->to_ns) {
		uint64_t span_ns = history_ns(app);
		/* Shorter steps hold too few samples, unless the whole profile is short. */
		step_ns = MAX(fitting_step_ns(app, app->body.width - 2),
			      round_step_ns(MIN(span_ns / 10, NS_PER_SECOND)));
		if (!forward)
			select_step(app, present_ns(app) - MIN(step_ns / 2, span_ns), step_ns);
		else if (app->feed.status.phase != ENGINE_SAMPLING)
			select_step(app, totals_of(app)->first_ns, step_ns);
	} else if (forward && query->to_ns >= present_ns(app)) {
		narrowing_end(app, BY_TIME);
	} else if (forward) {
		select_step(app, query->to_ns, step_ns);
	} else if (query->from_ns > totals_of(app)->first_ns) {
		select_step(app, query->from_ns - step_ns, step_ns);
	}
}

void timeline_click(struct app *app, int x)
{
	select_step(app, app->strip.from_ns + (uint64_t)x * app->strip.step_ns, app->strip.step_ns);
}

void timeline_change_length(struct app *app)
{
	const struct snapshot_query *query = &app->feed.query;
	uint64_t step_ns = query->to_ns - query->from_ns, longer_ns = round_step_ns(step_ns + 1);
	uint64_t span_ns = history_ns(app);
	bool can_grow = longer_ns > step_ns && longer_ns < span_ns;
	select_step(app, MAX(query->from_ns, totals_of(app)->first_ns),
		    can_grow ? longer_ns : round_step_ns(0));
}
