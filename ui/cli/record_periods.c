/*
 * This thread has nothing else to do, so it writes the periods. If a disk holds it up, sampling
 * goes on and the next period is longer.
 */
#include "cli/record_periods.h"

#include <errno.h>

#include "base/clock.h"
#include "cli/console.h"
#include "cli/session_output.h"
#include "fleet/period_files.h"
#include "profile/copy.h"

#define NEWS_POLL_NS NS_PER_SECOND
#define NAMES_POLL_NS (20 * NS_PER_MS)
#define NAMES_PATIENCE_NS (10 * NS_PER_SECOND)

struct periods {
	struct session *session;
	struct period_files files;
	struct profile_summary *summary;
	uint64_t count, misplaced_count;
};

struct error *periods_check_output(const struct options *options)
{
	if (!options->output_path)
		return NULL;
	enum profile_format format = profile_format_of_path(options->output_path);
	if (options->output_format)
		TRY(profile_format_parse(options->output_format, &format));
	if (string_equal(options->output_path, "-") && format != FORMAT_FOLDED)
		return error_advise(
			error_usage(_("only folded stacks can follow one another on stdout")),
			_("Name the files, as in -o %s."), "profile-%Y%m%d-%H%M%S.pb.gz");
	CLEANUP(period_files_deinit) struct period_files files = {.pattern = options->output_path};
	AUTO_FREE char *path = period_files_next(&files, time(NULL));
	return profile_check_output(path, format);
}

static void periods_write(struct periods *periods, struct profile *period)
{
	AUTO_FREE char *path = period_files_next(
		&periods->files, (time_t)(profile_start_date_ns(period) / NS_PER_SECOND));
	AUTO_FREE char *saved_as = NULL;
	AUTO_ERROR struct error *err = session_write(periods->session, period, path, &saved_as);
	if (err && err->errnum == EPIPE) {
		engine_stop(periods->session->engine);
	} else if (err) {
		periods->misplaced_count++;
		console_print_error(err);
	}
	AUTO_ERROR struct error *pruning =
		saved_as ? period_files_add(&periods->files, saved_as) : NULL;
	if (pruning)
		console_print_error(pruning);
}

/* Code that first ran just before the cut still lacks its inlined frames and lines. */
static void periods_wait_for_names(struct session *session, struct profile *period)
{
	uint64_t give_up_ns =
		clock_now_ns() + MIN(session->options->period_ns / 2, NAMES_PATIENCE_NS);
	session_wait(session, 0);
	while (session->status.reading_dwarf && !session->interrupted &&
	       clock_now_ns() < give_up_ns)
		session_wait(session, clock_now_ns() + NAMES_POLL_NS);
	engine_rename_period(session->engine, period);
}

static void periods_cut(struct periods *periods, bool is_last)
{
	struct session *session = periods->session;
	CLEANUP(profile_copy_destroy_at_exit)
	struct profile *period = engine_take_period(session->engine);
	struct profile_summary summary = profile_summarize(period);
	profile_summary_add(periods->summary, &summary);
	/* Sampling may have ended just as the one before did. */
	if (is_last && periods->count && !summary.samples && !summary.lost)
		return;
	periods->count++;
	if (!is_last)
		periods_wait_for_names(session, period);
	if (session->options->output_path)
		periods_write(periods, period);
	if (session->pusher)
		pusher_submit(session->pusher, period, &session->display.query);
}

static void periods_run(struct periods *periods)
{
	struct session *session = periods->session;
	uint64_t every_ns = session->options->period_ns,
		 duration_ns = session->engine_options.duration_ns;
	uint64_t start_ns = clock_now_ns(), due_ns = every_ns; /* since the start */
	while (session->status.phase == ENGINE_SAMPLING) {
		uint64_t elapsed_ns = clock_now_ns() - start_ns;
		bool is_final = (duration_ns && due_ns >= duration_ns) || session->interrupted;
		if (!is_final && elapsed_ns >= due_ns) {
			periods_cut(periods, false);
			due_ns = (elapsed_ns / every_ns + 1) * every_ns;
			continue;
		}
		session_wait(session, start_ns + MIN(is_final ? UINT64_MAX : due_ns,
						     elapsed_ns + NEWS_POLL_NS));
		session_print_push_news(session);
	}
}

struct error *periods_record(struct session *session, struct profile_summary *summary)
{
	const struct options *options = session->options;
	struct periods periods = {
		.session = session,
		.files = {.pattern = options->output_path, .keep = options->kept_periods},
		.summary = summary};
	periods_run(&periods);
	AUTO_ERROR struct error *err = session_finish(session);
	periods_cut(&periods, true);
	period_files_deinit(&periods.files);
	TRY(TAKE(err) ?: session_finish_pushing(session));
	if (periods.misplaced_count)
		return error_create(_("%ju of %ju periods could not be written where they belong"),
				    (uintmax_t)periods.misplaced_count, (uintmax_t)periods.count);
	return NULL;
}
