/* Parses the probe language. */
#include "sites/syntax.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define SPACES " \t\r\n"

enum { MAX_PROBE_BYTES = 16384 };

/* Text without its quotes, and a copy in which what they protect reads as letters. */
struct unquoted {
	char *text, *bare;
};

static void unquoted_deinit(struct unquoted *unquoted)
{
	free(unquoted->text);
	free(unquoted->bare);
}

#define AUTO_UNQUOTED CLEANUP(unquoted_deinit)

static struct error *unquote(const char *typed, struct unquoted *result)
{
	size_t size = strlen(typed) + 1, length = 0;
	result->text = xcalloc(size, 1);
	result->bare = xcalloc(size, 1);
	if (size > MAX_PROBE_BYTES)
		return error_usage(_("it is longer than %d bytes"), MAX_PROBE_BYTES);
	bool is_quoted = false;
	for (const char *at = typed; *at; at++) {
		if (*at == '"') {
			is_quoted = !is_quoted;
			continue;
		}
		result->text[length] = *at;
		result->bare[length++] = (char)(is_quoted ? 'q' : *at);
	}
	if (is_quoted)
		return error_usage(_("a double quote is not closed"));
	/* The two colons of a C++ or Rust path separate nothing. */
	for (char *at = result->bare; (at = strstr(at, "::"));)
		at[0] = at[1] = 'q';
	return NULL;
}

/* Ends the text at a place in its bare copy, and returns what followed that character. */
static const char *cut_at(struct unquoted *unquoted, char *place)
{
	char *in_text = unquoted->text + (place - unquoted->bare);
	*place = *in_text = '\0';
	return in_text + 1;
}

static bool is_identifier(const char *text)
{
	return *text && !strchr(DIGITS, *text) && !text[strspn(text, WORD_CHARACTERS)];
}

static bool read_number(const char *text, uint64_t *value)
{
	return string_to_u64(text, string_starts_with(text, "0x") ? 0 : 10, value);
}

static struct error *read_line_number(const char *text, size_t length, uint32_t *line)
{
	AUTO_FREE char *digits = xstrndup(text, length);
	uint64_t value;
	if (!string_to_u64(digits, 10, &value) || value > INT32_MAX)
		return error_usage(_("\"%s\" is not a line number"), digits);
	*line = (uint32_t)value;
	return NULL;
}

/* What is left once the suffix is cut: NAME[@FILE]. */
static struct error *read_name(struct unquoted *rest, char **name, char **file)
{
	char *at = strchr(rest->bare, '@');
	const char *path = at ? cut_at(rest, at) : NULL;
	if (!*rest->text)
		return error_usage(_("the name of a function or a file is missing"));
	if (path && !*path)
		return error_usage(_("the file after @ is missing"));
	*name = xstrdup(rest->text);
	*file = xstrdup_or_null(path);
	return NULL;
}

static struct error *read_lines(const char *text, struct probe_range *range)
{
	size_t length = strcspn(text, "+-");
	TRY(read_line_number(text, length ? length : strlen(text), &range->first));
	if (!text[length])
		return NULL;
	uint32_t number = 0;
	TRY(read_line_number(text + length + 1, strlen(text + length + 1), &number));
	if (text[length] == '+' ? number == 0 : number < range->first)
		return error_usage(_("the range has no lines"));
	range->last = text[length] == '+' ? range->first + number - 1 : number;
	return NULL;
}

static struct error *read_range(const char *text, struct probe_range *range)
{
	AUTO_UNQUOTED struct unquoted rest;
	TRY(unquote(text, &rest));
	char *colon = strchr(rest.bare, ':');
	if (colon)
		TRY(read_lines(cut_at(&rest, colon), range));
	return read_name(&rest, &range->name, &range->file);
}

struct error *probe_range_parse(const char *text, struct probe_range *range)
{
	*range = (struct probe_range){.last = UINT32_MAX};
	struct error *err = read_range(text, range);
	if (!err)
		return NULL;
	error_wrap(err, _("cannot understand the range %s"), text);
	return error_advise(err, _("Write FUNC[@FILE][:N[+COUNT|-M]] or FILE[:N[+COUNT|-M]]."));
}

void probe_range_deinit(struct probe_range *range)
{
	free(range->name);
	free(range->file);
	*range = (struct probe_range){0};
}

/* Is the sign at `place` part of a C++ operator's name? */
static bool is_in_operator(const char *text, const char *place)
{
	while (place > text && strchr("<>=+-*/%&|^!", place[-1]))
		place--;
	size_t length = strlen("operator");
	return (size_t)(place - text) >= length && string_starts_with(place - length, "operator");
}

