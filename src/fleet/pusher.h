/*
 * Sends profiles to a server from a bounded queue, in order, on a thread of its own, and tries
 * again with back-off. One thread calls everything here, and nothing waits for the server.
 */
#pragma once

#include "fleet/push_target.h"
#include "profile/query.h"

struct push_counts {
	uint64_t sent, waiting, dropped; /* profiles */
	uint64_t dropped_samples;
};

struct pusher;

/* Call it before there are other threads. Its own starts with the first profile. */
MUST_USE struct error *pusher_create(const struct push_options *options, struct pusher **pusher);
void pusher_destroy(struct pusher *pusher);
DEFINE_CLEANUP(struct pusher, pusher_destroy)

/* Queues the samples that the query chooses. If the queue is full, its oldest profile is dropped.
 */
void pusher_submit(struct pusher *pusher, const struct profile *profile,
		   const struct snapshot_query *query);
/* Cuts a back-off short, for a last try. */
void pusher_hurry(struct pusher *pusher);
/* Breaks off the request that is under way, and drops what waits. */
void pusher_stop(struct pusher *pusher);

struct push_counts pusher_counts(struct pusher *pusher);
/* The oldest message on a failure, a recovery or a drop, which the caller then owns; or NULL. */
struct error *pusher_take_news(struct pusher *pusher);
