/* Keeps the CPU time that the kernel counted beside the samples, slice by slice. */
#include <math.h>

#include "base/clock.h"
#include "profile/selection.h"

enum { MAX_STEPS = 1000 };
#define STEP_NS (100 * NS_PER_MS)
/* Below this share, and within this many standard deviations, a gap is chance or rounding. */
#define LEAST_UNSAMPLED_SHARE 0.1
#define DEVIATIONS 3
#define ROUNDING_NS (30 * NS_PER_MS)

static uint64_t part_of(uint64_t whole, uint64_t part_ns, uint64_t span_ns)
{
	return part_ns >= span_ns ? whole
				  : (uint64_t)((double)whole * (double)part_ns / (double)span_ns);
}

void profile_add_cpu_time(struct profile *profile, uint64_t from_ns, uint64_t to_ns,
			  struct cpu_time time)
{
	to_ns = MIN(to_ns, PROFILE_MAX_TIME_NS);
	from_ns = MIN(from_ns, to_ns);
	profile->has_cpu_time = true;
	profile->cpu_time_until_ns = MAX(profile->cpu_time_until_ns, to_ns);
	if ((!time.busy_ns && !time.sampled_ns) || to_ns < profile->first_ns)
		return;
	uint64_t step_ns = MAX(STEP_NS, (to_ns - from_ns) / MAX_STEPS);
	do {
		uint64_t end_ns = from_ns < profile->first_ns
					  ? profile->first_ns
					  : MIN(from_ns - from_ns % step_ns + step_ns, to_ns);
		struct cpu_time part = {
			part_of(time.busy_ns, end_ns - from_ns, to_ns - from_ns),
			part_of(time.sampled_ns, end_ns - from_ns, to_ns - from_ns)};
		if (from_ns >= profile->first_ns)
			cpu_time_add(&slices_find(profile, from_ns)->cpu_time, part);
		time.busy_ns -= part.busy_ns;
		time.sampled_ns -= part.sampled_ns;
		from_ns = end_ns;
	} while (from_ns < to_ns);
}

void profile_set_multiplexed(struct profile *profile, event_id event, double running_share)
{
	profile->events.items[event].uncounted_share = 1 - running_share;
}

static const struct profile_event *first_timed_event(const struct profile *profile)
{
	vector_for_each (event, &profile->events)
		if (event->measures_cpu_time)
			return event;
	return NULL;
}

/* For a file with no counted time. Only a clock's periods are time: those of cycles vary. */
static double busy_by_samples(const struct profile *profile, const struct slice_range *range)
{
	for (event_id id = 0; id < profile->events.count; id++) {
		const struct profile_event *event = &profile->events.items[id];
		if (!event->measures_cpu_time || !event->period_is_ns)
			continue;
		double sum_ns = 0;
		for (const struct slice *slice = range->first; slice != range->end; slice++)
			if (id < slice->by_event.count)
				sum_ns += (double)slice->by_event.items[id].weight;
		return sum_ns / (double)(range->to_ns - range->from_ns);
	}
	return -1;
}

double profile_unsampled_share(const struct profile *profile, struct cpu_time time)
{
	const struct profile_event *event = first_timed_event(profile);
	if (!event || time.sampled_ns >= time.busy_ns)
		return 0;
	double period_ns = event->frequency_hz	 ? (double)(NS_PER_SECOND / event->frequency_hz)
			   : event->period_is_ns ? (double)event->period
						 : (double)NS_PER_MS;
	double busy_ns = (double)time.busy_ns, gap_ns = (double)(time.busy_ns - time.sampled_ns);
	bool is_certain = gap_ns > DEVIATIONS * sqrt(busy_ns * period_ns) + ROUNDING_NS;
	return is_certain && gap_ns >= LEAST_UNSAMPLED_SHARE * busy_ns ? gap_ns / busy_ns : 0;
}

struct cpu_use slices_cpu_use(const struct profile *profile, const struct slice_range *range)
{
	if (range->to_ns == range->from_ns)
		return (struct cpu_use){-1, 0};
	if (!profile->has_cpu_time)
		return (struct cpu_use){busy_by_samples(profile, range), 0};
	uint64_t until_ns = MIN(range->to_ns, profile->cpu_time_until_ns);
	if (until_ns <= range->from_ns)
		return (struct cpu_use){-1, 0};
	struct cpu_time sum = {0};
	for (const struct slice *slice = range->first; slice != range->end; slice++)
		cpu_time_add(&sum, slice->cpu_time);
	return (struct cpu_use){(double)sum.busy_ns / (double)(until_ns - range->from_ns),
				profile_unsampled_share(profile, sum)};
}
