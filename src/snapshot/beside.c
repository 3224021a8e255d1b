/* Works out the ratio of two events. */
#include "snapshot/beside.h"

#include "base/clock.h"
#include "profile/event_choice.h"
#include "snapshot/snapshot_internal.h"

/* With fewer, chance alone moves a ratio by a third. */
enum { LEAST_SAMPLES = 10 };

static const struct profile_event *event_of(const struct snapshot *snapshot)
{
	return &snapshot->totals.events[snapshot->totals.event];
}

const struct snapshot *snapshot_beside(const struct snapshot *snapshot)
{
	return snapshot->beside;
}

bool beside_find_next(const struct snapshot *snapshot, event_id *next)
{
	const struct snapshot_totals *totals = &snapshot->totals;
	*next = snapshot->beside ? snapshot->beside->totals.event + 1 : 0;
	while (*next < totals->event_count &&
	       !events_go_side_by_side(event_of(snapshot), &totals->events[*next]))
		++*next;
	return *next < totals->event_count;
}

const char *beside_event_name(const struct snapshot *snapshot)
{
	return event_of(snapshot->beside)->name;
}

/* The second event goes above the line, unless the first is the natural one to. */
static void order_pair(const struct snapshot *snapshot, const struct snapshot **above,
		       const struct snapshot **below)
{
	const struct profile_event *first = event_of(snapshot);
	const struct profile_event *second = event_of(snapshot->beside);
	bool is_inverse = (second->period_is_ns && !first->period_is_ns) ||
			  (event_counts_cycles(second) && !first->measures_cpu_time);
	*above = is_inverse ? snapshot : snapshot->beside;
	*below = is_inverse ? snapshot->beside : snapshot;
}

const char *beside_ratio_name(const struct snapshot *snapshot)
{
	const struct snapshot *above, *below;
	order_pair(snapshot, &above, &below);
	if (event_counts_instructions(event_of(above)) && event_counts_cycles(event_of(below)))
		return "IPC";
	return event_of(below)->period_is_ns && !event_of(above)->period_is_ns ? N_("per ms")
									       : N_("Ratio");
}

static struct amount amount_in(const struct snapshot *snapshot, const struct snapshot_row *like,
			       bool of_total)
{
	if (!like)
		return snapshot->totals.whole;
	const struct snapshot_row *row =
		snapshot_table_find(snapshot_table(snapshot, like->table->keys), like->id);
	return !row ? (struct amount){0} : of_total ? row->total : row->self;
}

/* What it would have counted with a counter of its own. Time is in milliseconds. */
static double estimate(const struct snapshot *snapshot, struct amount amount)
{
	const struct profile_event *event = event_of(snapshot);
	double weight = (double)amount.weight / (event->period_is_ns ? NS_PER_MS : 1);
	return event->uncounted_share < 1 ? weight / (1 - event->uncounted_share) : 0;
}

struct beside_figures beside_figures(const struct snapshot *snapshot,
				     const struct snapshot_row *row, bool of_total)
{
	const struct snapshot *above, *below;
	order_pair(snapshot, &above, &below);
	struct amount upper = amount_in(above, row, of_total),
		      lower = amount_in(below, row, of_total);
	bool is_known = lower.count >= LEAST_SAMPLES && estimate(below, lower) > 0 &&
			above->totals.whole.count;
	return (struct beside_figures){
		.share = snapshot_share(snapshot->beside, above == snapshot ? lower : upper),
		.ratio = is_known ? estimate(above, upper) / estimate(below, lower) : -1,
	};
}

struct ratio_text beside_format_ratio(double ratio)
{
	struct ratio_text spelled = {"-"};
	int decimals = ratio >= 100 ? 0 : ratio >= 10 ? 1 : ratio >= 0.1 || ratio == 0 ? 2 : 4;
	if (ratio >= 1e7 || (ratio > 0 && ratio < 0.001))
		snprintf(spelled.text, sizeof(spelled.text), "%.1e", ratio);
	else if (ratio >= 0)
		snprintf(spelled.text, sizeof(spelled.text), "%.*f", decimals, ratio);
	return spelled;
}
