/* The front end's side of the engine: requests go in, and answers come out, under one lock. */
#include "base/memory.h"
#include "base/worker.h"
#include "engine/engine_internal.h"

struct error *engine_create(const struct engine_options *options, struct notes *notes,
			    struct engine **result)
{
	CLEANUP(engine_destroy_at_exit) struct engine *engine = xcalloc(1, sizeof(*engine));
	engine->options_copy = *options;
	engine->options = &engine->options_copy;
	engine->notes = notes;
	engine->target = options->target;
	engine->input_fd = -1;
	engine->wake_bell = bell_create();
	engine->stop_bell = bell_create();
	engine->news_bell = bell_create();
	pthread_mutex_init(&engine->lock, NULL);
	pthread_cond_init(&engine->call_done, NULL);
	engine->profile = profile_create();
	if (options->input_path)
		profile_set_ceiling(engine->profile, PROFILE_FILE_CEILING_BYTES);
	engine->store = object_store_create(&engine->options->search, notes);

	TRY(options->input_path ? engine_open_input(engine, options->input_path)
				: engine_start_sampling(engine));
	engine_publish(engine);
	engine->thread = thread_start("tui-top-engine", engine_run, engine);
	engine->thread_started = true;
	*result = TAKE(engine);
	return NULL;
}

/*
 * A snapshot of a large profile takes seconds, and nobody will look at it. Unless a save waits
 * behind it, the thread is left to finish it and end, with all that it reads.
 */
static bool engine_leave_snapshot(struct engine *engine)
{
	LOCK_SCOPE(&engine->lock);
	bool may_leave = engine->is_making_snapshot;
	vector_for_each (call, &engine->calls)
		may_leave &= call->run != engine_begin_save;
	engine->is_abandoned = may_leave;
	return may_leave;
}

void engine_destroy(struct engine *engine)
{
	if (!engine)
		return;
	bool is_left = false;
	if (engine->thread_started) {
		pthread_mutex_lock(&engine->lock);
		engine->quitting = true;
		pthread_mutex_unlock(&engine->lock);
		engine_stop(engine);
		bool has_ended = thread_join_briefly(engine->thread);
		is_left = !has_ended && engine_leave_snapshot(engine);
		if (!has_ended && !is_left)
			pthread_join(engine->thread, NULL);
	}
	if (engine->sampler)
		sampler_destroy(engine->sampler);
	if (engine->command)
		command_destroy(engine->command);
	if (engine->has_saver)
		pthread_join(engine->saver, NULL);
	if (is_left) {
		pthread_detach(engine->thread);
		worker_note_left_running();
		object_store_abandon(engine->store);
		object_store_destroy(engine->store);
		return;
	}
	if (engine->has_kernel_reader)
		pthread_join(engine->kernel_reader, NULL);
	if (engine->snapshot)
		snapshot_destroy(engine->snapshot);
	pipeline_destroy(engine->pipeline);
	profile_destroy(engine->profile);
	object_store_destroy(engine->store);
	error_destroy(engine->failure);
	vector_deinit(&engine->calls);
	cleanup_close(&engine->input_fd);
	close(engine->wake_bell);
	close(engine->stop_bell);
	close(engine->news_bell);
	pthread_cond_destroy(&engine->call_done);
	pthread_mutex_destroy(&engine->lock);
	free(engine);
}

int engine_fd(const struct engine *engine)
{
	return engine->news_bell;
}

struct engine_status engine_status(struct engine *engine)
{
	bell_silence(engine->news_bell);
	LOCK_SCOPE(&engine->lock);
	return engine->published;
}

struct error *engine_take_failure(struct engine *engine)
{
	LOCK_SCOPE(&engine->lock);
	return TAKE(engine->failure);
}

struct notes *engine_notes(struct engine *engine)
{
	return engine->notes;
}

struct object_store *engine_object_store(struct engine *engine)
{
	return engine->store;
}

const struct engine_options *engine_options(const struct engine *engine)
{
	return engine->options;
}

const struct target *engine_target(const struct engine *engine)
{
	return &engine->target;
}

void engine_copy_command_output(struct engine *engine, struct text *output)
{
	if (engine->command)
		command_copy_output(engine->command, output);
}

uint64_t engine_request_snapshot(struct engine *engine, const struct snapshot_query *query)
{
	LOCK_SCOPE(&engine->lock);
	engine->query = *query;
	bell_ring(engine->wake_bell);
	return ++engine->requested;
}

struct snapshot *engine_take_snapshot(struct engine *engine, uint64_t *request)
{
	LOCK_SCOPE(&engine->lock);
	*request = engine->answered;
	return TAKE(engine->snapshot);
}

void engine_stop(struct engine *engine)
{
	LOCK_SCOPE(&engine->lock);
	engine->stopping = true;
	bell_ring(engine->stop_bell);
	bell_ring(engine->wake_bell);
}

void engine_post(struct engine *engine, struct engine_call call)
{
	LOCK_SCOPE(&engine->lock);
	vector_push(&engine->calls, call);
	bell_ring(engine->wake_bell);
	while (call.done && !*call.done)
		pthread_cond_wait(&engine->call_done, &engine->lock);
}

void engine_call_and_wait(struct engine *engine, void (*run)(struct engine *, void *),
			  void *context)
{
	bool done = false;
	engine_post(engine, (struct engine_call){run, context, &done});
}

static void run_zero(struct engine *engine, UNUSED void *context)
{
	profile_zero(engine->profile);
}

void engine_zero(struct engine *engine)
{
	engine_post(engine, (struct engine_call){.run = run_zero});
}

static void run_resume_dwarf(struct engine *engine, UNUSED void *context)
{
	namer_resume_dwarf(engine->pipeline->namer);
	namer_catch_up(engine->pipeline->namer);
}

void engine_resume_dwarf(struct engine *engine)
{
	if (engine->options->puts_off_dwarf)
		engine_post(engine, (struct engine_call){.run = run_resume_dwarf});
}

static void run_retire_snapshot(UNUSED struct engine *engine, void *snapshot)
{
	snapshot_destroy(snapshot);
}

void engine_retire_snapshot(struct engine *engine, struct snapshot *snapshot)
{
	engine_post(engine, (struct engine_call){.run = run_retire_snapshot, .context = snapshot});
}

struct profile_use {
	void (*use)(struct profile *, void *);
	void *context;
};

static void run_profile_use(struct engine *engine, void *context)
{
	const struct profile_use *request = context;
	request->use(engine->profile, request->context);
}

void engine_with_profile(struct engine *engine, void (*use)(struct profile *, void *),
			 void *context)
{
	engine_call_and_wait(engine, run_profile_use, &(struct profile_use){use, context});
}
