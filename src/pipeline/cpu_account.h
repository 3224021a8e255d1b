/* Holds the samples of the first event that measures CPU time against the time that was counted. */
#pragma once

#include "profile/profile.h"
#include "records/record.h"
#include "records/sampled_event.h"

struct cpu_account {
	bool has_event;
	uint32_t event; /* by the source's numbers */
	bool is_clock, sees_all_code;
	uint64_t weight; /* of its samples since time was last put into the profile */
	uint64_t since_ns;
	struct cpu_time total; /* of the whole run, whatever the profile has forgotten */
};

void cpu_account_add_event(struct cpu_account *account, uint32_t number,
			   const struct sampled_event *event);
/* For each sample that is not of an idle CPU. */
static inline void cpu_account_add_sample(struct cpu_account *account, const struct record *sample)
{
	if (account->has_event && sample->sample.event == account->event)
		account->weight += sample->sample.period;
}

/* Times are the profile's. This takes a RECORD_CPU_TIME. */
void cpu_account_add_reading(struct cpu_account *account, struct profile *profile,
			     const struct record *reading, uint64_t time_ns);
/* A recording has no readings. Only a clock that sees all code can stand in for them. */
void cpu_account_advance_recording(struct cpu_account *account, struct profile *profile,
				   uint64_t time_ns);
