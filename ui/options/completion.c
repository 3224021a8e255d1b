/* Completes a command line from the option table. */
#include "options/completion.h"

#include <dirent.h>
#include <pwd.h>

#include "base/memory.h"
#include "kernel/kernel.h"
#include "options/perf_habits.h"
#include "snapshot/sort_keys.h"

/* By the flag's long name. Where a value is spelled out as "a|b", the table itself has them. */
static const struct {
	const char *flag, *values;
} known_values[] = {
	{"call-graph", "dwarf fp none"},
	{"compare", "share time"},
	{"event",
	 "cycles instructions cache-misses branch-misses cpu-clock off-cpu wall page-faults context-switches"},
	{"format", "pprof folded html svg"},
	{"frames", "all runtime native"},
	{"unwinder", "cached libunwind"},
};

static void offer(const char *typed, const char *word, const char *purpose)
{
	if (string_starts_with(word, typed))
		printf("%s%s%s\n", word, purpose ? "\t" : "", purpose ?: "");
}

static void list_processes(string_list *values)
{
	DIR *processes = opendir("/proc");
	if (!processes)
		return;
	uint64_t pid;
	for (const struct dirent *entry; (entry = readdir(processes));)
		if (string_to_u64(entry->d_name, 10, &pid))
			vector_push(values, xstrdup(entry->d_name));
	closedir(processes);
}

static void list_values(const struct option_spec *spec, string_list *values)
{
	for (size_t i = 0; i < ARRAY_COUNT(known_values); i++)
		if (string_equal(spec->name, known_values[i].flag))
			string_list_split(values, known_values[i].values, " ");
	if (!values->count && strchr(spec->value_name, '|'))
		string_list_split(values, spec->value_name, "|ABCDEFGHIJKLMNOPQRSTUVWXYZ");
	if (string_equal(spec->name, "sort"))
		for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++)
			vector_push(values, xstrdup(sort_key_name(key)));
	if (string_equal(spec->name, "pid"))
		list_processes(values);
	if (string_equal(spec->name, "module"))
		kernel_list_loaded_modules(values);
	if (string_equal(spec->name, "uid"))
		for (const struct passwd *user; (user = getpwent());)
			vector_push(values, xstrdup(user->pw_name));
}

/* The value starts at `start` of what is typed. In a list, its last item is completed. */
static void offer_values(const struct option_spec *spec, const char *typed, const char *start)
{
	if (strrchr(start, ','))
		start = strrchr(start, ',') + 1;
	CLEANUP(string_list_deinit) string_list values = {0};
	list_values(spec, &values);
	vector_for_each (value, &values) {
		AUTO_FREE char *word = xasprintf("%.*s%s", (int)(start - typed), typed, *value);
		offer(typed, word, NULL);
	}
}

static void offer_flags(enum subcommand subcommand, const char *typed)
{
	for (size_t i = 0; i < option_spec_count; i++) {
		AUTO_FREE char *flag = xasprintf("--%s", option_specs[i].name);
		if (option_applies(&option_specs[i], subcommand))
			offer(typed, flag, _(option_specs[i].help));
	}
}

static void offer_subcommands(const char *typed)
{
	for (enum subcommand each = 0; each < SUBCOMMAND_COUNT; each++)
		offer(typed, subcommand_specs[each].name, _(subcommand_specs[each].summary));
}

/* The flag that `word` ends with, if it must have a value. */
static const struct option_spec *flag_with_value(enum subcommand subcommand, const char *word)
{
	if (word[0] != '-' || !word[1])
		return NULL;
	AUTO_FREE char *flag = word[1] == '-' ? xstrndup(word, strcspn(word, "="))
					      : xasprintf("-%c", word[strlen(word) - 1]);
	const struct option_spec *spec =
		option_find(subcommand, flag) ?: perf_flag_find(subcommand, flag);
	return spec && spec->value_name && spec->value_name[0] != '[' ? spec : NULL;
}

void completion_print(char *const *words)
{
	enum subcommand subcommand = SUBCOMMAND_TOP;
	if (!words[0])
		return;
	if (!words[1] && words[0][0] != '-') {
		offer_subcommands(words[0]);
		return;
	}
	words += subcommand_find(words[0], &subcommand);
	bool runs_commands = subcommand == SUBCOMMAND_TOP || subcommand == SUBCOMMAND_RECORD;
	const struct option_spec *pending = NULL;
	for (; words[1]; words++) {
		bool ends_flags = string_equal(*words, "--");
		if (!pending && (ends_flags || (runs_commands && **words != '-'))) {
			if (ends_flags && !words[2] &&
			    (runs_commands || subcommand == SUBCOMMAND_PROBE))
				puts(":command");
			return;
		}
		pending =
			pending || strchr(*words, '=') ? NULL : flag_with_value(subcommand, *words);
	}

	const char *typed = *words, *equals = strchr(typed, '=');
	const struct option_spec *attached = equals ? flag_with_value(subcommand, typed) : NULL;
	if (pending || attached)
		offer_values(pending ?: attached, typed, pending ? typed : equals + 1);
	else if (typed[0] == '-')
		offer_flags(subcommand, typed);
	else if (subcommand == SUBCOMMAND_HELP)
		offer_subcommands(typed);
	else if (runs_commands && !strchr(typed, '/'))
		puts(":command");
}
