/* Reads the fields of the scheduler's tracepoints. */
#pragma once

#include "records/record.h"

/* Where the fields lie in a sample's raw bytes. */
struct sched_fields {
	uint16_t pid_offset; /* prev_pid of sched_switch, or pid of sched_waking */
	uint16_t state_offset, state_bytes;
};

/* The thread that the sample is about, by its number in the first PID namespace; or 0. */
pid_t sched_fields_pid(const struct sched_fields *fields, const struct sample *sample);
/* In which a sched_switch leaves its thread. THREAD_UNKNOWN if the sample does not say. */
enum thread_state sched_fields_state(const struct sched_fields *fields,
				     const struct sample *sample);
enum waking_context sched_fields_context(const struct sample *sample);
/* Those of sched_switch in a recording, by its size. All 0 if that is of no known layout. */
struct sched_fields sched_fields_of_recorded_switch(const struct sample *sample);
