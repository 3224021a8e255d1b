/* The top line: how much was sampled, of what, and how well. */
#include <inttypes.h>

#include "app/waiting.h"
#include "base/memory.h"
#include "snapshot/waits.h"
#include "widgets/figures.h"

enum { GAP = 2 };
enum fact {
	PROGRAM,
	BUSY,
	EVENT,
	WINDOW,
	IDLE,
	SAMPLES,
	LOST,
	THROTTLED,
	UNSAMPLED,
	MULTIPLEXED,
	FOLDED,
	COMPLETE,
	FACT_COUNT
};

struct wording {
	char *full, *brief; /* `brief` may be NULL */
	style style;
};

static struct wording word_busy(double busy, uint32_t cpus)
{
	int digits = busy < 0.995 ? 2 : 1;
	if (busy < 0)
		return (struct wording){0};
	if (cpus == 0)
		return (struct wording){xasprintf(_("%.*f CPUs busy"), digits, busy), NULL,
					STYLE_HEADING};
	return (struct wording){
		xasprintf(PLURAL("%.*f of %u CPU busy", "%.*f of %u CPUs busy", cpus), digits, busy,
			  cpus),
		xasprintf(PLURAL("%.*f/%u CPU busy", "%.*f/%u CPUs busy", cpus), digits, busy,
			  cpus),
		STYLE_HEADING};
}

static struct wording word_event(const struct snapshot_totals *totals)
{
	if (totals->event >= totals->event_count)
		return (struct wording){0};
	const struct profile_event *event = &totals->events[totals->event];
	/* A file that does not name its event says no more than the count of samples does. */
	if (totals->event_count == 1 && string_equal(event->name, "samples"))
		return (struct wording){0};

	AUTO_TEXT struct text text = {0};
	text_append(&text, event->name);
	if (totals->event_count > 1)
		text_printf(&text, " (%u/%zu)", totals->event + 1, totals->event_count);
	char *brief = xstrdup(text_string(&text));
	if (event->frequency_hz)
		text_printf(&text, " %" PRIu64 " Hz", event->frequency_hz);
	return (struct wording){text_take(&text), brief,
				totals->event_count > 1 ? STYLE_ACCENT : STYLE_PLAIN};
}

static char *word_window(const struct snapshot_query *query, const struct snapshot_totals *totals)
{
	struct figure covered = figure_duration(totals->to_ns - totals->from_ns);
	if (totals->now_ns == 0)
		return NULL;
	if (query->to_ns)
		return xstrdup(covered.text);
	if (query->window_ns)
		return xasprintf(_("last %s"), figure_duration(MIN(query->window_ns,
								   totals->to_ns - totals->from_ns))
						       .text);
	return xasprintf(_("all %s"), covered.text);
}

/* What kind of time it is comes first, and is the last to be left out. */
static void word_waiting(const struct snapshot *snapshot, struct wording facts[FACT_COUNT])
{
	for (enum fact fact = BUSY; fact <= SAMPLES; fact++) {
		if (fact != WINDOW) {
			free(TAKE(facts[fact].full));
			free(TAKE(facts[fact].brief));
		}
	}
	const char *kind = snapshot_span(snapshot) == SPAN_WALL ? _("wall time") : _("waiting");
	facts[BUSY] = (struct wording){xstrdup(kind), NULL, STYLE_ACCENT};
	facts[EVENT] = (struct wording){waiting_describe_threads(snapshot, false),
					waiting_describe_threads(snapshot, true), STYLE_HEADING};
	facts[IDLE] = (struct wording){waiting_describe_idle(snapshot), NULL, STYLE_WARM};
	if (!snapshot_totals(snapshot)->lost)
		free(TAKE(facts[LOST].full));
	if (facts[COMPLETE].style == STYLE_PLAIN)
		free(TAKE(facts[COMPLETE].full));
}

static void word_coverage(const struct snapshot_totals *totals, struct wording facts[FACT_COUNT])
{
	double uncounted = totals->events[totals->event].uncounted_share;
	if (totals->unsampled_share > 0)
		facts[UNSAMPLED] = (struct wording){
			xasprintf(_("%.0f%% not sampled"), 100 * totals->unsampled_share), NULL,
			STYLE_WARNING};
	if (uncounted > 0)
		facts[MULTIPLEXED] = (struct wording){
			xasprintf(_("multiplexed: %.0f%% counted"), 100 * (1 - uncounted)),
			xstrdup(_("multiplexed")), STYLE_WARNING};
}

