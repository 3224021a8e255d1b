/* Sums up a probe's hits. */
#include "probe/tally.h"

#include "base/clock.h"
#include "base/memory.h"

enum { TICKS_PER_SECOND = 10, KEPT_TICKS = 2 * TICKS_PER_SECOND };
#define TICK_NS (NS_PER_SECOND / TICKS_PER_SECOND)

struct tick {
	uint64_t number, hits, firings;
};

struct kept_hit {
	uint64_t time_ns, duration_ns;
	pid_t tid;
	struct text thread_name, values;
};

struct tally {
	const struct probe_plan *plan;
	uint64_t hits, kept_count, latest_tick;
	struct tick ticks[KEPT_TICKS];
	struct kept_hit latest[TALLY_LATEST_HITS];
	struct value_summary values[PLAN_MAX_VALUES];
	struct timing *timing; /* NULL unless the plan times a function */
};

struct tally *tally_create(const struct probe_plan *plan)
{
	struct tally *tally = xcalloc(1, sizeof(*tally));
	tally->plan = plan;
	tally->timing = plan->key.is_timed ? timing_create() : NULL;
	return tally;
}

void tally_destroy(struct tally *tally)
{
	for (size_t i = 0; i < TALLY_LATEST_HITS; i++) {
		text_deinit(&tally->latest[i].thread_name);
		text_deinit(&tally->latest[i].values);
	}
	for (size_t i = 0; i < PLAN_MAX_VALUES; i++)
		value_summary_deinit(&tally->values[i]);
	timing_destroy(tally->timing);
	free(tally);
}

static void count_firing(struct tally *tally, uint64_t time_ns, bool is_hit)
{
	uint64_t number = time_ns / TICK_NS;
	struct tick *tick = &tally->ticks[number % KEPT_TICKS];
	if (tick->number != number)
		*tick = (struct tick){.number = number};
	tick->firings++;
	tick->hits += is_hit;
	tally->hits += is_hit;
	tally->latest_tick = number;
}

static void keep_values(struct tally *tally, const struct traced_hit *hit, uint64_t duration_ns)
{
	struct kept_hit *kept = &tally->latest[tally->kept_count++ % TALLY_LATEST_HITS];
	kept->time_ns = hit->time_ns;
	kept->duration_ns = duration_ns;
	kept->tid = hit->tid;
	text_clear(&kept->thread_name);
	text_append(&kept->thread_name, hit->thread_name);
	text_clear(&kept->values);
	probe_hit_append_values(&hit->hit, tally->plan, &kept->values);
	for (size_t i = 0; i < tally->plan->value_names.count; i++)
		value_summary_add(&tally->values[i], &hit->hit.values[i]);
}

void tally_add(struct tally *tally, const struct traced_hit *hit)
{
	enum site_role role = hit->hit.site->role;
	uint64_t duration_ns = 0;
	count_firing(tally, hit->time_ns, !tally->timing || role == SITE_ENTRY);
	if (!tally->timing ||
	    timing_add(tally->timing, role, hit->hit.call, hit->time_ns, &duration_ns))
		keep_values(tally, hit, duration_ns);
}

void tally_note_loss(struct tally *tally)
{
	if (tally->timing)
		timing_forget_open_calls(tally->timing);
}

void tally_finish(struct tally *tally)
{
	if (tally->timing)
		timing_finish(tally->timing);
}

static struct tick sum_second(const struct tally *tally, uint64_t last_tick)
{
	struct tick sum = {0};
	for (const struct tick *tick = tally->ticks; tick < tally->ticks + KEPT_TICKS; tick++) {
		if (last_tick - tick->number < TICKS_PER_SECOND) {
			sum.hits += tick->hits;
			sum.firings += tick->firings;
		}
	}
	return sum;
}

uint64_t tally_recent_firings(const struct tally *tally)
{
	return sum_second(tally, tally->latest_tick).firings;
}

void tally_report(const struct tally *tally, uint64_t now_ns, struct tally_report *report)
{
	*report = (struct tally_report){
		.hits = tally->hits,
		.hits_per_second = sum_second(tally, now_ns / TICK_NS - 1).hits,
	};
	for (uint64_t age = 1; age <= MIN(tally->kept_count, TALLY_LATEST_HITS); age++) {
		const struct kept_hit *kept =
			&tally->latest[(tally->kept_count - age) % TALLY_LATEST_HITS];
		vector_push(&report->latest,
			    (struct hit_report){
				    .time_ns = kept->time_ns,
				    .duration_ns = kept->duration_ns,
				    .tid = kept->tid,
				    .thread_name = xstrdup(text_string(&kept->thread_name)),
				    .values = xstrdup(text_string(&kept->values)),
			    });
	}
	vector_resize(&report->values, tally->plan->value_names.count);
	for (size_t i = 0; i < report->values.count; i++)
		value_summary_report(&tally->values[i], tally->plan->value_names.items[i],
				     &report->values.items[i]);
	if (tally->timing)
		timing_report(tally->timing, &report->timing);
}

void tally_report_deinit(struct tally_report *report)
{
	vector_for_each (hit, &report->latest) {
		free(hit->thread_name);
		free(hit->values);
	}
	vector_deinit(&report->latest);
	vector_for_each (value, &report->values)
		value_report_deinit(value);
	vector_deinit(&report->values);
}
