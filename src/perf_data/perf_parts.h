/* The files that hold a recording's records: one, or with `perf record --threads` one more for each
 * thread. */
#pragma once

#include "base/vector.h"
#include "perf_data/perf_inflate.h"
#include "perf_data/perf_input.h"

struct perf_part {
	struct perf_input input;
	struct perf_inflater *inflater; /* NULL until it is needed */
	uint64_t offset, end;		/* of the next record; the end is UINT64_MAX if unknown */
	uint64_t latest_ns;		/* of its records so far */
	bool has_ended;
	char *path; /* if it was opened here */
};

/* The first has the header. */
typedef VECTOR(struct perf_part) perf_part_list;

/* Adds data.0, data.1 and so on, from the folder of the file with the header, which may be NULL. */
MUST_USE struct error *perf_parts_open_rest(perf_part_list *parts, const char *header_path);
void perf_parts_deinit(perf_part_list *parts);
/* The one that is furthest behind in time, or NULL if all have ended. */
struct perf_part *perf_parts_laggard(const perf_part_list *parts);
