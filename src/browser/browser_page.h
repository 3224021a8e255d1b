/* A page of the line browser: one function or file, as lines with their code and their heat. */
#pragma once

#include "browser/browser.h"
#include "objects/source_file.h"
#include "sites/listing.h"
#include "snapshot/heat.h"

enum { PAGE_MAX_LINES = 1 << 20 };

enum place_kind {
	PLACE_ADDRESS, /* the function at an address, or one inlined there */
	PLACE_NAME,    /* a function or else a file, in the object or else in the probe target */
	PLACE_POINT,   /* `name` is an offset, an address, a tracepoint or a marker, as typed */
	PLACE_PROFILE, /* known only from a profile: its binary is not at hand */
};

/* What to open. It owns its strings. */
struct browser_place {
	enum place_kind kind;
	char *name;
	struct object *object; /* or NULL */
	uint64_t address;
	bool is_inlined;
	bool starts_instruction; /* the address does, for certain */
	char *file;    /* with PLACE_NAME, the part after @; else the profile's, or NULL */
	size_t choice; /* which of several that have the name */

	/* What a profile knows of it, for want of the binary. */
	uint64_t sampled_function; /* a snapshot's id, or 0 */
	uint64_t sampled_start;	   /* of its symbol, or 0 */
	uint32_t declared_line;
	VECTOR(uint32_t) sampled_lines; /* in order */
};

struct browser_place browser_place_of_sample(const struct snapshot *snapshot,
					     const struct snapshot_function *function);
struct browser_place browser_place_copy(const struct browser_place *place);
void browser_place_deinit(struct browser_place *place);

struct source_line {
	uint32_t number;
	const char *text;		   /* NULL without the source */
	const struct listing_line *listed; /* NULL without DWARF, and for a line with no code */
	bool has_code;
};

/* Instructions of one line. */
struct page_span {
	uint64_t start, end;
	size_t line; /* an index of the page's lines */
};

typedef VECTOR(struct page_span) page_span_list;

/* What a PLACE_POINT comes to. A page for a tracepoint or a marker has no lines and no code. */
struct page_point {
	probe_site_list event_sites;
	bool is_instruction;
	uint64_t address;
	uint32_t line;		    /* in the page's function; 0 if unknown */
	char *frames, *call_before; /* translated; or NULL */
};

struct browser_page {
	struct browser_task task;
	struct browser_place place; /* may be read at once */

	struct error *failure; /* there is nothing to show */
	struct object *object; /* NULL if the lines are the profile's */
	uint32_t object_generation;
	struct probe_scope *scope;	       /* for the reader alone */
	const struct probe_function *function; /* NULL for a file, and for code with no name */
	const char *name;
	const char *file;	       /* NULL if there are no lines */
	uint32_t declared_line;	       /* relative line 0; 0 if lines have no relative numbers */
	size_t choice_count;	       /* how many have the place's name */
	VECTOR(struct symbol) symbols; /* that hold its out-of-line code */

	struct page_point point;
	char *merging; /* which other functions are the same code, translated; or NULL */

	const struct listing *listing; /* NULL without DWARF */
	VECTOR(struct source_line) lines;
	struct error *lines_problem; /* why there are none, or why none can take a probe */
	page_span_list own_spans, inlined_spans; /* each by address */
	struct source_file *source;
	struct error *source_problem;
};

/* Copies the place. */
struct browser_page *browser_page_request(struct browser *browser,
					  const struct browser_place *place);

/* The index of the line that the instruction counts for, or HEAT_NO_BUCKET. */
size_t browser_page_line_at(const struct browser_page *page, uint64_t address);
/* The index of the first line with at least this number, or else of the last; 0 if it has none. */
size_t browser_page_line_numbered(const struct browser_page *page, uint32_t number);
/*
 * Fills in one heat for each line, and one more for code that is on none of them. Returns the whole
 * page's Total.
 */
struct amount browser_page_heat(const struct browser_page *page, const struct snapshot *snapshot,
				struct heat *heat);
/* Does one of the function's own symbols hold the address? */
bool browser_page_is_out_of_line(const struct browser_page *page, uint64_t address);

static inline bool source_line_is_marked(const struct source_line *line)
{
	return line->listed && line->listed->sites.count > 0;
}
