/* Parses a probe's arguments. */
#include "syntax/argument.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "syntax/words.h"

enum { MAX_ARGUMENT_NUMBER = 64, MAX_NESTING = 8 };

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

/* An offset with its sign, which is the first of `length` characters. */
static struct error *read_offset(const char *bare, size_t length, int64_t *offset)
{
	AUTO_FREE char *number = xstrndup(bare, length);
	uint64_t size;
	if (!read_number(number + 1, &size) || size > INT32_MAX)
		return error_usage(_("\"%s\" is not an offset"), number);
	*offset = *number == '-' ? -(int64_t)size : (int64_t)size;
	return NULL;
}

/* A symbol may have dots in it, as the statics of a function do. */
static struct error *read_symbol(const struct unquoted *rest, size_t at,
				 struct probe_argument *argument)
{
	size_t length = strcspn(rest->bare + at, "+-[]()*");
	const char *sign = rest->bare + at + length;
	int64_t offset = 0;
	if (!length)
		return error_usage(_("the name of a symbol is missing"));
	if (*sign && ((*sign != '+' && *sign != '-') || sign[1] == '>'))
		return error_usage(_("a symbol has no members or elements"));
	if (*sign)
		TRY(read_offset(sign, strlen(sign), &offset));
	argument->kind = ARGUMENT_SYMBOL;
	argument->variable = xstrndup(rest->text + at, length);
	if (read_number(argument->variable, &argument->number))
		free(TAKE(argument->variable));
	argument->number += (uint64_t)offset;
	return NULL;
}

static const char *const dollar_words[] = {
	[ARGUMENT_PARAMS] = "params",	  [ARGUMENT_VARS] = "vars",
	[ARGUMENT_RETVAL] = "retval",	  [ARGUMENT_COMM] = "comm",
	[ARGUMENT_DURATION] = "duration",
};

static struct error *read_dollar_word(const char *word, struct probe_argument *argument)
{
	for (size_t kind = 0; kind < ARRAY_COUNT(dollar_words); kind++) {
		if (string_equal(dollar_words[kind], word)) {
			argument->kind = (enum probe_argument_kind)kind;
			return NULL;
		}
	}
	if (!string_starts_with(word, "arg") ||
	    !string_to_u64(word + strlen("arg"), 10, &argument->number))
		return error_usage(
			_("$%s is none of $params, $vars, $retval, $argN, $comm and $duration"),
			word);
	if (argument->number < 1 || argument->number > MAX_ARGUMENT_NUMBER)
		return error_usage(_("arguments count from $arg1 to $arg%d"), MAX_ARGUMENT_NUMBER);
	argument->kind = ARGUMENT_NUMBERED;
	return NULL;
}

static struct error *read_root(const struct unquoted *rest, size_t at,
			       struct probe_argument *argument)
{
	char sign = rest->bare[at];
	if (sign == '@')
		return read_symbol(rest, at + 1, argument);
	at += sign == '%' || sign == '$';
	size_t length = name_length(rest->bare + at);
	if (!length)
		return error_usage(_("the name of a variable or a register is missing"));
	AUTO_FREE char *word = xstrndup(rest->text + at, length);
	if (sign == '$') {
		TRY(read_dollar_word(word, argument));
	} else {
		argument->kind = sign == '%' ? ARGUMENT_REGISTER : ARGUMENT_VARIABLE;
		argument->variable = TAKE(word);
	}
	TRY(read_steps(rest, at + length, argument));
	if (argument->kind == ARGUMENT_REGISTER && argument->steps.count)
		return error_usage(_("a register has no members or elements"));
	return NULL;
}

