/* tui-top report and diff: show, print or convert saved profiles. */
#include "cli/commands.h"
#include "cli/session_facts.h"
#include "cli/session_output.h"

struct error *command_report(struct options *options, UNUSED int *exit_status)
{
	enum session_use use = options->stdio ? SESSION_PRINTS : SESSION_SHOWS_SCREEN;
	if (options->output_path || options->push.url)
		use = SESSION_SAVES;
	CLEANUP(session_end) struct session session;
	TRY(session_start(&session, options, use));
	if (use == SESSION_SHOWS_SCREEN)
		return session_show_screen(&session);
	TRY(session_finish(&session));
	if (options->shows_header && !string_equal(options->output_path, "-"))
		session_print_header(&session);
	if (options->shows_only_header)
		return NULL;
	return use == SESSION_SAVES ? session_save(&session) : session_print(&session);
}
