/* The events that this machine offers to this user, found by trying each. */
#pragma once

#include "base/notes.h"
#include "base/vector.h"

enum offer_kind {
	OFFER_HARDWARE,
	OFFER_CACHE,
	OFFER_SOFTWARE,
	OFFER_PMU,
	OFFER_TERMS, /* no event, but the pattern of a PMU's own */
	OFFER_WAITING,
	OFFER_TRACEPOINT,
	OFFER_KIND_COUNT,
};

struct offered_event {
	char *name; /* as -e takes it */
	enum offer_kind kind;
};

typedef VECTOR(struct offered_event) offer_list;

/* Not translated: scripts read it, and a filter can name it. */
const char *offer_kind_name(enum offer_kind kind);
/*
 * Appends those whose name holds `wanted` or matches it as a glob, or whose kind it names; all if
 * it is NULL. What is left out for a reason becomes a note.
 */
void event_offer_find(const char *wanted, struct notes *notes, offer_list *offers);
void offer_list_deinit(offer_list *offers);
