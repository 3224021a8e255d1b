/* Keeps the few names that are closest to a mistyped one. */
#pragma once

#include "base/error.h"

enum { MAX_SUGGESTIONS = 3 };

/* Set `typed` and zero the rest. */
struct suggestions {
	const char *typed;
	struct suggestion {
		char *text;
		unsigned distance;
	} best[MAX_SUGGESTIONS];
	size_t count;
};

/* `place`, such as a module's name, is shown after the name unless it is NULL. */
void suggestions_offer(struct suggestions *suggestions, const char *name, const char *place);
/* Adds "Did you mean ...?" to the error, if any name was close, and releases the names. */
NEVER_NULL struct error *suggestions_advise(struct suggestions *suggestions, struct error *err);
