/* The meaning of the fields is that of the kernel's trace/events/sched.h. */
#include "records/sched_fields.h"

enum {
	REPORTS_UNINTERRUPTIBLE = 0x02,
	REPORTS_DEAD_OR_ZOMBIE = 0x30,
	REPORTS_ANY_SLEEP = 0xff, /* the bit above marks a preemption */
};
enum { FLAGS_OFFSET = 2, FLAG_HARDIRQ = 0x08, FLAG_SOFTIRQ = 0x10, FLAG_NMI = 0x40 };

static struct cursor field_at(const struct sample *sample, size_t offset)
{
	return cursor_at(cursor_over(sample->raw, sample->raw_bytes), offset);
}

pid_t sched_fields_pid(const struct sched_fields *fields, const struct sample *sample)
{
	struct cursor field = field_at(sample, fields->pid_offset);
	return fields->pid_offset ? (pid_t)cursor_u32(&field) : 0;
}

enum thread_state sched_fields_state(const struct sched_fields *fields, const struct sample *sample)
{
	struct cursor field = field_at(sample, fields->state_offset);
	uint64_t state = fields->state_bytes ? cursor_word(&field, fields->state_bytes) : 0;
	if (!fields->state_bytes || field.failed)
		return THREAD_UNKNOWN;
	if (state & REPORTS_DEAD_OR_ZOMBIE)
		return THREAD_GONE;
	if (state & REPORTS_UNINTERRUPTIBLE)
		return THREAD_UNINTERRUPTIBLE;
	return state & REPORTS_ANY_SLEEP ? THREAD_SLEEPING : THREAD_RUNNABLE;
}

enum waking_context sched_fields_context(const struct sample *sample)
{
	struct cursor field = field_at(sample, FLAGS_OFFSET);
	uint8_t flags = cursor_u8(&field);
	if (flags & (FLAG_HARDIRQ | FLAG_NMI))
		return WAKING_IN_HARDIRQ;
	return flags & FLAG_SOFTIRQ ? WAKING_IN_SOFTIRQ : WAKING_IN_THREAD;
}

struct sched_fields sched_fields_of_recorded_switch(const struct sample *sample)
{
	/* perf pads the fields to 4 bytes short of a multiple of 8. */
	enum { BYTES_32_BIT = 60, BYTES_64_BIT = 68, BYTES_WITH_LAZY_PREEMPTION = 76 };
	switch (sample->raw_bytes) {
	case BYTES_32_BIT:
		return (struct sched_fields){24, 32, 4};
	case BYTES_64_BIT:
		return (struct sched_fields){24, 32, 8};
	case BYTES_WITH_LAZY_PREEMPTION:
		return (struct sched_fields){28, 40, 8};
	default:
		return (struct sched_fields){0};
	}
}
