/* tui-top list: the events that this user can sample here. */
#include "cli/commands.h"
#include "cli/console.h"
#include "events/event_offer.h"

enum { NAME_WIDTH = 48 };

struct error *command_list(struct options *options, UNUSED int *exit_status)
{
	struct notes *notes = notes_create();
	CLEANUP(offer_list_deinit) offer_list offers = {0};
	event_offer_find(options->listed_events, notes, &offers);
	vector_for_each (offered, &offers)
		printf("%-*s %s\n", NAME_WIDTH, offered->name, offer_kind_name(offered->kind));
	/* The notes come last, where a long list does not push them off the terminal. */
	fflush(stdout);
	size_t printed = 0;
	console_print_notes(notes, &printed);
	notes_destroy(notes);
	if (offers.count)
		return NULL;
	if (!options->listed_events)
		return error_create(_("no event can be sampled"));
	return error_advise(error_create(_("no event that can be sampled matches \"%s\""),
					 options->listed_events),
			    _("See what can be sampled with: tui-top list"));
}
