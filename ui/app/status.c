/* Says what the run is doing: in the status bar, and in place of an empty list. */
#include "app/waiting.h"
#include "base/clock.h"
#include "base/memory.h"
#include "widgets/figures.h"

#define PROGRESS_TICK_NS (200 * NS_PER_MS)
#define SLOW_SNAPSHOT_NS (300 * NS_PER_MS)
#define ASIDE_NS (3 * NS_PER_SECOND)
#define SLOW_DWARF_NS (500 * NS_PER_MS)

/* While sampling, each tick brings a few new addresses, which are not worth a word. */
static bool is_slow_to_read_dwarf(const struct engine_status *status)
{
	return status->reading_dwarf && (status->phase != ENGINE_SAMPLING ||
					 clock_now_ns() - status->dwarf_since_ns > SLOW_DWARF_NS);
}

static char *describe_ending(const struct engine_status *status)
{
	if (status->command_exited)
		return xasprintf(_("The command exited with status %d. The profile is kept."),
				 status->command_exit_status);
	if (status->ending == ENDED_TARGET_EXITED)
		return xstrdup(_("The target exited. The profile is kept."));
	return xstrdup(_("Sampling has ended. The profile is kept."));
}

void status_announce(struct app *app, enum engine_phase earlier_phase)
{
	for (const struct error *note;
	     app->notes && (note = notes_get(app->notes, app->note_count)); app->note_count++) {
		bool is_aside = note->kind == ERROR_ASIDE;
		app->aside_count += is_aside;
		if (is_aside && app->message)
			continue;
		app_set_message(app,
				is_aside       ? STYLE_FAINT
				: note->remedy ? STYLE_WARM
					       : STYLE_PLAIN,
				note->message);
		app->message_is_note = true;
		app->message_end_ns = is_aside ? clock_now_ns() + ASIDE_NS : 0;
	}
	uint64_t now_ns = clock_now_ns();
	if (app->message_end_ns > now_ns)
		app_redraw_within(app, app->message_end_ns - now_ns);
	else if (app->message_end_ns)
		app_set_message(app, STYLE_PLAIN, NULL);

	const struct engine_status *status = &app->feed.status;
	if (status->is_live && status->phase == ENGINE_ENDED && earlier_phase != ENGINE_ENDED)
		app_set_message(app, STYLE_PLAIN, NULL);
}

static char *describe_progress(uint64_t done_bytes, uint64_t total_bytes)
{
	if (total_bytes == 0)
		return xstrdup(figure_bytes(done_bytes).text);
	return xasprintf(_("%.0f%% of %s"), percent_of(done_bytes, total_bytes),
			 figure_bytes(total_bytes).text);
}

static void draw_download(const struct download_progress *download, struct pen *pen)
{
	AUTO_FREE char *progress = describe_progress(download->done_bytes, download->total_bytes);
	pen_write(pen, STYLE_ACCENT, action_key_name(ACTION_DOWNLOADS).text);
	pen_printf(pen, STYLE_PLAIN, " %s  ", _(action_info(ACTION_DOWNLOADS)->label));
	if (download->name[0])
		pen_printf(pen, STYLE_PLAIN, _("Downloading debug data for %s: %s"), download->name,
			   progress);
	else
		pen_write(pen, STYLE_PLAIN, _("Downloading debug data"));
	if (download->waiting > 1)
		pen_printf(pen, STYLE_FAINT,
			   PLURAL(" (%u more)", " (%u more)", download->waiting - 1),
			   download->waiting - 1);
}

static uint64_t count_dropped(const struct feed *feed)
{
	return feed->snapshot ? snapshot_totals(feed->snapshot)->by_end[STACK_DROPPED].count : 0;
}

/* What goes on, when there is no message. */
static void draw_activity(struct app *app, const struct download_progress *download,
			  struct pen *pen)
{
	const struct feed *feed = &app->feed;
	if (download->waiting) {
		draw_download(download, pen);
	} else if (count_dropped(feed)) {
		double dropped = percent_of(count_dropped(feed),
					    snapshot_totals(feed->snapshot)->whole.count);
		pen_printf(pen, STYLE_WARNING,
			   _("The unwinder fell behind: %s of the samples have no user stack."),
			   figure_percent(dropped).text);
	} else if (feed->is_waiting && clock_now_ns() - feed->requested_ns >= SLOW_SNAPSHOT_NS) {
		pen_write(pen, STYLE_FAINT, _("Adding up the samples..."));
	} else if (feed_has_ended(feed)) {
		AUTO_FREE char *ending = describe_ending(&feed->status);
		pen_write(pen, STYLE_PLAIN, ending);
	} else if (is_slow_to_read_dwarf(&feed->status)) {
		pen_write(pen, STYLE_FAINT, _("Reading debug data..."));
	} else if (feed->status.target_name) {
		pen_write(pen, STYLE_FAINT, feed->status.target_name);
		pen->x += 2;
		if (waiting_is_suggested(app))
			pen_printf(pen, STYLE_WARM,
				   _("It is mostly waiting. Press %s to see where."),
				   action_key_name(ACTION_WAITING).text);
	}
}

