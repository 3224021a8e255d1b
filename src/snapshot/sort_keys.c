/* Reads the value of --sort. */
#include "snapshot/sort_keys.h"

#include <stdbool.h>
#include <strings.h>

#include "base/vector.h"

static const char *const key_names[SORT_KEY_COUNT] = {
	[SORT_COMM] = "comm",	  [SORT_PID] = "pid",	      [SORT_TID] = "tid",
	[SORT_CPU] = "cpu",	  [SORT_CGROUP] = "cgroup",   [SORT_DSO] = "dso",
	[SORT_SYMBOL] = "symbol", [SORT_SRCLINE] = "srcline", [SORT_HOST] = "host",
	[SORT_FILE] = "file",	  [SORT_SRCFILE] = "srcfile",
};

static bool sort_key_find(const char *word, enum sort_key *key)
{
	/* People who come from perf type it so. */
	if (strcasecmp(word, "sym") == 0)
		word = key_names[SORT_SYMBOL];
	for (*key = 0; *key < SORT_KEY_COUNT; (*key)++)
		if (strcasecmp(word, key_names[*key]) == 0)
			return true;
	return false;
}

/* perf's keys for the figures, which every table has. */
static bool names_a_figure(const char *word)
{
	static const char *const figures[] = {"overhead", "overhead_children", "sample", "samples",
					      "period"};
	for (size_t i = 0; i < ARRAY_COUNT(figures); i++)
		if (strcasecmp(word, figures[i]) == 0)
			return true;
	return false;
}

static struct error *advise_keys(struct error *err)
{
	return error_advise(
		err, _("The sort keys are %s."),
		"comm, pid, tid, cpu, cgroup, dso, symbol, srcline, srcfile, host, file");
}

struct error *sort_keys_parse(const char *text, enum sort_key keys[SORT_KEY_COUNT], size_t *count)
{
	CLEANUP(string_list_deinit) string_list words = {0};
	string_list_split(&words, text ?: "overhead", ", ");
	*count = 0;
	vector_for_each (word, &words) {
		enum sort_key key;
		if (names_a_figure(*word))
			continue;
		if (!sort_key_find(*word, &key))
			return advise_keys(
				error_usage(_("cannot sort by '%s': no such key"), *word));
		if (!(sort_keys_bits(keys, *count) & SORT_BIT(key)))
			keys[(*count)++] = key;
	}
	if (words.count && !*count) {
		keys[(*count)++] = SORT_DSO;
		keys[(*count)++] = SORT_SYMBOL;
	}
	return *count ? NULL : advise_keys(error_usage(_("--sort needs at least one key")));
}

unsigned sort_keys_bits(const enum sort_key *keys, size_t count)
{
	unsigned bits = 0;
	for (size_t i = 0; i < count; i++)
		bits |= SORT_BIT(keys[i]);
	return bits;
}

const char *sort_key_name(enum sort_key key)
{
	return key_names[key];
}
