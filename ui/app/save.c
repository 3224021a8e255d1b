/* Asks where to save the profile. */
#include <sys/stat.h>

#include "app/app_state.h"
#include "base/memory.h"

struct destination {
	struct app *app;
	char *path;
};

static void save_if_agreed(void *context, bool yes)
{
	AUTO_FREE struct destination *destination = context;
	AUTO_FREE char *path = destination->path;
	if (!yes)
		return;
	engine_save(app_engine(destination->app), path, profile_format_of_path(path));
	app_say(destination->app, _("Saving %s..."), path);
}

static void save_to_answer(void *context, const char *typed)
{
	struct app *app = context;
	if (!typed || !*typed)
		return;
	const char *home = getenv("HOME");
	AUTO_FREE char *path = home && string_starts_with(typed, "~/")
				       ? xasprintf("%s%s", home, typed + 1)
				       : xstrdup(typed);
	struct stat existing;
	bool exists = stat(path, &existing) == 0;
	/* A device could be this very terminal, and a FIFO would stop the sampling until read. */
	if (string_equal(path, "-") || (exists && !S_ISREG(existing.st_mode))) {
		app_show_error(app, error_create(_("cannot save to %s: not a regular file"), path));
		return;
	}
	AUTO_FREE char *question = xasprintf(_("%s exists. Replace it?"), path);
	struct destination *destination = xmalloc(sizeof(*destination));
	*destination = (struct destination){app, TAKE(path)};
	if (exists)
		app_confirm(app, question, save_if_agreed, destination);
	else
		save_if_agreed(destination, true);
}

void save_ask(struct app *app)
{
	app_say(app, _("A name that ends in .folded gets folded stacks; any other gets pprof."));
	app_ask(app, &(struct question){.label = _("Save as:"),
					.initial = "tui-top.pb.gz",
					.answered = save_to_answer,
					.context = app});
}
