/* Puts two snapshots on one scale. */
#include "snapshot/comparison.h"

#include "base/clock.h"
#include "base/text.h"

static double seconds_of(const struct snapshot_totals *totals)
{
	return (double)(totals->to_ns - totals->from_ns) / NS_PER_SECOND;
}

struct comparison comparison_of(const struct snapshot *now, const struct snapshot *baseline,
				enum compare_by wanted)
{
	const struct snapshot_totals *a = snapshot_totals(now), *b = snapshot_totals(baseline);
	const struct profile_event *event = &a->events[a->event], *other = &b->events[b->event];
	bool has_one_unit = (event->period_is_ns && other->period_is_ns) || other->is_before ||
			    string_equal(event->name, other->name);
	struct comparison comparison = {
		.by = wanted,
		.event = event,
		.counts_samples = !has_one_unit || !a->whole.weight || !b->whole.weight ||
				  event_is_unnamed(event),
	};
	comparison.now = (double)(comparison.counts_samples ? a->whole.count : a->whole.weight);
	comparison.before = (double)(comparison.counts_samples ? b->whole.count : b->whole.weight);
	if (wanted == COMPARE_BY_DEFAULT || comparison.before <= 0 ||
	    (!has_one_unit && !event_is_unnamed(event) && !event_is_unnamed(other)))
		comparison.by = COMPARE_BY_SHARE;
	if (comparison.by == COMPARE_BY_RATE && (seconds_of(a) <= 0 || seconds_of(b) <= 0))
		comparison.by = COMPARE_BY_SHARE;
	if (comparison.by == COMPARE_BY_RATE) {
		comparison.now /= seconds_of(a);
		comparison.before /= seconds_of(b);
	}
	return comparison;
}

double comparison_change(const struct comparison *comparison, double share_now, double share_before)
{
	double growth =
		comparison->by == COMPARE_BY_SHARE ? 1 : comparison->now / comparison->before;
	return share_now * growth - share_before;
}

struct quantity_text comparison_format(const struct comparison *comparison, double whole)
{
	const struct profile_event counted = {0};
	uint64_t rounded = whole < 0x1p63 ? (uint64_t)(whole + 0.5) : UINT64_MAX;
	return weight_format(comparison->counts_samples ? &counted : comparison->event, rounded);
}
