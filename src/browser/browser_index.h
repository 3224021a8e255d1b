/* The names of all functions, markers and tracepoints at hand, read object by object, and a fuzzy
 * search among them. */
#pragma once

#include "browser/browser_page.h"

enum {
	INDEX_MAX_NAMES = 2000000,
	INDEX_MAX_MATCHES = 500,
	INDEX_INLINED_OBJECTS = 4, /* how many of the hottest have their inlined functions listed */
};

enum match_kind { MATCH_FUNCTION, MATCH_MARKER, MATCH_TRACEPOINT, MATCH_INSTRUCTION };

struct function_match {
	enum match_kind kind;
	const char *name, *object_name; /* live as long as the index */
	struct object *object;		/* NULL for what the browser's target is to find */
	bool is_inlined;
	uint64_t sampled_function; /* a snapshot's id, or 0 */
	double share;		   /* its Total */
	size_t object_rank;	   /* 0 in the hottest object */
	int score;
};

typedef VECTOR(struct function_match) function_match_list;

struct function_index;

/*
 * `snapshot`, which may be NULL, gives the sampled functions and the order of the objects. Only
 * with `is_live` are the running kernel's tracepoints, and addresses of this boot, on offer.
 */
struct function_index *function_index_create(struct browser *browser,
					     const struct snapshot *snapshot, bool is_live);
void function_index_destroy(struct function_index *index);
/* Takes in the names that were read, and asks for more. Returns whether there are new ones. */
bool function_index_update(struct function_index *index);
bool function_index_is_complete(const struct function_index *index);

/*
 * Replaces the matches, best first. Returns how many there are in all. An address, or a place in an
 * oops, matches in each object that may hold it.
 */
size_t function_index_search(struct function_index *index, const char *pattern,
			     function_match_list *matches);

/*
 * How well the pattern's characters, in order and in any case, pick out the name; negative if they
 * do not. Spaces in the pattern count for nothing. `picked`, if not NULL, gets a flag for each
 * byte.
 */
int fuzzy_score(const char *pattern, const char *name, bool *picked);
