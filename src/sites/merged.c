/* Tells functions that were merged from the aliases of one function. */
#include "sites/merged.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/vector.h"
#include "dwarf/name_match.h"
#include "elf/demangle.h"

enum { MAX_NAMED = 6, MAX_COMPARED = 64 };

/* Without a version, a clone's suffix, or the ".localalias" that gcc adds. */
static char *plain_name(const char *symbol)
{
	char *name = demangle(symbol, DEMANGLE_SHORT);
	char *alias = strstr(name, ".localalias");
	name[MIN(name_length_without_suffix(name), strcspn(name, "@"))] = '\0';
	if (alias)
		*alias = '\0';
	return name;
}

/* C libraries and the kernel make an alias by adding to a name: "__libc_malloc", "open64". */
static bool is_alias_of(const char *alias, const char *name)
{
	if (string_equal(alias, "init_module") || string_equal(alias, "cleanup_module"))
		return true;
	name += strspn(name, "_.");
	if (strchr("_.", *alias))
		return strstr(alias, name);
	return string_starts_with(alias, name) &&
	       (!alias[strlen(name)] || string_equal(alias + strlen(name), "64"));
}

/* "__x64_sys_sync" and "__ia32_sys_sync" are one system call. */
static bool are_one_function(const char *a, const char *b)
{
	const char *call = strstr(a, "_sys_");
	return is_alias_of(a, b) || is_alias_of(b, a) ||
	       (call && string_equal(call, strstr(b, "_sys_")));
}

static int compare_lengths(const void *left, const void *right)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;
	return strlen(a) != strlen(b) ? COMPARE(strlen(a), strlen(b)) : strcmp(a, b);
}

char *merged_functions_among(const struct symbol *symbols, size_t count, uint64_t start)
{
	size_t first = 0;
	for (size_t end = count; first < end;) {
		size_t middle = first + (end - first) / 2;
		if (symbols[middle].start < start)
			first = middle + 1;
		else
			end = middle;
	}
	CLEANUP(string_list_deinit) string_list names = {0};
	for (size_t i = first; i < MIN(count, first + MAX_COMPARED) && symbols[i].start == start;
	     i++)
		if (symbols[i].name)
			vector_push(&names, plain_name(symbols[i].name));
	vector_sort(&names, compare_lengths);

	AUTO_TEXT struct text list = {0};
	size_t different = 0;
	vector_for_each (name, &names) {
		bool is_new = true;
		for (char **shorter = names.items; shorter < name; shorter++)
			is_new &= !are_one_function(*name, *shorter);
		if (is_new && different++ <= MAX_NAMED)
			text_printf(&list, "%s%s", list.count ? ", " : "",
				    different <= MAX_NAMED ? *name : "...");
	}
	return different > 1 ? text_take(&list) : NULL;
}

char *merged_functions_at(struct object *object, uint64_t start)
{
	AUTO_FREE struct symbol *symbols = NULL;
	size_t count = object_list_symbols_and_aliases(object, &symbols);
	return merged_functions_among(symbols, count, start);
}
