/* Sorts statements by their first words. It knows C, and as much of its kin as looks the same. */
#include "paths/line_meanings.h"

#include <ctype.h>

#include "base/memory.h"
#include "values/value_text.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

/* One line, or several where a bracket is left open. It has no comments, and its strings are empty.
 */
struct statement {
	char *text;
	uint32_t first_line, last_line;
};

struct function_text {
	VECTOR(struct statement) statements;
	string_list returned; /* the variables that it returns */
	bool is_in_comment;
	int open_brackets;
};

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " ");
}

/* What follows the keyword, or NULL. */
static const char *after_word(const char *text, const char *word)
{
	return strspn(text, WORD) == strlen(word) && string_starts_with(text, word)
		       ? skip_blanks(text + strlen(word))
		       : NULL;
}

static const char *after_quoted(const char *quote)
{
	const char *at = quote + 1;
	while (*at && *at != *quote)
		at += *at == '\\' && at[1] ? 2 : 1;
	return *at ? at + 1 : quote + 1;
}

static void append_code(struct function_text *function, const char *at, struct text *code)
{
	while (*at && (function->is_in_comment || !string_starts_with(at, "//"))) {
		if (string_starts_with(at, function->is_in_comment ? "*/" : "/*")) {
			function->is_in_comment = !function->is_in_comment;
			at += 2;
		} else if (function->is_in_comment) {
			at++;
		} else if (*at == '"' || *at == '\'') {
			text_append(code, "\"\"");
			at = after_quoted(at);
		} else {
			function->open_brackets += (*at == '(') - (*at == ')');
			text_append_bytes(code, at++, 1);
		}
	}
	while (code->count && code->items[code->count - 1] == ' ')
		code->items[--code->count] = '\0';
}

static void split_statements(struct function_text *function, const struct source_file *file,
			     uint32_t first, uint32_t last)
{
	for (uint32_t line = first; line <= last; line++) {
		AUTO_TEXT struct text code = {0};
		uint32_t first_line = line;
		function->open_brackets = 0;
		for (;; line++) {
			append_code(function, source_file_line(file, line) ?: "", &code);
			if (function->open_brackets <= 0 || line == last)
				break;
		}
		vector_push(&function->statements,
			    {xstrdup(skip_blanks(text_string(&code))), first_line, line});
	}
}

static const char *after_brackets(const char *at)
{
	int depth = 0;
	do
		depth += (*at == '(') - (*at == ')');
	while (*at && *++at && depth > 0);
	return skip_blanks(at);
}

static bool is_at_end(const char *at)
{
	return !*skip_blanks(at) || strchr(";}", *skip_blanks(at));
}

static bool is_constant_name(const char *word, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (islower((unsigned char)word[i]))
			return false;
	return length;
}

static void read_constant(const char *word, bool is_negative, struct line_meaning *meaning)
{
	uint64_t number = string_equal(word, "true") ? 1 : (uint64_t)errno_by_name(word);
	meaning->effect = EFFECT_CONSTANT;
	meaning->has_number = number || string_equal(word, "NULL") || string_equal(word, "false") ||
			      string_to_u64(word, 0, &number);
	meaning->number = (int64_t)(is_negative ? -number : number);
}

static void read_expression(const char *at, struct line_meaning *meaning)
{
	const char *inner = after_word(at, "ERR_PTR") ?: after_word(at, "PTR_ERR") ?: after_word(at, "ERR_CAST");
	at = inner && *inner ? skip_blanks(inner + 1) : at;
	bool is_negative = *at == '-';
	at += is_negative;
	size_t length = strspn(at, WORD);
	AUTO_FREE char *word = xstrndup(at, length);
	const char *rest = skip_blanks(at + length);
	bool is_alone = length && (is_at_end(rest) || (inner && *rest == ')'));
	if (is_alone && (is_constant_name(word, length) || isdigit((unsigned char)*word) ||
			 string_equal(word, "true") || string_equal(word, "false")))
		read_constant(word, is_negative, meaning);
	else if (is_alone && !is_negative)
		meaning->effect = EFFECT_PASSES_ON;
	else if (length && !is_negative && *rest == '(' && is_at_end(after_brackets(rest)))
		meaning->effect = EFFECT_TAKES_CALL;
	else
		meaning->effect = EFFECT_COMPUTES;
}

