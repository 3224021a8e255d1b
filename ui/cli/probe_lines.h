/* What `probe -L` and `--count-lines` print. */
#pragma once

#include "base/text.h"
#include "findings/report.h"
#include "sites/listing.h"

/* `text` is the range as typed. */
MUST_USE struct error *probe_show_lines(struct probe_scope *scope, const struct probe_range *range,
					const char *text, struct notes *notes);
void probe_append_line_counts(struct text *output, const struct listing *listing,
			      const line_count_list *counts, struct notes *notes);
