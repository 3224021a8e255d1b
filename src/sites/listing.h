/* The lines of a function or a file: their code, and the sites of those that can take a probe. */
#pragma once

#include "sites/sites.h"

/* Instructions of a line, in the object's addresses. */
struct line_code {
	uint64_t start, end;
	bool inlined; /* they belong to a body that is inlined on this line */
};

/* Open it with probe_scope_function_at(scope, object, address, name). */
struct line_inlined_call {
	const char *name;
	uint64_t address;
};

struct listing_line {
	uint32_t number; /* absolute */
	VECTOR(struct line_code) code;
	VECTOR(struct line_inlined_call) inlined_calls; /* one for each function */
	probe_site_list sites;				/* the line is marked if there are any */
	const char *refusal; /* translated: why a line that has code has no site; else NULL */
	const char *doubt;   /* that of the first site that has one */
	/* Where other copies of the line have sites: those that can take none, and one reason. */
	uint32_t left_out_count;
	const char *left_out_reason;
};

/* It lives, unchanged, as long as the scope. */
struct listing {
	struct object *object;
	const struct probe_function *function; /* NULL for a whole file */
	const char *file, *compilation_dir;
	const uint8_t *md5; /* of the file, from a DWARF 5 line table; or NULL */
	uint32_t first_line, last_line;
	VECTOR(struct listing_line) lines; /* in order; only those that have code */
};

typedef VECTOR(const struct listing *) listing_list;

/* Fails, with the remedy, for a function that has no line data. */
MUST_USE struct error *probe_function_listing(struct probe_scope *scope,
					      const struct probe_function *function,
					      const struct listing **listing);
/* Appends a listing for each function of that name or, if there is none, for each such file. */
MUST_USE struct error *probe_scope_find_listings(struct probe_scope *scope, const char *name,
						 const char *file, listing_list *listings);
/* NULL if the line has no code. */
const struct listing_line *listing_find_line(const struct listing *listing, uint32_t number);
