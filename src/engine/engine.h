/*
 * The engine turns a live target or a file into a profile, on a thread of its own, and hands
 * snapshots of it to a front end. One thread, the front end's, calls everything here.
 * Only the functions that say so wait.
 */
#pragma once

#include "base/text.h"
#include "formats/load.h"
#include "formats/save.h"
#include "objects/object_store.h"
#include "pipeline/probed_stacks.h"
#include "profile/merge.h"
#include "profile/time_range.h"
#include "sampling/command.h"
#include "sampling/sampler.h"
#include "snapshot/snapshot.h"
#include "unwind/unwinder.h"

/* The engine copies it. What it points to must outlive the engine. */
struct engine_options {
	const char *input_path; /* a saved profile ("-" is stdin), or NULL to sample */
	string_list more_input_paths;
	bool sums_inputs; /* as must be with more than one */
	struct merge_detail sum_detail;
	enum folded_root folded_root;
	struct target target;
	char *const *command; /* to launch, or NULL */
	enum command_streams command_streams;
	struct sampling_options sampling;
	uint64_t delay_ns;	      /* left out before the duration begins */
	uint64_t duration_ns;	      /* 0 for no limit */
	struct time_range time_range; /* of each input */
	uint32_t max_saved_stack; /* frames kept of a stack in pprof or folded stacks; 0 for all */
	enum unwinder_kind unwinder;
	struct search_options search;
	/* Of a file, sampling.events names the events to put first. */
	bool needs_named_events, drops_other_events;
	bool no_demangle;
	bool offers_recorded_waits; /* add off-cpu and wall to a perf.data that has switches */
	bool no_times, no_cpus;	    /* nothing will ask when, or where, a sample was taken */
	bool finds_saved_files;	    /* look for the binaries of a pprof file, so that source can be
				       shown */
	bool runs_without_end; /* only the recent past is looked at, and nothing is to be saved */
	bool no_dwarf;	       /* inlined frames and source lines are not wanted */
	bool puts_off_dwarf;   /* while sampling, until engine_resume_dwarf or engine_save */
};

enum engine_phase {
	ENGINE_LOADING, /* reading a file */
	ENGINE_SAMPLING,
	ENGINE_ENDED,  /* no more samples will come; names may still improve */
	ENGINE_FAILED, /* the file could not be read: see engine_take_failure */
};

enum engine_ending { ENDED_FILE_READ, ENDED_TARGET_EXITED, ENDED_TIME_UP, ENDED_STOPPED };

struct engine_status {
	enum engine_phase phase;
	enum engine_ending ending;
	bool is_live;
	const char *target_name; /* lives as long as the engine */
	bool has_command, command_exited;
	int command_exit_status;
	uint64_t loaded_bytes, input_bytes; /* the size is 0 for a pipe */
	uint32_t cpu_count;		    /* 0 if unknown */
	bool has_samples;
	uint64_t names_version; /* grows whenever frames got better names */
	bool reading_dwarf;
	bool is_behind_on_dwarf;   /* some that was put off is still unread */
	uint64_t dwarf_since_ns;   /* when that last became true */
	uint64_t snapshot_cost_ns; /* how long the latest took to make */
	struct download_progress download;
	bool is_settled; /* ended, and no name can improve any more */
};

struct engine;

/* Starts sampling or loading. What can be known at once to fail, fails here. */
MUST_USE struct error *engine_create(const struct engine_options *options, struct notes *notes,
				     struct engine **engine);
/* Ends a launched command. A worker that is deep in a large debug file is left to the exit. */
void engine_destroy(struct engine *engine);

/* Polls readable when there is a snapshot, a new status or a note. engine_status silences it. */
int engine_fd(const struct engine *engine);
struct engine_status engine_status(struct engine *engine);
struct error *engine_take_failure(struct engine *engine);
struct notes *engine_notes(struct engine *engine);
struct object_store *engine_object_store(struct engine *engine);
const struct engine_options *engine_options(const struct engine *engine);
void engine_copy_command_output(struct engine *engine, struct text *output);

/* Copies the query, in place of one that has not been started on. Returns the request's number. */
uint64_t engine_request_snapshot(struct engine *engine, const struct snapshot_query *query);
/* The newest finished snapshot, which the caller then owns, and its request's number; or NULL. */
struct snapshot *engine_take_snapshot(struct engine *engine, uint64_t *request);
/* Destroys it in the background: giving back the memory of a large one would hold up a key. */
void engine_retire_snapshot(struct engine *engine, struct snapshot *snapshot);
void engine_zero(struct engine *engine);
/* Starts on what `puts_off_dwarf` has left unread. */
void engine_resume_dwarf(struct engine *engine);
/* Ends sampling or loading, and keeps the profile. */
void engine_stop(struct engine *engine);
/* Saves the profile in the background, from a copy. The options are copied. A note tells how it
 * went. */
void engine_save(struct engine *engine, const struct save_options *options);
/* A few words on what was profiled, which the caller frees. */
char *engine_title(struct engine *engine);
/* Waits for all that was sampled since the last time, as a copy (profile/copy.h), and forgets it.
 */
struct profile *engine_take_period(struct engine *engine);
/* Gives such a period the names that have come since. Waits. */
void engine_rename_period(struct engine *engine, struct profile *period);
/* Runs `use` on the engine's thread, where the profile may be read, and waits for it. */
void engine_with_profile(struct engine *engine, void (*use)(struct profile *, void *),
			 void *context);

/* What is sampled, with a launched command's pid. Any thread may call these. */
const struct target *engine_target(const struct engine *engine);
/* For a live target: starts what it lacks of CPU time, off-cpu, wall and wakers, and waits. */
MUST_USE struct error *engine_watch_waits(struct engine *engine, bool with_wakers);

DEFINE_CLEANUP(struct engine, engine_destroy)
