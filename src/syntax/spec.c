/* Cuts a probe into its event's name, its point, its arguments and its condition. */
#include "syntax/spec.h"

#include "base/memory.h"
#include "base/text.h"
#include "syntax/names.h"

/* The next word, with its quotes; NULL after the last. */
static char *next_word(const char **text)
{
	const char *start = *text + strspn(*text, SPACES), *end = start;
	for (bool is_quoted = false; *end && (is_quoted || !strchr(SPACES, *end)); end++)
		is_quoted ^= *end == '"';
	*text = end;
	return end > start ? xstrndup(start, (size_t)(end - start)) : NULL;
}

/* Steps over [GROUP:]EVENT= if it is there. */
static struct error *read_event(const char **text, struct probe_spec *spec)
{
	size_t length = event_name_length(*text);
	if ((*text)[length] != '=')
		return NULL;
	AUTO_FREE char *names = xstrndup(*text, length);
	char *colon = strchr(names, ':');
	spec->group = colon ? xstrndup(names, (size_t)(colon - names)) : NULL;
	spec->event = xstrdup(colon ? colon + 1 : names);
	*text += length + 1;
	if (is_identifier(spec->event) && (!colon || is_identifier(spec->group)))
		return NULL;
	return error_advise(error_usage(_("cannot name an event \"%s\""), names),
			    _("Write [GROUP:]EVENT=POINT, where both names are C identifiers."));
}

static struct error *read_condition(const char *text, struct probe_spec *spec)
{
	text += strspn(text, SPACES);
	if (!*text)
		return error_usage(_("the condition after \"if\" is missing"));
	spec->condition = xstrdup(text);
	return NULL;
}

struct error *probe_spec_parse_tail(const char *text, struct probe_spec *spec)
{
	for (;;) {
		text += strspn(text, SPACES);
		if (string_starts_with(text, "if") && strchr(SPACES "(!", text[strlen("if")]))
			return read_condition(text + strlen("if"), spec);
		AUTO_FREE char *word = next_word(&text);
		if (!word)
			return NULL;
		struct probe_argument argument;
		TRY(probe_argument_parse(word, &argument));
		vector_push(&spec->arguments, argument);
	}
}

static struct error *read_spec(const char *text, struct probe_spec *spec)
{
	text += strspn(text, SPACES);
	TRY(read_event(&text, spec));
	size_t length = point_text_length(text);
	AUTO_FREE char *point = xstrndup(text, length);
	TRY(probe_point_parse(point, &spec->point));
	return probe_spec_parse_tail(text + length, spec);
}

struct error *probe_spec_parse(const char *text, struct probe_spec *spec)
{
	*spec = (struct probe_spec){0};
	struct error *err = read_spec(text, spec);
	if (err)
		probe_spec_deinit(spec);
	return err;
}

void probe_spec_deinit(struct probe_spec *spec)
{
	vector_for_each (argument, &spec->arguments)
		probe_argument_deinit(argument);
	vector_deinit(&spec->arguments);
	probe_point_deinit(&spec->point);
	free(spec->group);
	free(spec->event);
	free(spec->condition);
	*spec = (struct probe_spec){0};
}
