/* Marks a baseline, and says what is compared with it. */
#include "app/app_state.h"
#include "base/memory.h"

void baseline_toggle(struct app *app)
{
	const struct snapshot_totals *totals = snapshot_totals(app->feed.snapshot);
	bool was_marked = app->marked_baseline && app_baseline(app);
	if (app->marked_baseline)
		snapshot_destroy(TAKE(app->marked_baseline));
	app->baseline_event = app->options.query.event;
	app_tell_views(app);
	if (was_marked) {
		app_say(app, "%s",
			app->options.baseline ? _("The file is the baseline again.")
					      : _("The baseline is dropped."));
	} else if (totals->whole.count == 0 && totals->whole.weight == 0) {
		app_say(app, _("There are no samples to mark as a baseline."));
	} else {
		app->marked_baseline = snapshot_retain(app->feed.snapshot);
		app->baseline_event = totals->event;
		app_say(app, _("This is the baseline. Press %s again to drop it."),
			action_key_name(ACTION_BASELINE).text);
	}
}

/* Only a whole file, or a command that has run to its end, is a whole piece of work. */
static bool shows_a_stretch(const struct app *app)
{
	const struct engine_status *status = &app->feed.status;
	const struct snapshot_query *query = snapshot_query(app->feed.snapshot);
	bool is_unfinished = status->is_live && !status->command_exited;
	return is_unfinished || query->window_ns || query->to_ns ||
	       (app->marked_baseline &&
		(status->is_live || snapshot_query(app->marked_baseline)->to_ns ||
		 snapshot_query(app->marked_baseline)->window_ns));
}

struct comparison app_comparison(const struct app *app)
{
	enum compare_by wanted = app->options.compare;
	if (wanted == COMPARE_BY_TIME && shows_a_stretch(app))
		wanted = COMPARE_BY_RATE;
	return comparison_of(app->feed.snapshot, app_baseline(app), wanted);
}

void baseline_switch_measure(struct app *app)
{
	if (!app_baseline(app)) {
		app_say(app, _("There is no baseline to compare with. Press %s to mark one."),
			action_key_name(ACTION_BASELINE).text);
		return;
	}
	bool was_by_share = app->options.compare == COMPARE_BY_SHARE;
	app->options.compare = was_by_share ? COMPARE_BY_TIME : COMPARE_BY_SHARE;
	if (was_by_share && app_comparison(app).by == COMPARE_BY_SHARE)
		app_say(app, _("The baseline's time is not comparable, so shares are compared."));
	app_tell_views(app);
}

char *baseline_describe(const struct app *app)
{
	if (!app_baseline(app))
		return NULL;
	struct comparison comparison = app_comparison(app);
	struct quantity_text before = comparison_format(&comparison, comparison.before);
	struct quantity_text now = comparison_format(&comparison, comparison.now);
	AUTO_FREE char *totals = xasprintf(
		comparison.counts_samples ? _("%s samples before, %s now") : _("%s before, %s now"),
		before.text, now.text);
	if (comparison.by == COMPARE_BY_SHARE)
		return xasprintf(_("change of share: %s"), totals);
	return xasprintf(comparison.by == COMPARE_BY_RATE
				 ? _("change of time per second: %s (%+.1f%%)")
				 : _("change of time: %s (%+.1f%%)"),
			 totals, 100 * comparison_change(&comparison, 1, 1));
}