static struct error *read_suffix(struct unquoted *rest, struct probe_point *point)
{
	char *colon = strchr(rest->bare, ':'), *percent = strrchr(rest->bare, '%');
	char *plus = strrchr(rest->bare, '+');
	if (colon) {
		const char *number = cut_at(rest, colon);
		point->kind = POINT_LINE;
		return read_line_number(number, strlen(number), &point->line);
	}
	if (percent && strcmp(percent, "%return") == 0) {
		cut_at(rest, percent);
		point->kind = POINT_RETURN;
	} else if (plus && read_number(plus + 1, &point->offset)) {
		cut_at(rest, plus);
		point->kind = POINT_OFFSET;
	} else if (plus && !is_in_operator(rest->bare, plus) && !strchr(plus, '.')) {
		return error_usage(_("\"%s\" is not an offset"), cut_at(rest, plus));
	}
	/* Go spells a dot in an import path as %2e. */
	percent = strrchr(rest->bare, '%');
	if (percent && !is_in_operator(rest->bare, percent) && strspn(percent + 1, HEX_DIGITS) < 2)
		return error_usage(_("only \"return\" can follow %%, at the very end"));
	return NULL;
}

static struct error *read_point(const char *text, struct probe_point *point)
{
	AUTO_UNQUOTED struct unquoted rest;
	TRY(unquote(text, &rest));
	TRY(read_suffix(&rest, point));
	return read_name(&rest, &point->name, &point->file);
}

struct error *probe_point_parse(const char *text, struct probe_point *point)
{
	*point = (struct probe_point){0};
	struct error *err = read_point(text, point);
	if (!err)
		return NULL;
	error_wrap(err, _("cannot understand the point %s"), text);
	return error_advise(err, _("Write FUNC[@FILE][:N|+OFFSET|%%return] or FILE:N."));
}

void probe_point_deinit(struct probe_point *point)
{
	free(point->name);
	free(point->file);
	*point = (struct probe_point){0};
}

static void append_quoted(struct text *text, const char *name)
{
	bool is_plain = !strpbrk(name, SPACES "=@+%");
	for (const char *colon = strchr(name, ':'); is_plain && colon;
	     colon = strchr(colon + 2, ':'))
		if (colon[1] != ':' || !colon[2]) {
			is_plain = false;
			break;
		}
	text_printf(text, is_plain ? "%s" : "\"%s\"", name);
}

char *probe_point_format(const struct probe_point *point)
{
	struct text text = {0};
	append_quoted(&text, point->name);
	if (point->file) {
		text_append(&text, "@");
		append_quoted(&text, point->file);
	}
	if (point->kind == POINT_LINE)
		text_printf(&text, ":%" PRIu32, point->line);
	else if (point->kind == POINT_OFFSET)
		text_printf(&text, "+%" PRIu64, point->offset);
	else if (point->kind == POINT_RETURN)
		text_append(&text, "%return");
	return text_take(&text);
}

/* The length of the name of a variable or a member. Go has names such as ~r0 and &x. */
static size_t name_length(const char *bare)
{
	return strcspn(bare, ".-[]<>()*=:%@+,;" SPACES);
}

static struct error *read_index(const char *bare, size_t *length, int64_t *index)
{
	*length = strcspn(bare, "]");
	if (!bare[*length])
		return error_usage(_("a bracket is not closed"));
	AUTO_FREE char *number = xstrndup(bare, (*length)++);
	uint64_t size;
	if (!read_number(number + (*number == '-'), &size) || size > INT32_MAX)
		return error_usage(_("\"%s\" is not an index"), number);
	*index = *number == '-' ? -(int64_t)size : (int64_t)size;
	return NULL;
}

static struct error *read_steps(const struct unquoted *rest, size_t at,
				struct probe_argument *argument)
{
	while (rest->bare[at]) {
		struct probe_step step = {.kind = rest->bare[at] == '.' ? STEP_DOT : STEP_ARROW};
		size_t length;
		if (rest->bare[at] == '[') {
			step.kind = STEP_INDEX;
			TRY(read_index(rest->bare + ++at, &length, &step.index));
		} else if (rest->bare[at] == '.' || string_starts_with(rest->bare + at, "->")) {
			at += step.kind == STEP_DOT ? 1 : 2;
			length = name_length(rest->bare + at);
			if (!length)
				return error_usage(_("the name of a member is missing"));
			step.member = xstrndup(rest->text + at, length);
		} else {
			return error_usage(_("\"%s\" is not a member or an index"),
					   rest->text + at);
		}
		vector_push(&argument->steps, step);
		at += length;
	}
	return NULL;
}

