/*
 * Translates a probe's arguments into the kernel's fetch arguments, for one site.
 * Call these on the thread that owns the site's scope. What cannot be read exactly is refused.
 */
#pragma once

#include "places/site_variable.h"
#include "values/value_summary.h"

/* One value. It owns its strings, and does not depend on the scope. */
struct fetch {
	char *name;	  /* for people: "file->f_mode" */
	char *expression; /* "+68(%di)"; this and the type are NULL for a composite */
	char *type;	  /* "u32", "string", "b3@4/8", "x8[16]" */

	/* How to read what the kernel records. */
	enum value_format format;
	uint8_t bytes;	     /* of a number, or of an array's element */
	uint8_t value_bits;  /* fewer than `bytes` hold in a bit field */
	uint8_t array_count; /* 0 unless it is an array */
	char *length; /* of a Go or Rust string, whose first bytes are the array; else NULL */
	string_list pointers; /* that are followed on the way: the kernel reports no null one */
	struct value_meaning meaning;
	struct composite *composite; /* if the kernel records only its inputs; else NULL */

	bool is_thread_name; /* $comm at a tracepoint, which records no field for it */
	bool is_optional;    /* one of $params or $vars */
	char *refusal;	     /* why an optional one cannot be read; then only its name holds */
	char *caveat;	     /* translated: how it may not be what was meant; or NULL */
};

typedef VECTOR(struct fetch) fetch_list;

enum fetch_moment {
	FETCH_AT_SITE,	   /* at site->reading_address */
	FETCH_AT_RETURN,   /* on a return instruction of the function that the site enters */
	FETCH_AFTER_RETURN /* in the kernel's own return probe on that function */
};

/* Appends one fetch; for $params and $vars, one for each variable: see omissions.h. */
MUST_USE struct error *fetch_translate(const struct probe_site *site, enum fetch_moment moment,
				       const struct probe_argument *argument, fetch_list *fetches);
void fetch_deinit(struct fetch *fetch);
void fetch_list_deinit(fetch_list *fetches);

/* Do they record the same fields? */
bool fetch_equal(const struct fetch *a, const struct fetch *b);
/* Could it be written with the name of an address? */
bool fetch_names_addresses(const struct fetch *fetch, bool decodes);
/* Rather than a string, an array or a structure. */
bool fetch_is_number(const struct fetch *fetch);
/* Fails, with only the reason, if the kernel could not print the value by itself. */
MUST_USE struct error *fetch_check_lasting(const struct fetch *fetch);

/*
 * Why a probe cannot read the variable, or what the steps lead to from it; NULL if it can. The
 * reason is short and translated, and the caller frees it. A structure counts as readable if
 * some of its bytes are.
 */
char *fetch_refusal(const struct probe_site *site, const struct site_variable *variable,
		    const struct probe_step *steps, size_t step_count);
/* Is that a pointer whose target can be read, whether or not it can itself? */
bool fetch_can_follow(const struct probe_site *site, const struct site_variable *variable,
		      const struct probe_step *steps, size_t step_count);
