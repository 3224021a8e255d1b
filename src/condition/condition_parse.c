/* Parses a condition by C's rules of precedence. */
#include <ctype.h>

#include "base/clock.h"
#include "base/memory.h"
#include "condition/condition.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { MAX_NESTING = 32 };

struct parser {
	struct condition *condition;
	const char *at;
	unsigned nesting;
};

struct binary_operator {
	const char *sign;
	enum term_kind kind;
	unsigned precedence;
};

/* A sign comes before any that it starts with. */
static const struct binary_operator binary_operators[] = {
	{"||", TERM_OR, 1},	{"&&", TERM_AND, 2},	 {"|", TERM_BIT_OR, 3},
	{"&", TERM_BIT_AND, 4}, {"==", TERM_EQUAL, 5},	 {"!=", TERM_UNEQUAL, 5},
	{"~", TERM_MATCH, 5},	{"<=", TERM_AT_MOST, 6}, {">=", TERM_AT_LEAST, 6},
	{"<", TERM_LESS, 6},	{">", TERM_GREATER, 6},
};

void condition_destroy(struct condition *condition)
{
	if (!condition)
		return;
	vector_for_each (term, &condition->terms) {
		free((*term)->text);
		free(*term);
	}
	vector_deinit(&condition->terms);
	free(condition->text);
	free(condition);
}

static int column_of(const struct condition *condition, size_t place)
{
	int column = 0;
	for (size_t i = 0; i < place; i++)
		column += (condition->text[i] & 0xc0) != 0x80;
	return column;
}

struct error *condition_blame(const struct condition *condition, size_t place, struct error *err)
{
	AUTO_FREE char *remedy = TAKE(err->remedy);
	int column = column_of(condition, place);
	error_wrap(err, _("in the condition, at column %d"), column + 1);
	error_advise(err, "  if %s\n     %*s^", condition->text, column, "");
	return remedy ? error_advise(err, "%s", remedy) : err;
}

static size_t place_of(const struct parser *parser)
{
	return (size_t)(parser->at - parser->condition->text);
}

static struct error *refuse(const struct parser *parser, struct error *err)
{
	return condition_blame(parser->condition, place_of(parser), err);
}

static struct error *add_term(struct parser *parser, struct term model, struct term **result)
{
	struct term *term = *result = xmemdup(&model, sizeof(model));
	vector_push(&parser->condition->terms, term);
	if (term->left)
		term->left->parent = term;
	if (term->right)
		term->right->parent = term;
	if (parser->condition->terms.count > CONDITION_MAX_TERMS)
		return refuse(parser,
			      error_usage(_("it has more than %d terms"), CONDITION_MAX_TERMS));
	return NULL;
}

static char read_escape(const char **at)
{
	char letter = *(*at)++;
	return (char)(letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter);
}

/* One character in single quotes is its number, as in C. */
static struct error *read_quoted(struct parser *parser, struct term *term)
{
	AUTO_TEXT struct text text = {0};
	const char *at = parser->at + 1;
	char quote = *parser->at;
	while (*at != quote) {
		if (!*at || (*at == '\\' && !at[1]))
			return refuse(parser, error_usage(_("the quote is not closed")));
		char byte = *at++;
		if (byte == '\\')
			byte = read_escape(&at);
		text_append_bytes(&text, &byte, 1);
	}
	parser->at = at + 1;
	if (quote == '\'' && text.count == 1) {
		term->integer.bits = (uint8_t)text.items[0];
		return NULL;
	}
	term->kind = TERM_STRING;
	term->text = text_take(&text);
	return NULL;
}

/* 0 if it is no unit of time. */
static uint64_t unit_ns(const char *unit)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {{"ns", 1},
		     {"us", NS_PER_US},
		     {"µs", NS_PER_US},
		     {"ms", NS_PER_MS},
		     {"s", NS_PER_SECOND}};
	for (size_t i = 0; i < ARRAY_COUNT(units); i++)
		if (string_equal(unit, units[i].name))
			return units[i].ns;
	return 0;
}

/* Not strtod, which follows the locale. */
static double real_of_digits(const char *digits, size_t length)
{
	double value = 0, divisor = 1;
	bool is_fraction = false;
	for (size_t i = 0; i < length; i++) {
		divisor *= is_fraction ? 10 : 1;
		if (digits[i] == '.')
			is_fraction = true;
		else
			value = value * 10 + (digits[i] - '0');
	}
	return value / divisor;
}

static bool convert_number(char *word, struct term *term)
{
	size_t length = strspn(word, DIGITS);
	bool has_point = word[length] == '.';
	if (has_point)
		length += 1 + strspn(word + length + 1, DIGITS);
	uint64_t ns = unit_ns(word + length);
	if (ns) {
		double total = real_of_digits(word, length) * (double)ns + 0.5;
		term->integer.bits = total < 0x1p63 ? (uint64_t)total : 0;
		return total < 0x1p63;
	}
	if (has_point) {
		term->kind = TERM_REAL;
		term->real = real_of_digits(word, length);
		return !word[length];
	}
	for (char *end = word + strlen(word); strchr("uUlL", end[-1]);)
		*--end = '\0';
	return string_to_u64(word, 0, &term->integer.bits);
}

