/*
 * Translates a probe's arguments into the kernel's fetch arguments, for one site.
 * Call these on the thread that owns the site's scope. What cannot be read exactly is refused.
 */
#pragma once

#include "sites/sites.h"
#include "values/value_summary.h"

/* One value. It owns its strings, and does not depend on the scope. */
struct fetch {
	char *name;	  /* for people: "file->f_mode" */
	char *expression; /* "+68(%di)" */
	char *type;	  /* "u32", "string", "b3@4/8", "x8[16]" */

	/* How to read what the kernel records. */
	enum value_format format;
	uint8_t bytes;	     /* of a number, or of an array's element */
	uint8_t value_bits;  /* fewer than `bytes` hold in a bit field */
	uint8_t array_count; /* 0 unless it is an array */
	char *length; /* of a Go or Rust string, whose first bytes are the array; else NULL */
	string_list pointers; /* that are followed on the way: the kernel reports no null one */
};

typedef VECTOR(struct fetch) fetch_list;

enum fetch_moment {
	FETCH_AT_SITE,	   /* at site->reading_address */
	FETCH_AT_RETURN,   /* on a return instruction of the function that the site enters */
	FETCH_AFTER_RETURN /* in the kernel's own return probe on that function */
};

/* Appends one fetch; for $params and $vars, one for each variable that can be read. */
MUST_USE struct error *fetch_translate(const struct probe_site *site, enum fetch_moment moment,
				       const struct probe_argument *argument, fetch_list *fetches);
void fetch_deinit(struct fetch *fetch);
void fetch_list_deinit(fetch_list *fetches);

/* Go's string and Rust's &str: structures that a probe reads as one value. */
bool fetch_is_counted_string(Dwarf_Die type);

/*
 * Why a probe cannot read the variable, or what the steps lead to from it; NULL if it can. The
 * reason is short and translated, and the caller frees it. A structure counts as readable if
 * some of its bytes are.
 */
char *fetch_refusal(const struct probe_site *site, const struct variable *variable,
		    const struct probe_step *steps, size_t step_count);

/* Is the site in Go code, rather than in the C that a Go program may hold? */
bool probe_site_is_go(const struct probe_site *site);
