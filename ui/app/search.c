/* Applies a filter as it is typed. */
#include "app/search.h"

#include "app/app_state.h"
#include "base/memory.h"

enum { CASE_BIT = 'a' ^ 'A' };

void search_deinit(struct search *search)
{
	free(search->text);
	free(search->earlier);
}

static void search_set(void *context, const char *text)
{
	struct search *search = context;
	free(search->text);
	search->text = text && *text ? xstrdup(text) : NULL;
	search->changed(search->view);
}

static void search_finish(void *context, const char *text)
{
	struct search *search = context;
	if (text)
		search->step = ++search->view->app->last_step;
	else
		search_set(search, search->earlier);
	free(TAKE(search->earlier));
}

void search_ask(struct search *search, const char *label)
{
	search->earlier = TAKE(search->text);
	if (search->earlier)
		search->changed(search->view);
	app_ask(search->view->app, &(struct question){.label = label,
						      .changed = search_set,
						      .answered = search_finish,
						      .context = search});
}

void search_clear(struct search *search)
{
	search_set(search, NULL);
}

bool search_undo(struct search *search)
{
	if (!search->text || narrowing_latest(search->view->app, search->step) != NARROWING_COUNT)
		return false;
	search_clear(search);
	return true;
}

bool search_matches(const struct search *search, const char *name)
{
	if (!search->text)
		return true;
	/* Several times quicker than strcasestr, which prepares afresh for each short name. */
	size_t length = strlen(search->text);
	int first = (uint8_t)search->text[0] | CASE_BIT;
	int second = length > 1 ? (uint8_t)search->text[1] | CASE_BIT : 0;
	for (; *name; name++)
		if (((uint8_t)name[0] | CASE_BIT) == first &&
		    (!second || ((uint8_t)name[1] | CASE_BIT) == second) &&
		    strncasecmp(name, search->text, length) == 0)
			return true;
	return false;
}
