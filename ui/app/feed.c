/* Decides when to ask the engine for a snapshot. */
#include "app/feed.h"

#include "base/clock.h"

#define FIRST_INTERVAL_NS (15 * NS_PER_MS)
#define ATTENTION_NS (3 * NS_PER_SECOND)

static void feed_hurry(struct feed *feed)
{
	feed->interval_ns = FIRST_INTERVAL_NS;
	feed->due_ns = 0;
}

void feed_init(struct feed *feed, struct engine *engine, const struct snapshot_query *query,
	       uint64_t refresh_ns)
{
	*feed = (struct feed){.engine = engine, .query = *query, .refresh_ns = refresh_ns};
	feed->query.interactive = true;
	feed_hurry(feed);
}

void feed_deinit(struct feed *feed)
{
	if (feed->snapshot)
		snapshot_destroy(feed->snapshot);
}

void feed_request(struct feed *feed)
{
	if (feed->status.phase == ENGINE_LOADING)
		return;
	struct snapshot_query query = feed->query;
	query.is_unattended = feed->status.phase == ENGINE_SAMPLING && !feed->is_paused &&
			      clock_now_ns() > feed->last_key_ns + ATTENTION_NS;
	if (feed->is_paused && !query.to_ns) {
		query.from_ns = feed->paused_from_ns;
		query.to_ns = feed->paused_to_ns;
	}
	feed->request = engine_request_snapshot(feed->engine, &query);
	feed->requested_ns = clock_now_ns();
	feed->is_waiting = true;
	feed->due_ns = FEED_NEVER;
}

static void schedule_refresh(struct feed *feed)
{
	uint64_t now_ns = clock_now_ns();
	/* The engine also unwinds: leave it half of its time, however large the profile. */
	uint64_t rest_ns = feed->status.snapshot_cost_ns;
	feed->interval_ns = MIN(feed->interval_ns * 3 / 2, feed->refresh_ns);
	if (feed->status.phase == ENGINE_SAMPLING)
		feed->due_ns = MIN(feed->due_ns,
				   MAX(feed->requested_ns + feed->interval_ns, now_ns + rest_ns));
}

static bool take_snapshot(struct feed *feed)
{
	uint64_t request;
	struct snapshot *snapshot = engine_take_snapshot(feed->engine, &request);
	if (!snapshot)
		return false;
	if (request == feed->request) {
		feed->is_waiting = false;
		schedule_refresh(feed);
	}
	if (request < feed->first_wanted_request) {
		engine_retire_snapshot(feed->engine, snapshot);
		return false;
	}
	if (feed->snapshot)
		engine_retire_snapshot(feed->engine, feed->snapshot);
	feed->snapshot = snapshot;
	return true;
}

bool feed_has_ended(const struct feed *feed)
{
	return feed->status.is_live && feed->status.phase == ENGINE_ENDED;
}

uint64_t feed_deadline_ns(const struct feed *feed)
{
	bool may_ask =
		feed->engine && !feed->is_waiting && !feed->is_paused &&
		(feed->status.phase == ENGINE_SAMPLING || feed->status.phase == ENGINE_ENDED);
	return may_ask ? feed->due_ns : FEED_NEVER;
}

bool feed_update(struct feed *feed)
{
	struct engine_status before = feed->status, now = engine_status(feed->engine);
	feed->status = now;
	if (now.phase != before.phase || (now.has_samples && !before.has_samples))
		feed_hurry(feed);
	if (now.names_version != before.names_version && now.phase == ENGINE_ENDED)
		feed->due_ns = 0;

	bool changed = take_snapshot(feed);
	bool has_caught_up = before.is_behind_on_dwarf && !now.is_behind_on_dwarf;
	if ((has_caught_up && !feed->is_paused) || clock_now_ns() >= feed_deadline_ns(feed))
		feed_request(feed);
	return changed;
}

void feed_set_paused(struct feed *feed, bool is_paused)
{
	const struct snapshot_totals *totals = snapshot_totals(feed->snapshot);
	uint64_t window_ns = feed->query.window_ns;
	feed->is_paused = is_paused;
	if (!is_paused) {
		feed_request(feed);
	} else if (snapshot_query(feed->snapshot)->to_ns) {
		feed->paused_from_ns =
			window_ns ? totals->now_ns - MIN(window_ns, totals->now_ns) : 0;
		feed->paused_to_ns = totals->now_ns;
	} else {
		feed->paused_from_ns = totals->from_ns;
		feed->paused_to_ns = totals->to_ns;
		feed->first_wanted_request = feed->request + 1;
	}
}

void feed_zero(struct feed *feed)
{
	engine_zero(feed->engine);
	feed->is_paused = false;
	feed->interval_ns = FIRST_INTERVAL_NS;
	feed_request(feed);
}
