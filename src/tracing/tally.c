/* Sums up a probe's hits. */
#include "tracing/tally.h"

#include "base/clock.h"
#include "base/memory.h"
#include "paths/path_groups.h"
#include "tracing/line_counter.h"
#include "tracing/timing.h"

enum { TICKS_PER_SECOND = 10, KEPT_TICKS = 2 * TICKS_PER_SECOND };
#define TICK_NS (NS_PER_SECOND / TICKS_PER_SECOND)

struct tick {
	uint64_t number, hits;
};

struct kept_hit {
	uint64_t time_ns, duration_ns;
	pid_t tid;
	struct text thread_name, values;
	struct hit_stack *stack; /* or NULL */
};

struct tally {
	const struct probe_plan *plan;
	uint64_t start_ns, hits;
	struct tick ticks[KEPT_TICKS];
	struct kept_hit latest[TALLY_LATEST_HITS];
	struct kept_hit slowest[TALLY_SLOWEST_CALLS]; /* slowest first */
	struct value_summary values[PLAN_MAX_VALUES];
	struct timing *timing; /* NULL unless the plan times a function */
	struct path_groups paths;
	struct line_counter *lines; /* NULL unless the plan counts them */
};

struct tally *tally_create(const struct probe_plan *plan, uint64_t start_ns)
{
	struct tally *tally = xcalloc(1, sizeof(*tally));
	tally->plan = plan;
	tally->start_ns = start_ns;
	if (plan->key.is_timed && !plan->key.is_path)
		tally->timing = xcalloc(1, sizeof(*tally->timing));
	if (plan->key.counts_lines)
		tally->lines = line_counter_create(plan);
	return tally;
}

void tally_start(struct tally *tally, const struct traced_probe *probe)
{
	if (tally->lines)
		line_counter_start(tally->lines, probe);
}

static void kept_hits_deinit(struct kept_hit *hits, size_t count)
{
	for (struct kept_hit *kept = hits; kept < hits + count; kept++) {
		text_deinit(&kept->thread_name);
		text_deinit(&kept->values);
		hit_stack_release(kept->stack);
	}
}

void tally_destroy(struct tally *tally)
{
	if (!tally)
		return;
	kept_hits_deinit(tally->latest, TALLY_LATEST_HITS);
	kept_hits_deinit(tally->slowest, TALLY_SLOWEST_CALLS);
	for (size_t i = 0; i < PLAN_MAX_VALUES; i++)
		value_summary_deinit(&tally->values[i]);
	path_groups_deinit(&tally->paths);
	line_counter_destroy(tally->lines);
	free(tally->timing);
	free(tally);
}

static void keep_hit(const struct tally *tally, const struct traced_hit *hit, struct kept_hit *kept)
{
	kept->time_ns = MAX(hit->time_ns, tally->start_ns) - tally->start_ns;
	kept->duration_ns = hit->duration_ns;
	kept->tid = hit->tid;
	text_clear(&kept->thread_name);
	text_append(&kept->thread_name, hit->thread_name);
	text_clear(&kept->values);
	probe_hit_append_values(&hit->hit, tally->plan, &kept->values);
}

static void keep_if_slow(struct tally *tally, const struct traced_hit *hit)
{
	size_t rank = MIN(tally->hits, TALLY_SLOWEST_CALLS);
	while (rank && tally->slowest[rank - 1].duration_ns < hit->duration_ns)
		rank--;
	if (rank == TALLY_SLOWEST_CALLS)
		return;
	struct kept_hit *kept = &tally->slowest[rank];
	struct kept_hit spare = tally->slowest[TALLY_SLOWEST_CALLS - 1];
	memmove(kept + 1, kept, (TALLY_SLOWEST_CALLS - 1 - rank) * sizeof(*kept));
	*kept = spare;
	keep_hit(tally, hit, kept);
	hit_stack_release(kept->stack);
	kept->stack = traced_hit_keep_stack(hit);
}

