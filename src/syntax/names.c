/* Tells the punctuation of a function's name from that of the probe language. */
#include "syntax/names.h"

#include "base/memory.h"
#include "base/text.h"

#define OPERATOR_SIGNS "<>=+-*/%&|^!"

struct scan {
	const char *start, *at;
	struct text text, bare;
	bool is_quoted;
};

static void scan_deinit(struct scan *scan)
{
	text_deinit(&scan->text);
	text_deinit(&scan->bare);
}

static void take(struct scan *scan, size_t length, bool is_protected)
{
	text_append_bytes(&scan->text, scan->at, length);
	text_append_bytes(&scan->bare, scan->at, length);
	if (is_protected)
		memset(scan->bare.items + scan->bare.count - length, PROTECTED, length);
	scan->at += length;
}

static bool ends_in(const char *text, const char *end, const char *ending)
{
	size_t length = strlen(ending);
	return (size_t)(end - text) >= length && string_starts_with(end - length, ending);
}

bool is_in_operator(const char *text, const char *place)
{
	while (place > text && strchr(OPERATOR_SIGNS, place[-1]))
		place--;
	return ends_in(text, place, "operator");
}

/* In "operator==<int>" the last sign opens a list of types; in "operator<<(int)" none does. */
static bool is_operator_sign(const char *text, const char *sign)
{
	if (!is_in_operator(text, sign))
		return false;
	if (*sign != '<' || ends_in(text, sign, "operator"))
		return true;
	return ends_in(text, sign, "operator<") && strchr(SPACES "(<=>:+%@,", sign[1]);
}

/* The length of the brackets that open at `start`, with their contents; 0 if none close. */
static size_t group_length(const char *text, const char *start)
{
	int angles = 0, others = 0;
	for (const char *at = start; *at; at++) {
		if (strchr("([{", *at))
			others++;
		else if (strchr(")]}", *at))
			others--;
		else if (others || !strchr("<>", *at) || is_operator_sign(text, at))
			continue;
		else if (*at == '<')
			angles++;
		else if (at[-1] != '-')
			angles--;
		if (angles <= 0 && others <= 0)
			return (size_t)(at - start) + 1;
	}
	return 0;
}

/* Quotes that would protect a space are the typist's. Those after a bare one are Go's own. */
static void take_group(struct scan *scan, size_t length)
{
	bool keeps_quotes = false;
	for (const char *end = scan->at + length; scan->at < end;) {
		keeps_quotes |= *scan->at == ' ' && !scan->is_quoted;
		if (*scan->at != '"' || keeps_quotes) {
			take(scan, 1, true);
			continue;
		}
		scan->is_quoted = !scan->is_quoted;
		scan->at++;
	}
}

static bool starts_with_word(const char *text, const char *word)
{
	return string_starts_with(text, word) && !strspn(text + strlen(word), WORD_CHARACTERS);
}

/* Does the name go on after this space? What follows would then be no argument. */
static bool is_inner_space(const char *text, const char *space)
{
	static const char *const type_words[] = {"const", "volatile", "int",	"long",
						 "short", "char",     "double", "__int128"};
	const char *next = space + 1;
	if (*next && strchr("([{<&", *next))
		return true;
	if (ends_in(text, space, "::operator") || ends_in(text, space, "operator\"\""))
		return true;
	if (ends_in(text, space, "operator"))
		return starts_with_word(next, "new") || starts_with_word(next, "delete") ||
		       starts_with_word(next, "co_await");
	if (ends_in(text, space, "]chan"))
		return true;
	/* In Go, these words are free to name variables. */
	bool is_cxx = ends_in(text, space, ")") || memmem(text, (size_t)(space - text), "::", 2);
	for (size_t i = 0; is_cxx && i < ARRAY_COUNT(type_words); i++)
		if (starts_with_word(next, type_words[i]))
			return true;
	return false;
}

/* What the compilers of C++ and Go put before the names of functions that they make up. */
static size_t made_up_prefix_length(const char *text)
{
	static const char *const prefixes[] = {
		"non-virtual thunk to ",
		"virtual thunk to ",
		"covariant return thunk to ",
		"transaction clone for ",
		"non-transaction clone for ",
		"TLS init function for ",
		"TLS wrapper function for ",
		"type:",
		"go:",
	};
	for (size_t i = 0; i < ARRAY_COUNT(prefixes); i++)
		if (string_starts_with(text, prefixes[i]) &&
		    !strspn(text + strlen(prefixes[i]), DIGITS))
			return strlen(prefixes[i]);
	return 0;
}

/* "@@GLIBC_2.14" and "@GLIBC_PRIVATE" belong to a symbol. "@entry_64.S" names a file. */
static size_t version_length(const char *at)
{
	size_t signs = strspn(at, "@");
	size_t length = strspn(at + signs, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_." DIGITS);
	const char *end = at + signs + length;
	if (signs == 2 && length)
		return signs + length;
	bool is_version = length && strchr(SPACES ":+%", *end) && memchr(at, '_', signs + length) &&
			  (strchr(DIGITS, end[-1]) || !memchr(at, '.', signs + length));
	return is_version ? signs + length : 0;
}

/* How many characters from here on are surely part of a name. */
static size_t protected_length(const struct scan *scan)
{
	const char *at = scan->at;
	if (at == scan->start && made_up_prefix_length(at))
		return made_up_prefix_length(at);
	if (*at == '@')
		return version_length(at);
	if (*at == ' ')
		return at > scan->start && is_inner_space(scan->start, at);
	bool is_literal = string_starts_with(at, "\"\"") && ends_in(scan->start, at, "operator");
	return is_literal || string_starts_with(at, "::") ? 2 : 0;
}

static void scan_point(struct scan *scan, bool stops_at_space)
{
	while (*scan->at && scan->at - scan->start < MAX_PROBE_BYTES) {
		const char *at = scan->at;
		size_t length = scan->is_quoted ? *at != '"' : protected_length(scan);
		if (length) {
			take(scan, length, true);
		} else if (*at == '"') {
			scan->is_quoted = !scan->is_quoted;
			scan->at++;
		} else if (stops_at_space && strchr(SPACES, *at)) {
			return;
		} else if ((strchr("([{", *at) ||
			    (*at == '<' && !is_operator_sign(scan->start, at))) &&
			   (length = group_length(scan->start, at))) {
			take_group(scan, length);
		} else {
			take(scan, 1, false);
		}
	}
}

struct error *point_unquote(const char *typed, struct unquoted *result)
{
	*result = (struct unquoted){0};
	if (strlen(typed) >= MAX_PROBE_BYTES)
		return error_usage(_("it is longer than %d bytes"), MAX_PROBE_BYTES);
	struct scan scan = {.start = typed, .at = typed};
	scan_point(&scan, false);
	*result = (struct unquoted){text_take(&scan.text), text_take(&scan.bare)};
	return scan.is_quoted ? error_usage(_("a double quote is not closed")) : NULL;
}

size_t point_text_length(const char *typed)
{
	CLEANUP(scan_deinit) struct scan scan = {.start = typed, .at = typed};
	scan_point(&scan, true);
	return (size_t)(scan.at - typed);
}

size_t event_name_length(const char *typed)
{
	size_t length = strcspn(typed, SPACES "=\"<([{");
	return typed[length] == '=' && !is_in_operator(typed, typed + length) ? length : 0;
}
