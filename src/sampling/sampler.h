/*
 * Samples a live target with perf_event_open. Its own thread drains the rings; one other thread
 * at a time calls everything here, and gets the records in time order. (A record that was
 * still being written on one CPU can come after a later one from another; never after its effects.)
 */
#pragma once

#include "base/notes.h"
#include "base/vector.h"
#include "records/record.h"
#include "records/sampled_event.h"
#include "sampling/sample_programs.h"

typedef VECTOR(pid_t) pid_list;

struct task_id {
	pid_t pid, tid;
};
typedef VECTOR(struct task_id) task_list;

/*
 * With nothing set: the whole box, or the user's own processes where that is all they may see.
 * A pid brings its threads and descendants, present and future; a tid, only those it starts later.
 */
struct target {
	bool whole_box;
	pid_list pids, tids;
	const char *user, *cpus, *cgroup; /* as typed, or NULL */
	/* A child that waits to exec; sampling starts when it does. Unused if more is set. */
	pid_t launched_pid;
	struct program_post
		*programs; /* what is to run at its samples, or NULL; a sampler retains it */
};

enum { DEFAULT_STACK_BYTES = 32768 };

struct sampling_options {
	string_list events;	       /* each an event or a group; none for the default */
	uint64_t frequency_hz, period; /* both 0 for the default */
	uint32_t ring_pages;	       /* 0 for the default */
	enum call_graph_mode call_graph;
	uint32_t stack_bytes;	     /* to copy, for CALL_GRAPH_DWARF */
	uint32_t max_stack;	     /* frames */
	bool only_user, only_kernel; /* for events that do not say */
	bool adds_off_cpu;
	bool wakers; /* adds off-cpu too, unless wall is there */
	/* No events yet, for sampler_add_tracepoint. Tasks are reported; mappings, if asked. */
	bool is_empty, wants_mappings;
};

struct sampler;

/* Opens the events and starts. Fallbacks and missing permissions become notes. */
MUST_USE struct error *sampler_create(const struct target *target,
				      const struct sampling_options *options, struct notes *notes,
				      struct sampler **sampler);
void sampler_destroy(struct sampler *sampler);

struct tracepoint_request {
	const char *name;	       /* copied */
	uint64_t id;		       /* from tracefs */
	uint64_t frequency_hz, period; /* both 0 for every hit */
	const char *filter;  /* copied; or NULL. If the kernel refuses it, all hits come */
	bool with_fields;    /* fills sample.raw */
	bool with_registers; /* the user registers, even without stacks */
	bool with_stacks;    /* as the sampler's call graph mode says */
};

/* Starts one more event on the whole target. Its number is never used again. */
MUST_USE struct error *sampler_add_tracepoint(struct sampler *sampler,
					      const struct tracepoint_request *request,
					      uint32_t *event);
/* Closes an added event, so that its probe can be deleted. Its queued samples still come. */
void sampler_remove_event(struct sampler *sampler, uint32_t event);

/* Puts a BPF program in front of an added event, for all its hits, until that is closed. */
void sampler_gate_event(struct sampler *sampler, uint32_t event, int program_fd);

/* Opens a removed event again, under its old number, to sample one hit in `period`. */
MUST_USE struct error *sampler_restore_event(struct sampler *sampler, uint32_t event,
					     uint64_t period);

/* Starts whichever it lacks of CPU time, off-cpu and wall, and if asked of wakers. */
MUST_USE struct error *sampler_watch_waits(struct sampler *sampler, bool with_wakers);

uint32_t sampler_event_count(const struct sampler *sampler);
/* It lives as long as the sampler. */
const struct sampled_event *sampler_event(const struct sampler *sampler, uint32_t event);
bool sampler_has_tracepoint(const struct sampler *sampler);
/* How many CPUs it samples on. */
uint32_t sampler_cpu_count(const struct sampler *sampler);
/* The user's words for what is sampled: "whole box", "pid 12". */
const char *sampler_target_name(const struct sampler *sampler);

/* Appends the threads that it follows now. None for whole CPUs. */
void sampler_list_tasks(struct sampler *sampler, task_list *tasks);

/*
 * Polls readable when sampler_next has something new, or the target has gone. Unless the sampler
 * began empty or is hastened, mere samples count only by the megabyte: call sampler_flush in time.
 */
int sampler_fd(const struct sampler *sampler);
/* Never blocks. False when no more records can be put in order yet; that silences sampler_fd. */
bool sampler_next(struct sampler *sampler, struct record *record);
/* Drains the rings now, however little they hold, so that sampler_next reaches the present. */
void sampler_flush(struct sampler *sampler);
/* NULL if they are not. It lives as long as the sampler. */
const struct error *sampler_why_short_tasks_are_missed(const struct sampler *sampler);
/* For so long, records come within milliseconds, and not only once a ring has filled up a little.
 */
void sampler_hasten(struct sampler *sampler, uint64_t duration_ns);
/* From now on, for all events. Call it once; the descriptors must stay open while events are added.
 */
MUST_USE struct error *sampler_run_at_samples(struct sampler *sampler,
					      struct sample_programs programs);
/* Has every followed process exited? Never true for the whole box. */
bool sampler_target_exited(struct sampler *sampler);
/* Ends sampling. sampler_next then gives all that is left. */
void sampler_stop(struct sampler *sampler);

DEFINE_CLEANUP(struct sampler, sampler_destroy)
