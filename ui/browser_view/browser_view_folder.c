/* Asks for a folder of debug files or sources, and has the running store search it. */
#include "base/memory.h"
#include "browser_view/browser_view_state.h"

struct folder_job {
	struct job job;
	struct app *app;
	struct object_store *store;
	char *folder;
	size_t found_count;
	struct error *failure;
};

static void search_folder(struct job *job)
{
	struct folder_job *search = (struct folder_job *)job;
	search->failure =
		object_store_add_folder(search->store, search->folder, &search->found_count);
}

static void tell_of_folder(struct job *job, bool abandoned)
{
	AUTO_FREE struct folder_job *search = (struct folder_job *)job;
	AUTO_FREE char *folder = search->folder;
	AUTO_ERROR struct error *failure = search->failure;
	size_t count = search->found_count;
	if (abandoned)
		return;
	if (failure) {
		app_show_error(search->app, TAKE(failure));
		return;
	}
	browser_view_service(search->app)->folder_count++;
	if (count)
		app_say(search->app,
			PLURAL("Found the debug data of %zu object in %s.",
			       "Found the debug data of %zu objects in %s.", count),
			count, folder);
	else
		app_say(search->app, _("No new debug data; sources are now looked for in %s too."),
			folder);
}

static void take_folder(void *context, const char *text)
{
	struct app *app = context;
	if (!text || !text[0])
		return;
	const char *home = getenv("HOME");
	struct folder_job search = {
		.job = {.run = search_folder, .finish = tell_of_folder},
		.app = app,
		.store = app_store(app),
		.folder = home && string_starts_with(text, "~/") ? xasprintf("%s%s", home, text + 1)
								 : xstrdup(text),
	};
	app_say(app, _("Looking in %s."), search.folder);
	app_submit(app, xmemdup(&search, sizeof(search)));
}

void browser_view_ask_folder(struct app *app)
{
	app_ask(app, &(struct question){.label = _("Folder of debug files or sources: "),
					.answered = take_folder,
					.context = app});
}
