/* Asks where to save the profile, and how much of it. */
#include <sys/stat.h>

#include "app/app_state.h"
#include "base/memory.h"
#include "profile/selection.h"

struct destination {
	struct app *app;
	char *path; /* NULL until it is typed */
	bool only_what_shows;
};

static void destination_destroy(struct destination *destination)
{
	free(destination->path);
	free(destination);
}
DEFINE_CLEANUP(struct destination, destination_destroy)

/* The very time that the snapshot on the screen covers, however long the questions took. */
static struct snapshot_query query_of_screen(const struct app *app)
{
	struct snapshot_query query = *snapshot_query(app->feed.snapshot);
	const struct snapshot_totals *totals = snapshot_totals(app->feed.snapshot);
	if (query.window_ns && !query.to_ns) {
		query.from_ns = totals->from_ns;
		query.to_ns = totals->to_ns;
	}
	return query;
}

static void save_if_agreed(void *context, bool yes)
{
	CLEANUP(destination_destroy_at_exit) struct destination *destination = context;
	if (!yes)
		return;
	struct app *app = destination->app;
	struct engine *engine = app_engine(app);
	AUTO_FREE char *title = engine_title(engine);
	struct save_options options = {
		.path = destination->path,
		.format = profile_format_of_path(destination->path),
		.query.event = app->feed.query.event,
		.title = title,
		.baseline = app_tree_baseline(app),
		.sources = app->options.no_source ? NULL : &engine_options(engine)->search,
	};
	/* A profile that is itself a comparison brings its own. */
	if (!app->marked_baseline && !app->options.baseline)
		options.baseline = NULL;
	if (destination->only_what_shows && app->feed.snapshot)
		options.query = query_of_screen(app);
	/* A baseline that was itself narrowed would make all the rest look new. */
	else if (options.baseline && query_narrows_stacks(snapshot_query(options.baseline)))
		options.baseline = NULL;
	options.compare = options.baseline ? app_comparison(app).by : app->options.compare;
	struct error *note = profile_suffix_warning(options.path);
	if (note)
		notes_add(app->notes, note);
	engine_save(engine, &options);
	app_say(app, _("Saving %s..."), options.path);
}

static void save_to_answer(void *context, const char *typed)
{
	CLEANUP(destination_destroy_at_exit) struct destination *destination = context;
	struct app *app = destination->app;
	if (!typed || !*typed)
		return;
	const char *home = getenv("HOME");
	const char *path = destination->path = home && string_starts_with(typed, "~/")
						       ? xasprintf("%s%s", home, typed + 1)
						       : xstrdup(typed);
	struct stat existing;
	bool exists = stat(path, &existing) == 0;
	/* A device could be this very terminal, and a FIFO would hold up later saves until read. */
	if (string_equal(path, "-") || (exists && !S_ISREG(existing.st_mode))) {
		app_show_error(app, error_create(_("cannot save to %s: not a regular file"), path));
		return;
	}
	AUTO_FREE char *question = xasprintf(_("%s exists. Replace it?"), path);
	if (exists)
		app_confirm(app, question, save_if_agreed, TAKE(destination));
	else
		save_if_agreed(TAKE(destination), true);
}

static const char *switch_scope(void *context)
{
	struct destination *destination = context;
	destination->only_what_shows ^= true;
	return destination->only_what_shows ? _("Save what is showing as:") : _("Save as:");
}

void save_ask(struct app *app)
{
	app_say(app,
		_("Saves all as .html, .svg, .folded or else pprof. Tab: only what is showing."));
	app_ask(app, &(struct question){.label = _("Save as:"),
					.initial = "tui-top.pb.gz",
					.switched = switch_scope,
					.answered = save_to_answer,
					.context = xmemdup(&(struct destination){.app = app},
							   sizeof(struct destination))});
}