static struct error *read_number(struct parser *parser, struct term *term)
{
	size_t length = strspn(parser->at, DIGITS LETTERS "._µ");
	AUTO_FREE char *word = xstrndup(parser->at, length);
	if (!convert_number(word, term))
		return refuse(parser,
			      error_advise(error_usage(_("\"%.*s\" is not a number or a time"),
						       (int)length, parser->at),
					   _("A time ends in ns, us, ms or s.")));
	parser->at += length;
	return NULL;
}

static size_t argument_length(const char *text)
{
	size_t length = 0;
	for (unsigned brackets = 0; text[length] && !strchr(SPACES, text[length]); length++) {
		bool is_arrow = length && text[length] == '>' && text[length - 1] == '-';
		if (!brackets && !is_arrow && strchr("=!<>&|~)\"'", text[length]))
			break;
		brackets += (text[length] == '(') - (text[length] == ')');
	}
	return length;
}

static struct error *read_argument(struct parser *parser, struct term *term)
{
	size_t length = argument_length(parser->at);
	if (!length)
		return refuse(parser, error_usage(_("a value is missing")));
	AUTO_FREE char *text = xstrndup(parser->at, length);
	term->kind = string_equal(text, "$pid")	   ? TERM_PID
		     : string_equal(text, "$tid")  ? TERM_TID
		     : string_equal(text, "$comm") ? TERM_COMM
						   : TERM_VALUE;
	if (term->kind == TERM_VALUE) {
		CLEANUP(probe_argument_deinit) struct probe_argument argument = {0};
		struct error *err = probe_argument_parse(text, &argument);
		if (!err && (argument.kind == ARGUMENT_PARAMS || argument.kind == ARGUMENT_VARS))
			err = error_usage(_("%s is not one value"), text);
		if (err)
			return refuse(parser, err);
		term->text = TAKE(text);
	}
	parser->at += length;
	return NULL;
}

/* As in -8(%sp). */
static bool is_offset_from_argument(const char *text)
{
	return text[0] == '-' && isdigit((unsigned char)text[1]) &&
	       text[1 + strspn(text + 1, DIGITS "xabcdefABCDEF")] == '(';
}

static struct error *read_binary(struct parser *parser, unsigned precedence, struct term **result);

static struct error *read_operand(struct parser *parser, struct term **result)
{
	parser->at += strspn(parser->at, SPACES);
	struct term term = {.kind = TERM_INTEGER, .place = place_of(parser)};
	char first = *parser->at;
	bool is_prefix = first == '!' || (first == '-' && !is_offset_from_argument(parser->at));
	if (first != '(' && !is_prefix) {
		TRY(first == '"' || first == '\''   ? read_quoted(parser, &term)
		    : isdigit((unsigned char)first) ? read_number(parser, &term)
						    : read_argument(parser, &term));
		return add_term(parser, term, result);
	}
	if (++parser->nesting > MAX_NESTING)
		return refuse(parser, error_usage(_("it nests deeper than %d"), MAX_NESTING));
	parser->at++;
	TRY(is_prefix ? read_operand(parser, &term.left) : read_binary(parser, 0, result));
	parser->nesting--;
	if (is_prefix) {
		term.kind = first == '!' ? TERM_NOT : TERM_NEGATE;
		return add_term(parser, term, result);
	}
	if (*parser->at != ')')
		return refuse(parser, error_usage(_("a closing bracket is missing")));
	parser->at++;
	return NULL;
}

static const struct binary_operator *find_operator(const char *text)
{
	for (size_t i = 0; i < ARRAY_COUNT(binary_operators); i++)
		if (string_starts_with(text, binary_operators[i].sign))
			return &binary_operators[i];
	return NULL;
}

/* Reads as far as operators bind more tightly than `precedence`. */
static struct error *read_binary(struct parser *parser, unsigned precedence, struct term **result)
{
	TRY(read_operand(parser, result));
	for (;;) {
		parser->at += strspn(parser->at, SPACES);
		const struct binary_operator *found = find_operator(parser->at);
		if (!found || found->precedence <= precedence)
			return NULL;
		struct term term = {
			.kind = found->kind, .place = place_of(parser), .left = *result};
		parser->at += strlen(found->sign);
		TRY(read_binary(parser, found->precedence, &term.right));
		TRY(add_term(parser, term, result));
	}
}

struct error *condition_parse(const char *text, struct condition **result)
{
	CLEANUP(condition_destroy_at_exit)
	struct condition *condition = xcalloc(1, sizeof(*condition));
	condition->text = xstrdup(text);
	struct parser parser = {.condition = condition, .at = condition->text};
	struct term *root;
	TRY(read_binary(&parser, 0, &root));
	if (*parser.at == ')')
		return refuse(&parser, error_usage(_("this bracket closes nothing")));
	if (*parser.at)
		return refuse(&parser, error_advise(error_usage(_("an operator is missing")),
						    _("The operators: %s"),
						    "== != < <= > >= ~ & | && || !"));
	*result = TAKE(condition);
	return NULL;
}
