/* What the engine's files share. */
#pragma once

#include "base/thread.h"
#include "engine/engine.h"
#include "pipeline/hit_stacks.h"

/* Work that another thread wants done on the engine's. */
struct engine_call {
	void (*run)(struct engine *engine, void *context);
	void *context;
	bool *done; /* set under the lock; NULL if nobody waits */
};

struct engine {
	/* Fixed before the thread starts. */
	const struct engine_options *options; /* the copy */
	struct engine_options options_copy;
	struct notes *notes;
	struct object_store *store;
	struct target target;
	struct command *command;
	int input_fd;
	int wake_bell; /* for the engine's thread */
	int stop_bell; /* rung for good once sampling or loading is to end */
	int news_bell; /* for the front end */
	pthread_t thread, kernel_reader;
	bool thread_started, has_kernel_reader;

	/* The engine thread's own. */
	struct profile *profile;
	struct pipeline *pipeline; /* NULL for pprof and folded files, which are named already */
	struct sampler *sampler;
	unnamed_stacks unnamed_stacks;
	uint64_t deadline_ns; /* of --duration */
	struct engine_status status;
	size_t notes_announced;
	bool has_noted_missing_files, has_noted_gap, has_noted_multiplexing;
	pthread_t saver; /* the latest; each waits for the one before */
	bool has_saver;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t call_done;
	VECTOR(struct engine_call) calls;
	struct engine_status published;
	struct error *failure;
	struct snapshot_query query;
	uint64_t requested, answered;
	struct snapshot *snapshot;
	bool stopping, quitting;
	bool is_making_snapshot;
	bool is_abandoned; /* the sampler and the command are gone, and nobody waits for the thread
			    */
};

/* From any other thread. */
void engine_post(struct engine *engine, struct engine_call call);
void engine_call_and_wait(struct engine *engine, void (*run)(struct engine *, void *),
			  void *context);

/* The rest are for the engine's thread, or for before it starts. */
void *engine_run(void *argument);
/* Runs the calls that wait, and answers a request for a snapshot. */
void engine_serve(struct engine *engine);
/* Shows `status` to the front end, and wakes it if there is news. */
void engine_publish(struct engine *engine);
bool engine_is_stopping(struct engine *engine);
void engine_create_pipeline(struct engine *engine, const struct arch *arch);

MUST_USE struct error *engine_start_sampling(struct engine *engine);
/* Takes in the records that are ready, and ends sampling when it is time. True if more wait. */
bool engine_sample(struct engine *engine, bool up_to_now);

/* Notes unsampled time and multiplexing: at the end, and for the screen when they first show. */
void engine_note_coverage(struct engine *engine);

/* A call that engine_save posts. */
void engine_begin_save(struct engine *engine, void *context);

MUST_USE struct error *engine_open_input(struct engine *engine, const char *path);
/* Reads the whole input, serving meanwhile where it can. */
MUST_USE struct error *engine_load(struct engine *engine);
/* Its two ways: the file that is open, or that one and the rest. */
MUST_USE struct error *engine_load_file(struct engine *engine);
MUST_USE struct error *engine_load_sum(struct engine *engine);

/* Gives the objects of a saved profile their handles. */
void engine_find_saved_objects(struct engine *engine);
/* Starts naming from their binaries the frames that another tool left as addresses. */
void engine_name_addresses(struct engine *engine, const unnamed_frame_list *unnamed);
/* Once names have settled: notes the files that had samples, and could not be read. */
void engine_note_missing_files(struct engine *engine);
