/* Works out how much of the counted CPU time the samples stand for. */
#include "pipeline/cpu_account.h"

void cpu_account_add_event(struct cpu_account *account, uint32_t number,
			   const struct sampled_event *event)
{
	if (account->has_event || !event->measures_cpu_time)
		return;
	account->has_event = true;
	account->event = number;
	account->is_clock = event->period_is_ns;
	account->sees_all_code = !event->is_user_only && !event->is_kernel_only;
}

/*
 * Cycles are no time, but a thread's counter tells how many of them no sample carries. A counter on
 * a whole CPU runs on across tasks, so it leaves none out.
 */
static uint64_t sampled_ns(const struct cpu_account *account, const struct record *reading)
{
	if (account->is_clock)
		return account->weight;
	if (!reading->cpu_time.count)
		return reading->cpu_time.busy_ns;
	return (uint64_t)((double)reading->cpu_time.busy_ns * (double)account->weight /
			  (double)MAX(reading->cpu_time.count, account->weight / 2));
}

void cpu_account_add_reading(struct cpu_account *account, struct profile *profile,
			     const struct record *reading, uint64_t time_ns)
{
	struct cpu_time time = {reading->cpu_time.busy_ns, sampled_ns(account, reading)};
	profile_add_cpu_time(profile, time_ns - MIN(reading->cpu_time.span_ns, time_ns), time_ns,
			     time);
	account->total.busy_ns += time.busy_ns;
	account->total.sampled_ns += time.sampled_ns;
	account->weight = 0;
}

void cpu_account_advance_recording(struct cpu_account *account, struct profile *profile,
				   uint64_t time_ns)
{
	if (account->is_clock && account->sees_all_code)
		profile_add_cpu_time(profile, account->since_ns, time_ns,
				     (struct cpu_time){account->weight, account->weight});
	else
		profile_add_cpu_time(profile, 0, 0, (struct cpu_time){0});
	account->since_ns = time_ns;
	account->weight = 0;
}