/* Returns the columns that it took. */
static int draw_note_count(const struct app *app, struct canvas canvas)
{
	size_t raised = app->note_count - app->aside_count;
	AUTO_FREE char *count = xasprintf(PLURAL("%zu note", "%zu notes", raised), raised);
	struct key_name key = action_key_name(ACTION_NOTES);
	int width = text_width(key.text) + text_width(count) + 4;
	if (raised == 0 || width > canvas.width / 3)
		return 0;
	struct pen pen = pen_at(canvas, canvas.width - width + 2, 0);
	pen_write(&pen, STYLE_ACCENT, key.text);
	pen_printf(&pen, STYLE_WARM, " %s", count);
	return width;
}

void status_draw(struct app *app, struct canvas canvas)
{
	const struct feed *feed = &app->feed;
	struct download_progress download = {0};
	if (app->store)
		download = object_store_download_progress(app->store);
	if (download.waiting || (feed->engine && feed->status.phase == ENGINE_LOADING))
		app_redraw_within(app, PROGRESS_TICK_NS);
	if (feed->is_waiting)
		app_redraw_within(app, SLOW_SNAPSHOT_NS);

	int taken = draw_note_count(app, canvas);
	struct pen pen = pen_at(canvas_part(canvas, 0, 0, canvas.width - taken, 1), 1, 0);
	if (feed->is_paused)
		pen_printf(&pen, STYLE_WARNING, "%s  ", _("Paused"));
	else if (feed_has_ended(feed))
		pen_printf(&pen, STYLE_WARNING, "%s  ", _("Ended"));
	/* A note, which can be read later, gives way to what cannot. */
	bool is_urgent = download.waiting || count_dropped(feed);
	if (app->message && !(is_urgent && app->message_is_note))
		pen_write(&pen, app->message_style, app->message);
	else
		draw_activity(app, &download, &pen);
}

static char *explain_no_snapshot(const struct engine_status *status)
{
	if (status->is_live)
		return xstrdup(_("Waiting for the first samples..."));
	if (status->phase != ENGINE_LOADING)
		return xstrdup(_("Adding up the samples..."));
	AUTO_FREE char *progress = describe_progress(status->loaded_bytes, status->input_bytes);
	return xasprintf(_("Reading %s: %s"), status->target_name, progress);
}

static char *explain_nothing_taken(const struct feed *feed, const struct snapshot_totals *totals)
{
	if (feed->query.to_ns)
		return xstrdup(_("No samples were taken in the selected time."));
	if (totals->events[totals->event].span)
		return xstrdup(_("No thread has waited in the time that shows."));
	if (totals->event_count > 1 && !totals->events[totals->event].measures_cpu_time)
		return xasprintf(_("There are no samples of %s here. Press %s for the next event."),
				 totals->events[totals->event].name,
				 action_key_name(ACTION_NEXT_EVENT).text);
	if (feed->status.has_samples && feed->query.window_ns && totals->slice_count)
		return xasprintf(
			_("No samples were taken in the last %s. Press %s for a longer window."),
			figure_duration(feed->query.window_ns).text,
			action_key_name(ACTION_WINDOW).text);
	if (feed->status.phase == ENGINE_SAMPLING)
		return xasprintf(
			_("No samples yet. A target that is idle or blocked uses no CPU: press %s to see where it waits."),
			action_key_name(ACTION_WAITING).text);
	if (feed->status.is_live)
		return xstrdup(_(
			"No samples were taken. The target was idle or blocked, or ran too briefly."));
	return xstrdup(_("The profile has no samples."));
}

static char *explain_all_filtered(const struct app *app, const struct snapshot_totals *totals)
{
	if (app->feed.query.only_tid && !totals->thread_count)
		return xasprintf(
			_("Thread %d has no time here: it may not be of the target. Press %s to go back."),
			app->feed.query.only_tid, action_key_name(ACTION_BACK).text);
	if (narrowing_latest(app, 0) == NARROWING_COUNT)
		return xstrdup(_("No sample passes --comms, --dsos and --symbols."));
	return xasprintf(PLURAL("The filters leave out the %s sample. Press %s to undo the last.",
				"The filters leave out all %s samples. Press %s to undo the last.",
				totals->all.count),
			 figure_count(totals->all.count).text, action_key_name(ACTION_BACK).text);
}

bool status_explain_no_samples(const struct app *app, struct canvas canvas)
{
	const struct feed *feed = &app->feed;
	const struct snapshot_totals *totals =
		feed->snapshot ? snapshot_totals(feed->snapshot) : NULL;
	if (totals && (totals->shown.count || totals->shown.weight))
		return false;
	AUTO_FREE char *why = !totals ? explain_no_snapshot(&feed->status)
			      : totals->all.count || totals->all.weight
				      ? explain_all_filtered(app, totals)
				      : explain_nothing_taken(feed, totals);
	draw_notice(canvas, STYLE_PLAIN, why);
	return true;
}
