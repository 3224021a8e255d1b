/* The most common values and the range of one variable, in bounded memory. No lock. */
#pragma once

#include "base/hash.h"
#include "findings/report.h"
#include "values/value_text.h"

enum { VALUE_SUMMARY_MAX_DISTINCT = 1024 };

/* A zeroed one is empty. */
struct value_summary {
	VECTOR(struct value_count) counts;
	struct hash_index index;
	bool forgot_some;
	bool has_range;
	bool has_mixed_formats; /* as from two instances of a template: no range then */
	enum value_format format;
	uint64_t least, greatest;
};

void value_summary_add(struct value_summary *summary, const struct probe_value *value);
void value_summary_deinit(struct value_summary *summary);

void value_summary_report(const struct value_summary *summary, const char *name,
			  struct value_report *report);