/* Cuts the closing bracket of each offset off the text. */
static struct error *read_value(struct unquoted *rest, size_t at, unsigned depth,
				struct probe_argument *argument)
{
	char *bare = rest->bare + at;
	struct probe_step step = {.kind = *bare == '*' ? STEP_STAR : STEP_OFFSET};
	size_t length = 0;
	if (*bare != '*' && *bare != '+' && *bare != '-')
		return read_root(rest, at, argument);
	if (depth == MAX_NESTING)
		return error_usage(_("it is nested more than %d deep"), MAX_NESTING);
	if (step.kind == STEP_OFFSET) {
		length = strcspn(bare, "(");
		TRY(read_offset(bare, length, &step.index));
		if (!bare[length] || !string_ends_with(bare, ")"))
			return error_usage(
				_("an offset takes its argument in brackets, as in +8(%%di)"));
		cut_at(rest, bare + strlen(bare) - 1);
	}
	TRY(read_value(rest, at + length + 1, depth + 1, argument));
	vector_push(&argument->steps, step);
	return NULL;
}

static struct error *check_dollar_word(const struct probe_argument *argument)
{
	enum probe_argument_kind kind = argument->kind;
	if ((kind == ARGUMENT_PARAMS || kind == ARGUMENT_VARS) &&
	    (argument->name || argument->type || argument->steps.count))
		return error_usage(_("$%s takes no name, member or type"), dollar_words[kind]);
	bool has_other_type = argument->type &&
			      !(kind == ARGUMENT_COMM && string_equal(argument->type, "string"));
	if ((kind == ARGUMENT_COMM || kind == ARGUMENT_DURATION) &&
	    (has_other_type || argument->steps.count))
		return error_usage(_("$%s takes no member or type"), dollar_words[kind]);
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
	size_t at = equals ? (size_t)(cut_at(&rest, equals) - rest.text) : 0;
	if (equals && !is_identifier(rest.text))
		return error_usage(_("the name \"%s\" is not a C identifier"), rest.text);
	if (equals)
		argument->name = xstrdup(rest.text);
	TRY(read_value(&rest, at, 0, argument));
	return check_dollar_word(argument);
}

/* A sign is left out only where it would begin the name. */
static void append_root(struct text *name, const struct probe_argument *argument)
{
	bool has_sign = name->count > 0;
	if (argument->kind == ARGUMENT_VARIABLE) {
		text_append(name, argument->variable);
	} else if (argument->kind == ARGUMENT_REGISTER) {
		text_printf(name, "%s%s", has_sign ? "%" : "", argument->variable);
	} else if (argument->kind == ARGUMENT_NUMBERED) {
		text_printf(name, "%sarg%" PRIu64, has_sign ? "$" : "", argument->number);
	} else if (argument->kind != ARGUMENT_SYMBOL) {
		text_printf(name, "%s%s", has_sign ? "$" : "", dollar_words[argument->kind]);
	} else if (!argument->variable) {
		text_printf(name, "@0x%" PRIx64, argument->number);
	} else {
		text_printf(name, "%s%s", has_sign ? "@" : "", argument->variable);
		if (argument->number)
			text_printf(name, "%+" PRId64, (int64_t)argument->number);
	}
}

char *probe_argument_name(const struct probe_argument *argument)
{
	if (argument->name)
		return xstrdup(argument->name);
	struct text name = {0};
	for (size_t i = argument->steps.count; i-- > 0;) {
		const struct probe_step *step = &argument->steps.items[i];
		if (step->kind == STEP_STAR)
			text_append(&name, "*");
		else if (step->kind == STEP_OFFSET)
			text_printf(&name, "%+" PRId64 "(", step->index);
	}
	append_root(&name, argument);
	vector_for_each (step, &argument->steps) {
		if (step->kind == STEP_INDEX)
			text_printf(&name, "[%" PRId64 "]", step->index);
		else if (step->kind == STEP_OFFSET)
			text_append(&name, ")");
		else if (step->member)
			text_printf(&name, "%s%s", step->kind == STEP_DOT ? "." : "->",
				    step->member);
	}
	return text_take(&name);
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
		_("Write [NAME=]VAR[->FIELD|.FIELD|[I]]...[:TYPE], $params, $vars, $retval, $argN, $comm, %%REG, *VAR, @SYMBOL or +OFFSET(ARG)."));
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
