/* Reads the value of -g. */
#include "report_text/graph_style.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/vector.h"

static const char *const layouts[] = {
	[GRAPH_TREE] = "graph",	   [GRAPH_FRACTAL] = "fractal", [GRAPH_FLAT] = "flat",
	[GRAPH_FOLDED] = "folded", [GRAPH_NONE] = "none",
};
static const char *const orders[] = {
	[GRAPH_CALLER_FIRST] = "caller", [GRAPH_CALLEE_FIRST] = "callee"};
static const char *const values[] = {
	[GRAPH_PERCENT] = "percent", [GRAPH_PERIOD] = "period", [GRAPH_COUNT] = "count"};

static bool word_find(const char *word, const char *const *words, size_t count, unsigned *index)
{
	for (*index = 0; *index < count; ++*index)
		if (string_equal(word, words[*index]))
			return true;
	return false;
}

/* The first number is the threshold, and the second the limit. */
static bool take_number(const char *word, bool is_first, struct graph_style *style)
{
	if (is_first) {
		char *end;
		style->least_percent = strtod(word, &end);
		style->has_threshold = true;
		return !*end && style->least_percent <= 100;
	}
	uint64_t limit = 0;
	bool is_number = string_to_u64(word, 10, &limit);
	style->most_chains = (uint32_t)MIN(limit, UINT32_MAX);
	return is_number;
}

bool graph_style_parse(const char *text, struct graph_style *style)
{
	CLEANUP(string_list_deinit) string_list words = {0};
	string_list_split(&words, text, ",");
	struct graph_style read = *style;
	unsigned numbers = 0, index;
	vector_for_each (word, &words) {
		if (word_find(*word, layouts, ARRAY_COUNT(layouts), &index))
			read.layout = index;
		else if (word_find(*word, orders, ARRAY_COUNT(orders), &index))
			read.order = index;
		else if (word_find(*word, values, ARRAY_COUNT(values), &index))
			read.value = index;
		else if (string_equal(*word, "function"))
			continue;
		else if (!isdigit((unsigned char)(*word)[**word == '.']) || ++numbers > 2 ||
			 !take_number(*word, numbers == 1, &read))
			return false;
	}
	*style = read;
	return words.count > 0;
}
