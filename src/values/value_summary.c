/* Counts a variable's values, forgetting the rarest when there are too many. */
#include "values/value_summary.h"

#include <math.h>

#include "base/memory.h"

static double double_of_bits(uint64_t bits)
{
	double value;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

static bool is_less(enum value_format format, uint64_t a, uint64_t b)
{
	if (format == VALUE_FLOAT)
		return double_of_bits(a) < double_of_bits(b);
	return format == VALUE_SIGNED ? (int64_t)a < (int64_t)b : a < b;
}

static void widen_range(struct value_summary *summary, enum value_format format, uint64_t bits)
{
	summary->has_mixed_formats |= summary->has_range && format != summary->format;
	summary->format = format;
	if (summary->format == VALUE_FLOAT && isnan(double_of_bits(bits)))
		return;
	if (!summary->has_range || is_less(summary->format, bits, summary->least))
		summary->least = bits;
	if (!summary->has_range || is_less(summary->format, summary->greatest, bits))
		summary->greatest = bits;
	summary->has_range = true;
}

static int compare_most_frequent_first(const void *left, const void *right)
{
	const struct value_count *a = left, *b = right;
	return COMPARE(b->count, a->count) ?: strverscmp(a->text, b->text);
}

static void forget_rarer_half(struct value_summary *summary)
{
	vector_sort(&summary->counts, compare_most_frequent_first);
	while (summary->counts.count > VALUE_SUMMARY_MAX_DISTINCT / 2)
		free(summary->counts.items[--summary->counts.count].text);
	hash_index_deinit(&summary->index);
	for (uint32_t i = 0; i < summary->counts.count; i++)
		hash_index_add(&summary->index, hash_string(summary->counts.items[i].text), i);
	summary->forgot_some = true;
}

void value_summary_add(struct value_summary *summary, const struct probe_value *value)
{
	if (value->is_number)
		widen_range(summary, value->format, value->bits);
	/* Here the number stays in reach. */
	AUTO_TEXT struct text both = {0};
	if (value->is_decoded) {
		text_printf(&both, "%s (", value->text);
		value_append_number(&both, value->format, value->bits);
		text_append(&both, ")");
	}
	const char *text = value->is_decoded ? text_string(&both) : value->text;
	uint64_t hash = hash_string(text);
	hash_index_for_each (probe, &summary->index, hash) {
		struct value_count *seen = &summary->counts.items[probe.item];
		if (string_equal(seen->text, text)) {
			seen->count++;
			return;
		}
	}
	if (summary->counts.count == VALUE_SUMMARY_MAX_DISTINCT)
		forget_rarer_half(summary);
	hash_index_add(&summary->index, hash, (uint32_t)summary->counts.count);
	vector_push(&summary->counts, (struct value_count){xstrdup(text), 1});
}

void value_summary_deinit(struct value_summary *summary)
{
	vector_for_each (seen, &summary->counts)
		free(seen->text);
	vector_deinit(&summary->counts);
	hash_index_deinit(&summary->index);
}

static char *format_number(enum value_format format, uint64_t bits)
{
	struct text text = {0};
	value_append_number(&text, format, bits);
	return text_take(&text);
}

void value_summary_report(const struct value_summary *summary, const char *name,
			  struct value_report *report)
{
	*report = (struct value_report){
		.name = xstrdup(name),
		.distinct_count = summary->counts.count,
		.common_count = MIN(summary->counts.count, VALUE_REPORT_MAX_COMMON),
		.counts_are_lower_bounds = summary->forgot_some,
	};
	if (summary->has_range && !summary->has_mixed_formats) {
		report->least = format_number(summary->format, summary->least);
		report->greatest = format_number(summary->format, summary->greatest);
	}
	AUTO_VECTOR VECTOR(struct value_count) sorted = {0};
	vector_for_each (seen, &summary->counts)
		vector_push(&sorted, *seen);
	vector_sort(&sorted, compare_most_frequent_first);
	for (size_t i = 0; i < report->common_count; i++)
		report->common[i] =
			(struct value_count){xstrdup(sorted.items[i].text), sorted.items[i].count};
}