/* What is stored in one of the returned variables, or NULL. */
static const char *find_assigned(const struct function_text *function, const char *text)
{
	for (const char *at = text; *at; at += MAX(strspn(at, WORD), 1)) {
		if (at > text && strchr(".>", at[-1]))
			continue;
		vector_for_each (name, &function->returned) {
			const char *rest = after_word(at, *name);
			if (rest && rest[0] == '=' && rest[1] != '=')
				return skip_blanks(rest + 1);
			if (rest && *rest && strchr("+-|&*:", *rest) && rest[1] == '=')
				return *rest == ':' ? skip_blanks(rest + 2) : rest;
		}
	}
	return NULL;
}

static void read_effect(const struct function_text *function, const char *text,
			struct line_meaning *meaning)
{
	const char *expression = after_word(text, "return") ?: find_assigned(function, text);
	if (expression && !is_at_end(expression))
		read_expression(expression, meaning);
}

/* What follows the test on its own line; NULL if the statement is no test. */
static const char *after_test(const char *text)
{
	text += strspn(text, "} ");
	text = after_word(text, "else") ?: text;
	const char *test = after_word(text, "if") ?: after_word(text, "switch");
	if (!test)
		return NULL;
	const char *rest = *test == '(' ? after_brackets(test) : strchrnul(test, '{');
	return rest + strspn(rest, "{ ");
}

static bool is_label(const char *text)
{
	const char *rest = text + strspn(text, WORD);
	return rest > text && rest[0] == ':' && rest[1] != ':' && !after_word(text, "default");
}

static bool is_skeleton(const char *text)
{
	static const char *const keywords[] = {"return", "goto", "else", "case", "throw"};
	for (size_t i = 0; i < ARRAY_COUNT(keywords); i++)
		if (after_word(text, keywords[i]))
			return false;
	bool is_declaration = string_ends_with(text, ";") && strchr(text, ' ') &&
			      !text[strspn(text, WORD " *,[];")] && !strchr("*", *text);
	return is_declaration || !text[strspn(text, "{}; ")];
}

static struct line_meaning read_statement(const struct function_text *function, size_t index)
{
	const char *text = function->statements.items[index].text, *guarded = after_test(text);
	struct line_meaning meaning = {
		.is_test = guarded,
		.is_jump = after_word(text, "goto") || after_word(text, "break"),
		.is_skeleton = index ? is_skeleton(text) : !strstr(text, "return "),
		.first_line = function->statements.items[index].first_line,
	};
	while (guarded && !*guarded && ++index < function->statements.count) {
		guarded = function->statements.items[index].text;
		guarded += strspn(guarded, "{ ");
	}
	read_effect(function, guarded ?: strstr(text, "return ") ?: text, &meaning);
	return meaning;
}

static void find_returned(struct function_text *function)
{
	vector_for_each (statement, &function->statements) {
		const char *at = strstr(statement->text, "return ");
		at = at ? skip_blanks(at + strlen("return")) : "";
		const char *inner = after_word(at, "ERR_PTR");
		at = inner && *inner ? inner + 1 : at;
		size_t length = strspn(at, WORD);
		if (length && !isdigit((unsigned char)*at) && (inner || is_at_end(at + length)))
			vector_push(&function->returned, xstrndup(at, length));
	}
}

struct line_meaning *line_meanings_read(const struct source_file *file, uint32_t first,
					uint32_t last)
{
	struct function_text function = {0};
	split_statements(&function, file, first, last);
	find_returned(&function);
	struct line_meaning *meanings = xcalloc(last - first + 1, sizeof(*meanings));
	uint32_t labels = 0;
	for (size_t i = 0; i < function.statements.count; i++) {
		const struct statement *statement = &function.statements.items[i];
		struct line_meaning meaning = read_statement(&function, i);
		meaning.labels_above = labels += is_label(statement->text);
		meaning.is_skeleton |=
			is_label(statement->text) && string_ends_with(statement->text, ":");
		for (uint32_t line = statement->first_line; line <= statement->last_line; line++)
			meanings[line - first] = meaning;
	}
	vector_for_each (statement, &function.statements)
		free(statement->text);
	vector_deinit(&function.statements);
	string_list_deinit(&function.returned);
	return meanings;
}
