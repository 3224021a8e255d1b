/* Shortens the names of C++, Rust, Go and Java. */
#include "widgets/short_name.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"
#include "dwarf/name_match.h"

enum { DEEPEST_KEPT = 3, MOST_NESTING = 64 };

/* A bracket itself lies outside what it opens or closes. */
struct nesting {
	uint8_t brackets;
	uint8_t argument_lists; /* unlike the brackets of <T as Trait>::f or pkg.(*T).F */
};

static bool is_word_byte(char byte)
{
	return isalnum((uint8_t)byte) || byte == '_' || byte == '$' || (uint8_t)byte >= 0x80;
}

/* The length of what looks like a bracket here and is none, or 0. */
static size_t false_bracket_length(const char *name, size_t at)
{
	static const char *const operators[] = {
		"<<=", ">>=", "<=>", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"};
	const size_t word = strlen("operator");
	if (string_starts_with(name + at, "->"))
		return 2;
	if (at < word || strncmp(name + at - word, "operator", word) != 0 ||
	    (at > word && is_word_byte(name[at - word - 1])))
		return 0;
	for (size_t i = 0; i < ARRAY_COUNT(operators); i++)
		if (string_starts_with(name + at, operators[i]))
			return strlen(operators[i]);
	return 0;
}

/* One for each byte, and one for the end. */
static struct nesting *measure_nesting(const char *name)
{
	struct nesting *all = xcalloc(strlen(name) + 1, sizeof(*all));
	struct nesting outer[MOST_NESTING], now = {0};
	for (size_t i = 0, plain_end = 0; name[i]; i++) {
		if (i >= plain_end)
			plain_end = i + false_bracket_length(name, i);
		if (i >= plain_end && now.brackets && strchr(">)]}", name[i]))
			now = outer[now.brackets - 1];
		all[i] = now;
		if (i < plain_end || !strchr("<([{", name[i]) || now.brackets == MOST_NESTING)
			continue;
		outer[now.brackets++] = all[i];
		bool follows_name =
			i > 0 && (is_word_byte(name[i - 1]) || strchr(">) ", name[i - 1]));
		bool is_turbofish = name[i] == '<' && i > 0 && name[i - 1] == ':';
		now.argument_lists += name[i] != '{' && (follows_name || is_turbofish);
	}
	return all;
}

static char *drop_linker_suffixes(const char *name)
{
	static const char *const suffixes[] = {".lto_priv.", ".llvm.", ".__uniq."};
	char *copy = xstrdup(name);
	for (size_t i = 0; i < ARRAY_COUNT(suffixes); i++) {
		char *suffix = strstr(copy, suffixes[i]);
		size_t digits = suffix ? strspn(suffix + strlen(suffixes[i]), "0123456789") : 0;
		if (digits) {
			const char *rest = suffix + strlen(suffixes[i]) + digits;
			memmove(suffix, rest, strlen(rest) + 1);
		}
	}
	return copy;
}

/* a::f<std::vector<b::c>> becomes a::f<vector<c>>. */
static char *drop_inner_scopes(const char *name)
{
	AUTO_FREE struct nesting *nesting = measure_nesting(name);
	struct text shorter = {0};
	for (size_t i = 0; name[i]; i++) {
		size_t length = 0;
		while (is_word_byte(name[i + length]))
			length++;
		bool is_scope = length && nesting[i].brackets &&
				string_starts_with(name + i + length, "::") &&
				name[i + length + 2] != '<' &&
				(i < 3 || name[i - 1] != ':' || is_word_byte(name[i - 3]));
		if (!is_scope)
			text_append_bytes(&shorter, name + i, length ?: 1);
		i += is_scope ? length + 1 : (length ?: 1) - 1;
	}
	return text_take(&shorter);
}

/* Keeps so many levels of argument lists. */
static char *fold_arguments(const char *name, int kept)
{
	AUTO_FREE struct nesting *nesting = measure_nesting(name);
	struct text shorter = {0};
	for (size_t i = 0; name[i]; i++) {
		if (nesting[i].argument_lists <= kept)
			text_append_bytes(&shorter, name + i, 1);
		else if (nesting[i - 1].argument_lists <= kept)
			text_append(&shorter, theme_glyph(GLYPH_ELLIPSIS));
	}
	return text_take(&shorter);
}

/* <T as Trait>::f becomes T::f. */
static char *drop_trait(const char *name)
{
	AUTO_FREE struct nesting *nesting = measure_nesting(name);
	const char *as = name[0] == '<' ? strstr(name, " as ") : NULL;
	size_t end = 1;
	while (as && nesting[end].brackets)
		end++;
	if (!as || name[end] != '>' || as > name + end || nesting[as - name].brackets != 1)
		return xstrdup(name);
	return xasprintf("%.*s%s", (int)(as - name - 1), name + 1, name + end + 1);
}

/* A closure, a list of arguments or the like, which says nothing without the scope before it. */
static bool is_anonymous(const char *part)
{
	return *part == '{' || *part == '<' || isdigit((uint8_t)*part) ||
	       string_starts_with(part, "operator()") ||
	       (string_starts_with(part, "func") && isdigit((uint8_t)part[strlen("func")]));
}

static char *drop_leading_scopes(const char *name, int width)
{
	AUTO_FREE struct nesting *nesting = measure_nesting(name);
	const char *ellipsis = theme_glyph(GLYPH_ELLIPSIS), *rest = name;
	int room = width - text_width(ellipsis);
	for (size_t i = 1, end = name_length_without_suffix(name); i + 1 < end; i++) {
		bool ends_scope = strchr("./", name[i]) || (name[i] == ':' && name[i - 1] == ':');
		if (!ends_scope || nesting[i].brackets || is_anonymous(name + i + 1) ||
		    (!is_word_byte(name[i + 1]) && !strchr("(~", name[i + 1])))
			continue;
		rest = name + i + 1;
		if (!rest[text_fitting_bytes(rest, room)])
			return xasprintf("%s%s", ellipsis, rest);
	}
	return xstrdup(rest);
}

static void replace(char **name, char *shorter)
{
	free(*name);
	*name = shorter;
}

char *name_shorten(const char *whole, int width)
{
	char *name = drop_linker_suffixes(whole);
	/* Brackets around it all mark what is not a function's name. */
	if (text_width(name) <= width || name[0] == '[')
		return name;
	replace(&name, drop_inner_scopes(name));
	for (int kept = DEEPEST_KEPT; kept >= 0 && text_width(name) > width; kept--)
		replace(&name, fold_arguments(name, kept));
	if (text_width(name) > width)
		replace(&name, drop_trait(name));
	if (text_width(name) > width)
		replace(&name, drop_leading_scopes(name, width));
	return name;
}

void pen_name(struct pen *pen, style look, const char *name, int spare)
{
	AUTO_FREE char *shown = name_shorten(name, MAX(pen_room(pen) - spare, pen_room(pen) / 2));
	pen_write(pen, look, shown);
}