static void time_call(struct tally *tally, const struct traced_hit *hit)
{
	enum site_role role = hit->hit.site->role;
	timing_add(tally->timing, hit->duration_ns);
	tally->timing->totals.followed_calls += role == SITE_LATER_RETURN;
	tally->timing->totals.tail_calls += role != SITE_RETURN && role != SITE_LATER_RETURN;
	keep_if_slow(tally, hit);
}

/* The histogram says more about durations than a count of each would. */
static bool is_summed_up(const struct probe_plan *plan, size_t value)
{
	return plan_value_is_shown(plan, value) && !(plan->duration_values >> value & 1);
}

void tally_add(struct tally *tally, const struct traced_hit *hit)
{
	uint64_t number = hit->time_ns / TICK_NS;
	struct tick *tick = &tally->ticks[number % KEPT_TICKS];
	if (tick->number < number)
		*tick = (struct tick){.number = number};
	tick->hits += tick->number == number;
	if (tally->lines) {
		line_counter_add(tally->lines, &hit->hit);
		tally->hits++;
		return;
	}

	struct kept_hit *latest = &tally->latest[tally->hits % TALLY_LATEST_HITS];
	keep_hit(tally, hit, latest);
	for (size_t i = 0; i < tally->plan->value_names.count; i++)
		if (is_summed_up(tally->plan, i))
			value_summary_add(&tally->values[i], &hit->hit.values[i]);
	if (tally->timing)
		time_call(tally, hit);
	if (hit->path)
		path_groups_add(&tally->paths, hit->path, text_string(&latest->values));
	tally->hits++;
}

static struct hit_report report_hit(const struct kept_hit *kept)
{
	struct hit_report report = {
		.time_ns = kept->time_ns,
		.duration_ns = kept->duration_ns,
		.tid = kept->tid,
		.thread_name = (char *)text_string(&kept->thread_name),
		.values = (char *)text_string(&kept->values),
	};
	if (kept->stack && kept->stack->is_done)
		report.stack = kept->stack->names;
	return hit_report_copy(&report);
}

void tally_report(const struct tally *tally, uint64_t now_ns, struct tally_report *report)
{
	*report = (struct tally_report){.hits = tally->hits};
	for (const struct tick *tick = tally->ticks; tick < tally->ticks + KEPT_TICKS; tick++)
		if (now_ns / TICK_NS - 1 - tick->number < TICKS_PER_SECOND)
			report->hits_per_second += tick->hits;
	if (tally->lines) {
		line_counter_report(tally->lines, &report->lines);
		return;
	}
	for (uint64_t age = 1; age <= MIN(tally->hits, TALLY_LATEST_HITS); age++)
		vector_push(&report->latest,
			    report_hit(&tally->latest[(tally->hits - age) % TALLY_LATEST_HITS]));
	for (size_t i = 0; i < tally->plan->value_names.count; i++) {
		if (!is_summed_up(tally->plan, i))
			continue;
		vector_resize(&report->values, report->values.count + 1);
		value_summary_report(&tally->values[i], tally->plan->value_names.items[i],
				     &vector_last(&report->values));
	}
	path_groups_report(&tally->paths, report);
	if (!tally->timing)
		return;
	timing_report(tally->timing, &report->timing);
	for (size_t rank = 0; rank < MIN(tally->hits, TALLY_SLOWEST_CALLS); rank++)
		vector_push(&report->slowest, report_hit(&tally->slowest[rank]));
}

struct probe_report probe_report_of_plan(const struct probe_plan *plan)
{
	struct object *object = plan->key.object;
	return probe_report_copy(&(struct probe_report){
		.key = plan->key,
		.label = plan->label,
		.object_name = (char *)(object ? object_identity(object)->name : ""),
		.arguments = plan->arguments,
		.condition = plan->condition ? plan->condition->text : NULL,
		.depth = plan->path ? plan->path->depth : 0,
		.wanted_site_count = plan->sites.count,
		.problems = plan->warnings,
	});
}
