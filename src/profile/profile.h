/*
 * A profile: samples counted by stack, thread, CPU, event and time. Data only.
 * It belongs to one thread; others read snapshots of it. Strings are copied in.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "records/waiting.h"

#include "findings/report.h"

typedef uint32_t object_id, function_id, frame_id, stack_id, thread_id, event_id;

/* Past it, rare old stacks fold into their callers. */
#define PROFILE_CEILING_BYTES ((size_t)128 << 20)
/* A file is looked at and then left, so it may take more than a profile that runs for days. */
#define PROFILE_FILE_CEILING_BYTES ((size_t)1 << 30)
/* A longer name is cut. */
#define PROFILE_MAX_NAME_BYTES 16384
/* Over a century. Later times count as this one, so that sums of times cannot overflow. */
#define PROFILE_MAX_TIME_NS (UINT64_C(1) << 62)

enum code_kind { CODE_USER, CODE_JIT, CODE_KERNEL, CODE_MODULE, CODE_BPF };

static inline bool code_kind_is_kernel(enum code_kind kind)
{
	return kind >= CODE_KERNEL;
}

struct amount {
	uint64_t count;	 /* samples */
	uint64_t weight; /* the sum of their periods: shares are of this */
};

static inline void amount_add(struct amount *sum, struct amount more)
{
	sum->count += more.count;
	sum->weight += more.weight;
}

static inline struct amount amount_minus(struct amount a, struct amount b)
{
	return (struct amount){a.count - b.count, a.weight - b.weight};
}

/* By weight, where there is any. */
static inline double amount_share(struct amount part, struct amount whole)
{
	if (whole.weight)
		return (double)part.weight / (double)whole.weight;
	return whole.count ? (double)part.count / (double)whole.count : 0;
}

/* Whether a stack reaches its thread's entry point, and if not, why. */
enum stack_end {
	STACK_COMPLETE,
	STACK_COPY_TOO_SHORT, /* it is deeper than the bytes that were copied */
	STACK_TOO_DEEP,	      /* it has more frames than --max-stack or the kernel's limit */
	STACK_NO_UNWIND_DATA,
	STACK_BAD_FRAME,   /* a return address leads to no code */
	STACK_SWITCHED,	   /* its callers are on another stack, which was not copied */
	STACK_NOT_SAMPLED, /* no user stack was asked for, or the kernel could not copy it */
	STACK_DROPPED,	   /* given up because the unwinder was behind */
	STACK_TRUNCATED,   /* a file says so, and not why */
	STACK_END_COUNT,
};

/* What an object is to a language's runtime. Saved profiles hold these numbers. */
enum runtime_part {
	PART_NONE,
	PART_MACHINERY,	  /* the interpreter or virtual machine, and its stubs */
	PART_INTERPRETED, /* functions whose frames stand beside those of the interpreter */
	RUNTIME_PART_COUNT,
};

struct profile_object {
	enum code_kind kind;
	const char *name;
	const char *path, *build_id; /* NULL if unknown; the build ID is in hex */
	struct object *handle;	     /* for the floors above; NULL if there is none */
	bool has_foreign_addresses;  /* from another tool's file: they mean nothing to the handle */
	enum runtime_part part;
};

/* Two are the same if all fields agree; but given a start, file and line may be learned later. */
struct profile_function {
	object_id object;
	const char *name;	  /* as shown: demangled and short, or "[OBJECT+0xADDRESS]" */
	const char *linkage_name; /* as in the symbol table; NULL for code with no name */
	const char *file;	  /* where it is declared, or NULL */
	uint32_t line;
	uint64_t start; /* its address in the object; 0 if inlined or unknown */
	bool is_inlined;
};

/* One function at a frame, and the line that it is at. */
struct frame_line {
	function_id function;
	const char *file; /* NULL if unknown */
	uint32_t line;
};

/* What tells apart the parts of a sum. Each is NULL if unknown. */
struct profile_origin {
	const char *host, *file;
};

struct profile_thread {
	int32_t pid, tid; /* -1 if unknown */
	const char *name;
	const char *cgroup; /* NULL if unknown */
};

struct profile_event {
	const char *name;
	uint64_t frequency_hz, period; /* as sampled; 0 if unknown */
	bool measures_cpu_time;
	bool period_is_ns;
	bool has_no_counts; /* a file gave only weights, and its counts repeat them */
	/* A file may be a comparison: this event is then to be held against that one. 0 for none.
	 */
	event_id before;
	bool is_before;
	const char
		*unit; /* of a period that is neither time nor a count, such as "bytes"; or NULL */
	double uncounted_share; /* of the time, in which it was multiplexed off the PMU */
	enum event_span span;	/* its samples are then waits, and on the CPU those of a clock */
};

struct profile_sample {
	uint64_t time_ns; /* since the profile began */
	stack_id stack;
	thread_id thread;
	event_id event;
	int32_t cpu;	     /* -1 if unknown */
	uint64_t count;	     /* samples */
	uint64_t weight;     /* the sum of their periods */
	uint64_t longest_ns; /* of the waits among them, or 0 */
};

