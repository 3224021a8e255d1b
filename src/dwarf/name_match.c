/* Compares a function's name as a person types it with the name in a program. */
#include "dwarf/name_match.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const char anonymous[] = "(anonymous namespace)::";

/* The length of a C++ operator's name at `at`, whose brackets open nothing; else 0. */
static size_t operator_length(const char *name, const char *at)
{
	if (*at != 'o' || (at > name && at[-1] != ':') || !string_starts_with(at, "operator"))
		return 0;
	size_t length = strlen("operator");
	if (string_starts_with(at + length, "()") || string_starts_with(at + length, "[]"))
		return length + 2;
	size_t signs = strspn(at + length, "<>=-+*/%&|^!~,");
	return signs ? length + signs : 0;
}

/* Steps over the group that opens at `at`. */
static const char *skip_group(const char *at)
{
	size_t depth = 0;
	do {
		if (*at == '<' || *at == '[' || *at == '(')
			depth++;
		else if ((*at == '>' && at[-1] != '-') || *at == ']' || *at == ')')
			depth--;
		at++;
	} while (*at && depth);
	return at;
}

static bool match_whole(const char *typed, const char *name)
{
	const char *start = name, *literal_end = name;
	for (;;) {
		typed += strspn(typed, " ");
		name += strspn(name, " ");
		if (name >= literal_end)
			literal_end = name + operator_length(start, name);
		bool is_optional = name > start && name >= literal_end && *typed != *name;
		if (*name == '(' && *typed != '(' && string_starts_with(name, anonymous)) {
			name += strlen(anonymous);
		} else if (is_optional && (*name == '<' || *name == '[')) {
			name = skip_group(name);
		} else if (string_starts_with(name, "::<") && !string_starts_with(typed, "::<")) {
			name += strlen("::"); /* Rust writes type arguments as f::<T> */
		} else if (*typed != *name || !*name) {
			return *typed == *name;
		} else {
			typed++;
			name++;
		}
	}
}

/* What follows the next "::" or "/" outside brackets; NULL if there is none. */
static const char *next_component(const char *name)
{
	for (const char *at = name; *at && !operator_length(name, at);) {
		if (*at == '/')
			return at + 1;
		if (at[0] == ':' && at[1] == ':')
			return at + 2;
		at = *at == '<' || *at == '[' || *at == '(' ? skip_group(at) : at + 1;
	}
	return NULL;
}

static enum name_match match_path(const char *typed, const char *name)
{
	if (string_starts_with(typed, "::"))
		return match_whole(typed + 2, name) ? NAME_SAME : NAME_DIFFERENT;
	if (match_whole(typed, name))
		return NAME_SAME;
	if (!strpbrk(name, ":/"))
		return NAME_DIFFERENT;
	/* Inside a Rust crate, its own name is spelled "crate". */
	const char *in_crate =
		string_starts_with(typed, "crate::") ? typed + strlen("crate::") : NULL;
	for (const char *rest = next_component(name); rest; rest = next_component(rest)) {
		if (in_crate && match_whole(in_crate, rest))
			return NAME_SAME;
		if (match_whole(typed, rest))
			return NAME_ENDS_ALIKE;
		in_crate = NULL;
	}
	return NAME_DIFFERENT;
}

/* "a::T::f" for Rust's "<a::T>::f" and "<a::T as Trait>::f". NULL for any other name. */
static char *path_of_method(const char *name)
{
	const char *end = *name == '<' ? skip_group(name) : name;
	if (end == name || !string_starts_with(end, "::"))
		return NULL;
	const char *at = name + 1;
	while (at < end - 1 && !string_starts_with(at, " as "))
		at = *at == '<' || *at == '[' || *at == '(' ? skip_group(at) : at + 1;
	return xasprintf("%.*s%s", (int)(at - name - 1), name + 1, end);
}

enum name_match name_match(const char *typed, const char *name)
{
	if (!name)
		return NAME_DIFFERENT;
	enum name_match match = match_path(typed, name);
	AUTO_FREE char *path = match == NAME_SAME ? NULL : path_of_method(name);
	enum name_match as_path = path ? match_path(typed, path) : NAME_DIFFERENT;
	return MAX(match, as_path);
}

char *name_stem(const char *name)
{
	const char *last = name;
	for (const char *rest = next_component(name); rest; rest = next_component(rest))
		if (rest[-1] == ':' && *rest != '<') /* Rust writes type arguments as f::<T> */
			last = rest;
	if (last == name && last[strcspn(last, ".<")] == '.')
		return xstrdup(name);
	size_t length = operator_length(last, last);
	return xstrndup(last, length ? length : strcspn(last, "<([:"));
}

static const char *find_suffix(const char *symbol, const char *const *suffixes)
{
	for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		for (const char *const *suffix = suffixes; *suffix; suffix++) {
			if (!string_starts_with(dot + 1, *suffix))
				continue;
			/* Only .cold comes with no number; Go's "main.part" is a function. */
			const char *rest = dot + 1 + strlen(*suffix);
			if (*rest ? rest[0] == '.' && rest[1] >= '0' && rest[1] <= '9'
				  : strcmp(*suffix, "cold") == 0)
				return dot;
		}
	}
	return NULL;
}

size_t name_length_without_suffix(const char *symbol)
{
	static const char *const suffixes[] = {"part", "cold",	   "isra",   "constprop",
					       "llvm", "lto_priv", "__uniq", NULL};
	const char *suffix = find_suffix(symbol, suffixes);
	return suffix ? (size_t)(suffix - symbol) : strlen(symbol);
}

bool name_is_piece(const char *symbol)
{
	static const char *const suffixes[] = {"part", "cold", NULL};
	return find_suffix(symbol, suffixes) != NULL;
}
