/* tui-top top: the live screen, or live tables of plain text. */
#include "base/clock.h"
#include "base/memory_pressure.h"
#include "cli/commands.h"
#include "cli/session_output.h"

static struct error *top_print_each_refresh(struct session *session)
{
	/* Zeroing keeps the tables exactly apart, but what is to be saved must not be forgotten. */
	bool forgets = session->display.zero_each_refresh && !session->options->output_path;
	if (session->display.zero_each_refresh && !forgets)
		session->display.query.window_ns = session->display.refresh_ns;
	for (;;) {
		uint64_t refresh_ns = clock_now_ns() + session->display.refresh_ns;
		while (session->status.phase == ENGINE_SAMPLING && clock_now_ns() < refresh_ns)
			session_wait(session, refresh_ns);
		if (session->status.phase != ENGINE_SAMPLING)
			return NULL;
		TRY(session_print(session));
		putchar('\n');
		fflush(stdout);
		if (forgets)
			engine_zero(session->engine);
	}
}

struct error *command_top(struct options *options, UNUSED int *exit_status)
{
	enum session_use use = options->stdio ? SESSION_PRINTS : SESSION_SHOWS_SCREEN;
	if (options->stdio && string_equal(options->output_path, "-"))
		use = SESSION_SAVES;
	CLEANUP(session_end) struct session session;
	TRY(session_start(&session, options, use));

	/* Whatever befalls the display, a profile that was asked for is still saved. */
	AUTO_ERROR struct error *err = NULL;
	if (use == SESSION_SHOWS_SCREEN)
		err = session_show_screen(&session);
	else if (use == SESSION_PRINTS && !options->engine.command && !options->engine.duration_ns)
		err = top_print_each_refresh(&session);
	if (!options->output_path && use == SESSION_SHOWS_SCREEN &&
	    memory_pressure() == MEMORY_EXHAUSTED) {
		options->output_path = "tui-top-rescued.pb.gz";
		notes_add(session.notes,
			  error_create(_("saving what there is to %s"), options->output_path));
	}
	if (!options->output_path && (err || use == SESSION_SHOWS_SCREEN))
		return TAKE(err);
	if (err)
		engine_stop(session.engine);

	TRY(session_finish(&session));
	if (options->output_path)
		TRY(session_save(&session));
	return err || use != SESSION_PRINTS ? TAKE(err) : session_print(&session);
}
