/* Plans one probe for all the lines of a function, to count how often each runs. */
#pragma once

#include "probe/plan.h"
#include "sites/listing.h"

/* The key that the listing's plan has. False if none of its lines can take a probe. */
bool count_plan_key(const struct listing *listing, struct probe_key *key);
MUST_USE struct error *count_plan_create(const struct listing *listing, struct probe_plan **plan);

/* Appends the listing of each function that FUNC[@FILE] names. */
MUST_USE struct error *count_plan_find_listings(struct probe_scope *scope, const char *text,
						listing_list *listings);
