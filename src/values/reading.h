/* The fields that the kernel records for a fetch, and the value that they make at a hit. */
#pragma once

#include "values/composite.h"
#include "values/fetch.h"

enum { FETCH_MAX_FIELDS = 2 + OPERAND_MAX_LOADS + COMPOSITE_MAX_INPUTS };

struct fetch_field {
	const char *expression, *type; /* the fetch's own strings */
};

/* Returns how many there are. The first is the value itself, unless the fetch is a composite. */
size_t fetch_list_fields(const struct fetch *fetch, struct fetch_field fields[FETCH_MAX_FIELDS]);

struct recorded_hit {
	uint8_t word_bytes;
	const struct value_style *style;
	const char *thread_name;
};

/*
 * `fields` has the bytes of each field, in the order above: for a string, its characters. The
 * value's strings are kept in `text`. A NULL fetch is one that the site cannot read.
 */
struct probe_value fetch_read(const struct fetch *fetch, const struct cursor *fields,
			      const struct recorded_hit *hit, struct text *text);