static struct error *read_value(const struct unquoted *rest, size_t at,
				struct probe_argument *argument)
{
	char sign = rest->bare[at];
	at += sign == '%';
	size_t length = name_length(rest->bare + at);
	if (!length)
		return error_usage(_("the name of a variable or a register is missing"));
	AUTO_FREE char *word = xstrndup(rest->text + at, length);
	if (sign != '$') {
		argument->kind = sign == '%' ? ARGUMENT_REGISTER : ARGUMENT_VARIABLE;
		argument->variable = TAKE(word);
	} else if (strcmp(word, "$retval") == 0) {
		argument->kind = ARGUMENT_RETVAL;
	} else if (strcmp(word, "$params") == 0 || strcmp(word, "$vars") == 0) {
		argument->kind = word[1] == 'p' ? ARGUMENT_PARAMS : ARGUMENT_VARS;
		if (argument->name || argument->type || rest->bare[at + length])
			return error_usage(_("%s takes no name, member or type"), word);
	} else {
		return error_usage(_("%s is none of $params, $vars and $retval"), word);
	}
	TRY(read_steps(rest, at + length, argument));
	if (argument->kind == ARGUMENT_REGISTER && argument->steps.count)
		return error_usage(_("a register has no members or elements"));
	return NULL;
}

static struct error *read_argument(const char *text, struct probe_argument *argument)
{
	AUTO_UNQUOTED struct unquoted rest;
	TRY(unquote(text, &rest));
	char *colon = strchr(rest.bare, ':');
	if (colon) {
		argument->type = xstrdup(cut_at(&rest, colon));
		if (!*argument->type)
			return error_usage(_("the type after the colon is missing"));
	}
	char *equals = strchr(rest.bare, '=');
	if (!equals)
		return read_value(&rest, 0, argument);
	size_t at = (size_t)(cut_at(&rest, equals) - rest.text);
	if (!is_identifier(rest.text))
		return error_usage(_("the name \"%s\" is not a C identifier"), rest.text);
	argument->name = xstrdup(rest.text);
	return read_value(&rest, at, argument);
}

struct error *probe_argument_parse(const char *text, struct probe_argument *argument)
{
	*argument = (struct probe_argument){.text = xstrdup(text)};
	struct error *err = read_argument(text, argument);
	if (!err)
		return NULL;
	probe_argument_deinit(argument);
	error_wrap(err, _("cannot understand the argument %s"), text);
	return error_advise(
		err,
		_("Write [NAME=]VAR[->FIELD|.FIELD|[I]]...[:TYPE], $params, $vars, $retval or %%REG."));
}

void probe_argument_deinit(struct probe_argument *argument)
{
	vector_for_each (step, &argument->steps)
		free(step->member);
	vector_deinit(&argument->steps);
	free(argument->text);
	free(argument->name);
	free(argument->variable);
	free(argument->type);
	*argument = (struct probe_argument){0};
}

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
static struct error *read_event(const char **word, struct probe_spec *spec)
{
	const char *equals = *word + strcspn(*word, "=\"");
	if (*equals != '=' || is_in_operator(*word, equals))
		return NULL;
	AUTO_FREE char *names = xstrndup(*word, (size_t)(equals - *word));
	char *colon = strchr(names, ':');
	spec->group = colon ? xstrndup(names, (size_t)(colon - names)) : NULL;
	spec->event = xstrdup(colon ? colon + 1 : names);
	*word = equals + 1;
	if (is_identifier(spec->event) && (!colon || is_identifier(spec->group)))
		return NULL;
	return error_advise(error_usage(_("cannot name an event \"%s\""), names),
			    _("Write [GROUP:]EVENT=POINT, where both names are C identifiers."));
}

static struct error *read_spec(const char *text, struct probe_spec *spec)
{
	AUTO_FREE char *first = next_word(&text);
	const char *point = first ? first : "";
	TRY(read_event(&point, spec));
	TRY(probe_point_parse(point, &spec->point));
	for (;;) {
		AUTO_FREE char *word = next_word(&text);
		if (!word)
			return NULL;
		struct probe_argument argument;
		TRY(probe_argument_parse(word, &argument));
		vector_push(&spec->arguments, argument);
	}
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
	*spec = (struct probe_spec){0};
}