static struct wording word_stacks(double complete_share)
{
	struct figure cut = figure_percent(100 * (1 - complete_share));
	if (complete_share >= 1)
		return (struct wording){xstrdup(_("whole stacks")), NULL, STYLE_PLAIN};
	return (struct wording){xasprintf(_("%s of stacks cut short"), cut.text),
				xasprintf(_("%s stacks cut"), cut.text),
				complete_share < 0.9 ? STYLE_WARNING : STYLE_PLAIN};
}

static void word_facts(const struct app *app, struct wording facts[FACT_COUNT])
{
	const struct snapshot_totals *totals = snapshot_totals(app->feed.snapshot);
	uint64_t samples = totals->whole.count;
	facts[BUSY] = word_busy(totals->busy_cpus, app->feed.status.cpu_count);
	facts[EVENT] = word_event(totals);
	facts[WINDOW].full = word_window(&app->feed.query, totals);
	facts[SAMPLES].full =
		xasprintf(PLURAL("%s sample", "%s samples", samples), figure_count(samples).text);
	/* Folded stacks, which have no times, do not say what was lost either. */
	if (totals->lost || totals->now_ns || app->feed.status.is_live)
		facts[LOST].full = xasprintf(PLURAL("%s lost", "%s lost", totals->lost),
					     figure_count(totals->lost).text);
	facts[LOST].style = totals->lost ? STYLE_ERROR : STYLE_PLAIN;
	if (totals->throttled)
		facts[THROTTLED].full =
			xasprintf(PLURAL("%s throttled", "%s throttled", totals->throttled),
				  figure_count(totals->throttled).text);
	facts[THROTTLED].style = STYLE_ERROR;
	word_coverage(totals, facts);
	if (totals->folded.count)
		facts[FOLDED].full = xasprintf(
			_("%s folded"),
			figure_percent(100 * snapshot_share(app->feed.snapshot, totals->folded))
				.text);
	facts[FOLDED].style = STYLE_WARNING;
	if (samples && totals->by_end[STACK_NOT_SAMPLED].count < samples)
		facts[COMPLETE] = word_stacks(totals->complete_share);
}

static bool facts_fit(const struct wording facts[FACT_COUNT], int room)
{
	int width = -GAP;
	for (enum fact fact = 0; fact < FACT_COUNT; fact++)
		if (facts[fact].full)
			width += text_width(facts[fact].full) + GAP;
	return width <= room;
}

/* Shortens, then leaves out, the least telling facts. Losses stay to the last. */
static void fit_facts(struct wording facts[FACT_COUNT], int room)
{
	static const struct {
		enum fact fact;
		bool drop;
	} cuts[] = {
		{PROGRAM, true},      {EVENT, false}, {COMPLETE, false}, {BUSY, false},
		{MULTIPLEXED, false}, {WINDOW, true}, {EVENT, true},	 {COMPLETE, true},
		{SAMPLES, true},      {LOST, false},  {IDLE, true},	 {BUSY, true},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cuts) && !facts_fit(facts, room); i++) {
		struct wording *cut = &facts[cuts[i].fact];
		bool says_none_lost = cuts[i].fact == LOST && cut->style == STYLE_PLAIN;
		if (cuts[i].drop || says_none_lost || cut->brief) {
			free(cut->full);
			cut->full = cuts[i].drop ? NULL : TAKE(cut->brief);
		}
	}
}

void header_draw(const struct app *app, struct pen *pen)
{
	struct wording facts[FACT_COUNT] = {[PROGRAM] = {xstrdup(PACKAGE), NULL, STYLE_ACCENT}};
	if (app->feed.snapshot)
		word_facts(app, facts);
	if (app->feed.snapshot && snapshot_span(app->feed.snapshot))
		word_waiting(app->feed.snapshot, facts);
	fit_facts(facts, pen_room(pen));
	for (enum fact fact = 0; fact < FACT_COUNT; fact++) {
		if (facts[fact].full) {
			pen_write(pen, facts[fact].style, facts[fact].full);
			pen->x += GAP;
		}
		free(facts[fact].full);
		free(facts[fact].brief);
	}
}
