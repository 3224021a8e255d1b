/* tui-top record: samples with no screen, and writes a profile. */
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/record_periods.h"
#include "cli/session_output.h"

static void summarize(struct profile *profile, void *summary)
{
	*(struct profile_summary *)summary = profile_summarize(profile);
}

static void record_print_summary(const struct profile_summary *summary)
{
	if (summary->throttled) {
		AUTO_ERROR struct error *note = error_create(
			PLURAL("the kernel throttled sampling %ju time",
			       "the kernel throttled sampling %ju times", summary->throttled),
			(uintmax_t)summary->throttled);
		console_print_error(error_advise(
			note, _("Sample less often, with a lower -F or a higher -c.")));
	}
	/* Scripts read this line, so it is not translated. It rounds down: 100.0% means all. */
	uintmax_t per_mille =
		summary->samples
			? (uintmax_t)(summary->complete * 1000 / (double)summary->samples + 1e-9)
			: 0;
	fprintf(stderr, "tui-top: %ju samples, %ju lost, %ju.%ju%% complete stacks\n",
		(uintmax_t)summary->samples, (uintmax_t)summary->lost, per_mille / 10,
		per_mille % 10);
}

static struct error *record_once(struct session *session, struct profile_summary *summary)
{
	TRY(session_finish(session));
	engine_with_profile(session->engine, summarize, summary);
	return session_save(session);
}

struct error *command_record(struct options *options, int *exit_status)
{
	if (options->period_ns)
		TRY(periods_check_output(options));
	struct profile_summary summary = {0};
	{
		CLEANUP(session_end) struct session session;
		TRY(session_start(&session, options, SESSION_SAVES));
		TRY(options->period_ns ? periods_record(&session, &summary)
				       : record_once(&session, &summary));
		if (session.status.ending == ENDED_TARGET_EXITED && !session.interrupted)
			*exit_status = session.status.command_exit_status;
	}
	if (!options->quiet)
		record_print_summary(&summary);
	return NULL;
}
