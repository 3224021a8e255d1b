/* The queue between a recording and a server. */
#include "fleet/pusher.h"

#include <poll.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "fleet/ingest.h"
#include "formats/save.h"
#include "profile/merge.h"
#include "profile/profile_internal.h"

enum {
	MAX_QUEUED_PROFILES = 60,
	MAX_QUEUED_BYTES = 32 << 20,
	FIRST_BACKOFF_MS = 500,
	LAST_BACKOFF_MS = 60000
};

struct pusher {
	struct push_target target;
	struct ingest_client *client;
	atomic_bool is_stopping;
	int work_bell, hurry_bell;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock;		     /* guards the rest */
	VECTOR(struct ingest_profile) queue; /* without the one that is being sent */
	size_t queued_bytes;
	struct push_counts counts;
	VECTOR(struct error *) news;
};

struct error *pusher_create(const struct push_options *options, struct pusher **result)
{
	CLEANUP(pusher_destroy_at_exit) struct pusher *pusher = xcalloc(1, sizeof(*pusher));
	pthread_mutex_init(&pusher->lock, NULL);
	pusher->work_bell = bell_create();
	pusher->hurry_bell = bell_create();
	TRY(push_target_init(&pusher->target, options));
	TRY(ingest_client_create(&pusher->target, &pusher->is_stopping, &pusher->client));
	*result = TAKE(pusher);
	return NULL;
}

static void announce(struct pusher *pusher, struct error *news)
{
	LOCK_SCOPE(&pusher->lock);
	vector_push(&pusher->news, news);
}

/* With the lock held. Takes `why`; with none, only the final count tells of it. */
static void drop(struct pusher *pusher, struct ingest_profile *profile, struct error *why)
{
	char date[sizeof("2024-01-01T00:00:00Z")] = "?";
	struct tm fields;
	if (gmtime_r(&(time_t){(time_t)profile->from}, &fields))
		date[strftime(date, sizeof(date), "%FT%TZ", &fields)] = '\0';
	if (why)
		vector_push(
			&pusher->news,
			error_wrap(
				why,
				PLURAL("dropped the profile of %s, with %ju sample, on its way to %s",
				       "dropped the profile of %s, with %ju samples, on its way to %s",
				       profile->samples),
				date, (uintmax_t)profile->samples, pusher->target.url));
	pusher->counts.waiting--;
	pusher->counts.dropped++;
	pusher->counts.dropped_samples += profile->samples;
	text_deinit(&profile->body);
}

/* With the lock held. */
static struct ingest_profile take_oldest(struct pusher *pusher)
{
	struct ingest_profile oldest = pusher->queue.items[0];
	vector_remove(&pusher->queue, 0);
	pusher->queued_bytes -= oldest.body.count;
	return oldest;
}

/* With the lock held. */
static void trim_queue(struct pusher *pusher)
{
	while (pusher->queue.count > MAX_QUEUED_PROFILES ||
	       (pusher->queue.count > 1 && pusher->queued_bytes > MAX_QUEUED_BYTES)) {
		struct ingest_profile oldest = take_oldest(pusher);
		drop(pusher, &oldest, error_create(_("too many are waiting for the server")));
	}
}

static bool take_next(struct pusher *pusher, struct ingest_profile *profile)
{
	LOCK_SCOPE(&pusher->lock);
	if (!pusher->queue.count)
		return false;
	*profile = take_oldest(pusher);
	return true;
}

static void put_back(struct pusher *pusher, struct ingest_profile profile)
{
	LOCK_SCOPE(&pusher->lock);
	vector_push(&pusher->queue, profile);
	memmove(pusher->queue.items + 1, pusher->queue.items,
		(pusher->queue.count - 1) * sizeof(profile));
	pusher->queue.items[0] = profile;
	pusher->queued_bytes += profile.body.count;
	trim_queue(pusher);
}

static void settle(struct pusher *pusher, struct ingest_profile *profile, struct error *refusal)
{
	LOCK_SCOPE(&pusher->lock);
	if (refusal) {
		drop(pusher, profile, refusal);
		return;
	}
	pusher->counts.waiting--;
	pusher->counts.sent++;
	text_deinit(&profile->body);
}

static bool wait_for(int bell, int timeout_ms)
{
	poll(&(struct pollfd){bell, POLLIN, 0}, 1, timeout_ms);
	return bell_silence(bell);
}

