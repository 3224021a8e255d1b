/* Parses a probe's arguments. */
#include "syntax/argument.h"

#include "base/memory.h"
#include "base/text.h"
#include "syntax/words.h"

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
