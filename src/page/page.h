/* A profile for someone with only a browser: a page, or a flame graph. Neither needs a network. */
#pragma once

#include "base/text.h"
#include "objects/object_store.h"
#include "snapshot/comparison.h"

struct page_request {
	struct profile *profile;
	const struct snapshot_query *query;   /* its event shows first */
	const struct snapshot *baseline;      /* of that event, or NULL */
	const struct search_options *sources; /* NULL leaves source out */
	const char *title;
	enum compare_by compare; /* by default, time */
};

/* Both append a whole document, on the profile's thread. */
void page_write_html(const struct page_request *request, struct text *html);
void page_write_svg(const struct page_request *request, struct text *svg);