struct profile;

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);

event_id profile_add_event(struct profile *profile, const struct profile_event *event);
/* The event's `before`, added if need be. */
event_id profile_add_event_before(struct profile *profile, event_id event);
object_id profile_add_object(struct profile *profile, const struct profile_object *object);
function_id profile_intern_function(struct profile *profile,
				    const struct profile_function *function);
thread_id profile_intern_thread(struct profile *profile, const struct profile_thread *thread);
/* With no host in the origin, it is the profile's. */
thread_id profile_intern_thread_from(struct profile *profile, const struct profile_thread *thread,
				     struct profile_origin from);

/*
 * A frame is an address inside an object: of the sampled instruction, or of the last byte of a
 * call. Sets *is_new if it was not known; the caller then names it before the next snapshot.
 */
frame_id profile_intern_frame(struct profile *profile, object_id object, uint64_t address,
			      bool *is_new);
/* Names a frame, or names it anew. Innermost first: all but the last are inlined. */
void profile_name_frame(struct profile *profile, frame_id frame, const struct frame_line *lines,
			size_t count);
/* Frames are innermost first. The id is valid until the next profile_advance. */
stack_id profile_intern_stack(struct profile *profile, const frame_id *frames, size_t count,
			      enum stack_end end);

void profile_add_sample(struct profile *profile, const struct profile_sample *sample);
void profile_add_lost(struct profile *profile, uint64_t time_ns, uint64_t lost, uint64_t throttled);

struct cpu_time {
	uint64_t busy_ns;    /* as the kernel counted it */
	uint64_t sampled_ns; /* what the samples stand for; by chance it can be more */
};
/* Spreads it evenly over the time. */
void profile_add_cpu_time(struct profile *profile, uint64_t from_ns, uint64_t to_ns,
			  struct cpu_time time);
void profile_set_multiplexed(struct profile *profile, event_id event, double running_share);

struct cpu_use {
	double busy_cpus;	/* negative if it was not measured */
	double unsampled_share; /* of that; 0 unless it is large, and beyond chance */
};
/* 0 unless it is large, and beyond chance. */
double profile_unsampled_share(const struct profile *profile, struct cpu_time time);

/* Moves the profile's present forward, with or without samples, and keeps it under its ceiling. */
void profile_advance(struct profile *profile, uint64_t time_ns);
/* Forgets every sample. Events, objects, functions, frames and threads keep their ids. */
void profile_zero(struct profile *profile);

/* For record's last line: every event, all of the time. */
struct profile_summary {
	uint64_t samples, lost, throttled;
	double complete; /* each event's samples, times the share of its weight that is complete */
};
struct profile_summary profile_summarize(const struct profile *profile);
void profile_summary_add(struct profile_summary *sum, const struct profile_summary *more);
uint64_t profile_event_samples(const struct profile *profile, event_id event);

/* Has detail been given up to stay under the ceiling? */
bool profile_has_folded(const struct profile *profile);
/* Of stacks, samples and names together, as the ceiling counts them. */
size_t profile_bytes(const struct profile *profile);
/* What its probes found. Takes the reports in place of earlier ones, and leaves the list empty. */
void profile_keep_probe_reports(struct profile *profile, probe_report_list *reports);
const probe_report_list *profile_probe_reports(const struct profile *profile);

void profile_set_ceiling(struct profile *profile, size_t bytes);
void profile_lower_ceiling(struct profile *profile, uint64_t bytes);
/* From now on samples share one slice of time, so that memory follows stacks and threads alone. */
void profile_ignore_time(struct profile *profile);
/* The date at which the profile began, for saved files. */
void profile_set_date(struct profile *profile, uint64_t start_unix_ns);
/* The date of its first moment since it was last zeroed, or 0 if unknown. */
uint64_t profile_start_date_ns(const struct profile *profile);
/* The box on which the threads that are interned from now on ran. Empty if unknown. */
void profile_set_host(struct profile *profile, const char *host);

/* Ids are dense from 0. A pointer is valid until the profile next changes. */
size_t profile_event_count(const struct profile *profile);
size_t profile_object_count(const struct profile *profile);
const struct profile_object *profile_object_at(const struct profile *profile, object_id object);
void profile_set_object_handle(struct profile *profile, object_id object, struct object *handle);
void profile_set_object_part(struct profile *profile, object_id object, enum runtime_part part);
/* No more frames will come for it. It loses its handle, and its id once no sample is in it. */
void profile_retire_object(struct profile *profile, object_id object);
size_t profile_frame_count(const struct profile *profile);
/* False for a frame that stands for folded stacks, which has no address and keeps its name. */
bool profile_frame_at(const struct profile *profile, frame_id frame, object_id *object,
		      uint64_t *address);

/*
 * Threads come and go without end, and so may code. When a sweep is wanted, call it between
 * samples: it drops the frames, functions and threads that no sample uses and renumbers the rest.
 * Every id that the caller holds is then void, but for those of objects and events.
 */
bool profile_wants_sweep(const struct profile *profile);
void profile_sweep(struct profile *profile);
