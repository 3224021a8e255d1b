/* What `probe -L` and `--count-lines` print. */
#pragma once

#include "base/hash.h"
#include "sites/listing.h"

/* `text` is the range as typed. */
MUST_USE struct error *probe_show_lines(struct probe_scope *scope, const struct probe_range *range,
					const char *text, struct notes *notes);
/* `counts` has, by absolute number, how often each line ran whose probe was set. */
void probe_show_line_counts(const struct listing *listing, const struct u64_map *counts,
			    struct notes *notes);
