/* Keeps the screen supplied with snapshots, and asks for no more than it can show. */
#pragma once

#include "engine/engine.h"

#define FEED_NEVER UINT64_MAX

struct feed {
	struct engine *engine;
	struct engine_status status;
	struct snapshot *snapshot; /* NULL until the first arrives */
	struct snapshot_query query;

	uint64_t refresh_ns;
	uint64_t interval_ns; /* grows up to refresh_ns, so that the first rows come at once */
	uint64_t due_ns;
	uint64_t last_key_ns;

	bool is_waiting;
	uint64_t request, requested_ns; /* the latest */
	uint64_t first_wanted_request;

	bool is_paused;
	uint64_t paused_from_ns, paused_to_ns;
};

void feed_init(struct feed *feed, struct engine *engine, const struct snapshot_query *query,
	       uint64_t refresh_ns);
void feed_deinit(struct feed *feed);

/* Takes in what the engine has, and asks for what is due. Returns whether the snapshot changed. */
bool feed_update(struct feed *feed);
/* When feed_update must next be called, even if the engine's descriptor stays quiet. */
uint64_t feed_deadline_ns(const struct feed *feed);
/* Was it sampling, and is no longer? */
bool feed_has_ended(const struct feed *feed);
/* Call it after changing the query. */
void feed_request(struct feed *feed);
/* Needs a snapshot. While paused, a changed query is answered for the time that was showing. */
void feed_set_paused(struct feed *feed, bool is_paused);
void feed_zero(struct feed *feed);