static void *pusher_run(void *argument)
{
	struct pusher *pusher = argument;
	for (unsigned backoff_ms = 0; !pusher->is_stopping;) {
		struct ingest_profile profile;
		if (!take_next(pusher, &profile)) {
			wait_for(pusher->work_bell, -1);
			continue;
		}
		bool is_final;
		AUTO_ERROR struct error *err = ingest_send(pusher->client, &profile, &is_final);
		if (!err && backoff_ms)
			announce(pusher,
				 error_create(_("%s takes profiles again"), pusher->target.url));
		if (!err || is_final) {
			settle(pusher, &profile, TAKE(err));
			backoff_ms = 0;
			continue;
		}
		if (!backoff_ms && !pusher->is_stopping)
			announce(pusher,
				 error_advise(error_wrap(TAKE(err), _("cannot push to %s"),
							 pusher->target.url),
					      _("Profiles wait for it, and are sent again.")));
		put_back(pusher, profile);
		backoff_ms = CLAMP(2 * backoff_ms, FIRST_BACKOFF_MS, LAST_BACKOFF_MS);
		/* A fleet that lost its server together must not come back together. */
		uint64_t wait_ms = backoff_ms / 2 + hash_u64(clock_now_ns()) % (backoff_ms / 2);
		if (wait_for(pusher->hurry_bell, (int)wait_ms))
			backoff_ms = FIRST_BACKOFF_MS / 2;
	}
	return NULL;
}

/* A server makes a series of each set of labels, so those that are new in every period are left
 * out. */
static struct ingest_profile pack(const struct profile *profile, struct snapshot_query query)
{
	struct profile *lean = profile_create();
	struct profile_merger *merger =
		profile_merger_create(lean, (struct merge_detail){.cgroups = true}, NULL);
	error_destroy(profile_merger_add(merger, profile, NULL));
	profile_merger_finish(merger);
	vector_for_each (thread, &lean->threads)
		thread->origin.host = NULL;
	/* A program's values are not for a server that could not show them. */
	profile_keep_probe_reports(lean, &(probe_report_list){0});
	uint64_t now_ns = clock_date_ns();
	uint64_t from_ns = lean->start_unix_ns ?: now_ns - MIN(lean->now_ns, now_ns);
	struct ingest_profile packed = {
		.from = from_ns / NS_PER_SECOND,
		.until = (from_ns + lean->now_ns) / NS_PER_SECOND,
		.frequency_hz = lean->events.count ? lean->events.items[0].frequency_hz : 0,
		.samples = lean->summary.samples,
	};
	query.window_ns = query.to_ns = 0;
	profile_pack(lean, &query, &packed.body);
	profile_destroy(lean);
	return packed;
}

void pusher_submit(struct pusher *pusher, const struct profile *profile,
		   const struct snapshot_query *query)
{
	struct ingest_profile packed = pack(profile, *query);
	if (!pusher->has_thread)
		pusher->thread = thread_start("tui-top-push", pusher_run, pusher);
	pusher->has_thread = true;
	LOCK_SCOPE(&pusher->lock);
	vector_push(&pusher->queue, packed);
	pusher->queued_bytes += packed.body.count;
	pusher->counts.waiting++;
	trim_queue(pusher);
	bell_ring(pusher->work_bell);
}

void pusher_hurry(struct pusher *pusher)
{
	bell_ring(pusher->hurry_bell);
}

void pusher_stop(struct pusher *pusher)
{
	pusher->is_stopping = true;
	bell_ring(pusher->work_bell);
	bell_ring(pusher->hurry_bell);
	if (pusher->has_thread)
		pthread_join(pusher->thread, NULL);
	pusher->has_thread = false;
	LOCK_SCOPE(&pusher->lock);
	while (pusher->queue.count) {
		struct ingest_profile oldest = take_oldest(pusher);
		drop(pusher, &oldest, NULL);
	}
}

void pusher_destroy(struct pusher *pusher)
{
	pusher_stop(pusher);
	vector_for_each (news, &pusher->news)
		error_destroy(*news);
	vector_deinit(&pusher->news);
	vector_deinit(&pusher->queue);
	ingest_client_destroy(pusher->client);
	push_target_deinit(&pusher->target);
	close(pusher->work_bell);
	close(pusher->hurry_bell);
	pthread_mutex_destroy(&pusher->lock);
	free(pusher);
}

struct push_counts pusher_counts(struct pusher *pusher)
{
	LOCK_SCOPE(&pusher->lock);
	return pusher->counts;
}

struct error *pusher_take_news(struct pusher *pusher)
{
	LOCK_SCOPE(&pusher->lock);
	if (!pusher->news.count)
		return NULL;
	struct error *oldest = pusher->news.items[0];
	vector_remove(&pusher->news, 0);
	return oldest;
}
