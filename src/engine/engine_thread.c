/* The engine's own thread: it alone touches the profile. */
#include <poll.h>

#include "base/clock.h"
#include "base/memory_pressure.h"
#include "engine/engine_internal.h"
#include "profile/profile_internal.h"

/*
 * How long records may wait in the rings. A short-lived program's files must be opened soon, and
 * an idle target must cost next to nothing.
 */
#define BUSY_TICK_NS (100 * NS_PER_MS)
#define IDLE_TICK_NS (300 * NS_PER_MS)

void engine_create_pipeline(struct engine *engine, const struct arch *arch)
{
	const struct engine_options *options = engine->options;
	struct pipeline_setup setup = {
		.is_live = !options->input_path,
		.unwinder = options->unwinder,
		.call_graph = options->sampling.call_graph,
		.max_frames = options->sampling.max_stack,
		.no_times = options->no_times,
		.no_cpus = options->no_cpus,
		.no_demangle = options->no_demangle,
		.no_dwarf = options->no_dwarf,
		.profile = engine->profile,
		.store = engine->store,
		.notes = engine->notes,
		.arch = arch,
		.bell = engine->wake_bell,
	};
	engine->pipeline = pipeline_create(&setup);
}

bool engine_is_stopping(struct engine *engine)
{
	LOCK_SCOPE(&engine->lock);
	return engine->stopping || memory_pressure() == MEMORY_EXHAUSTED;
}

static bool status_is_news(const struct engine_status *old, const struct engine_status *new)
{
	return old->phase != new->phase || old->command_exited != new->command_exited ||
	       old->loaded_bytes != new->loaded_bytes || old->has_samples != new->has_samples ||
	       old->is_settled != new->is_settled || new->download.waiting ||
	       old->download.waiting || old->is_behind_on_dwarf != new->is_behind_on_dwarf ||
	       /* While sampling, better names can wait for the next refresh. */
	       (old->names_version != new->names_version &&new->phase == ENGINE_ENDED);
}

void engine_publish(struct engine *engine)
{
	if (engine->pipeline) {
		engine->status.has_samples = engine->pipeline->sample_count > 0;
		engine->status.names_version = namer_version(engine->pipeline->namer);
		if (!engine->status.reading_dwarf)
			engine->status.dwarf_since_ns = clock_now_ns();
		engine->status.reading_dwarf = namer_is_busy(engine->pipeline->namer);
		engine->status.is_behind_on_dwarf = namer_is_behind(engine->pipeline->namer);
	}
	size_t notes_before = engine->notes_announced;
	while (notes_get(engine->notes, engine->notes_announced))
		engine->notes_announced++;

	LOCK_SCOPE(&engine->lock);
	if (engine->notes_announced != notes_before ||
	    status_is_news(&engine->published, &engine->status))
		bell_ring(engine->news_bell);
	engine->published = engine->status;
}

static bool engine_run_next_call(struct engine *engine)
{
	pthread_mutex_lock(&engine->lock);
	struct engine_call call = {0};
	if (engine->calls.count) {
		call = engine->calls.items[0];
		vector_remove(&engine->calls, 0);
	}
	pthread_mutex_unlock(&engine->lock);
	if (!call.run)
		return false;

	call.run(engine, call.context);
	LOCK_SCOPE(&engine->lock);
	if (call.done)
		*call.done = true;
	pthread_cond_broadcast(&engine->call_done);
	return true;
}

static bool engine_wants_snapshot(struct engine *engine)
{
	LOCK_SCOPE(&engine->lock);
	return engine->requested != engine->answered && !engine->quitting;
}

void engine_serve(struct engine *engine)
{
	/* The request is read first, so that every call made before it shows in its answer. */
	pthread_mutex_lock(&engine->lock);
	struct snapshot_query query = engine->query;
	uint64_t request = engine->requested;
	bool wanted = request != engine->answered && !engine->quitting;
	pthread_mutex_unlock(&engine->lock);
	while (engine_run_next_call(engine))
		continue;
	if (!wanted)
		return;

	pthread_mutex_lock(&engine->lock);
	engine->is_making_snapshot = true;
	pthread_mutex_unlock(&engine->lock);
	if (query.interactive && engine->status.phase == ENGINE_ENDED)
		profile_order_stacks(engine->profile);
	uint64_t began_ns = clock_now_ns();
	struct snapshot *fresh = snapshot_create(engine->profile, &query);
	engine->status.snapshot_cost_ns = clock_now_ns() - began_ns;
	pthread_mutex_lock(&engine->lock);
	bool is_abandoned = engine->is_abandoned;
	engine->is_making_snapshot = false;
	struct snapshot *unclaimed = engine->snapshot;
	engine->snapshot = fresh;
	engine->answered = request;
	engine->published.snapshot_cost_ns = engine->status.snapshot_cost_ns;
	bell_ring(engine->news_bell);
	pthread_mutex_unlock(&engine->lock);
	if (is_abandoned)
		pthread_exit(NULL);
	snapshot_destroy(unclaimed);
}

static void engine_refresh_names(struct engine *engine)
{
	struct engine_status *status = &engine->status;
	/* A download that ends during the refresh may have been missed by it: look on both sides.
	 */
	bool was_downloading = object_store_download_progress(engine->store).waiting > 0;
	if (engine->pipeline)
		pipeline_refresh_names(engine->pipeline);
	uint64_t version = engine->pipeline ? namer_version(engine->pipeline->namer) : 0;
	status->download = object_store_download_progress(engine->store);
	if (status->phase != ENGINE_ENDED || was_downloading || status->download.waiting) {
		status->is_settled = false;
		return;
	}
	if (engine->pipeline)
		pipeline_refresh_names(engine->pipeline);
	status->is_settled =
		!engine->pipeline || (!namer_is_busy(engine->pipeline->namer) &&
				      version == namer_version(engine->pipeline->namer));
	if (status->is_settled && engine->pipeline && !status->is_live &&
	    !engine->has_noted_missing_files) {
		engine_note_missing_files(engine);
		engine->has_noted_missing_files = true;
	}
}

static void engine_wait(struct engine *engine, uint64_t until_ns)
{
	bool sampling = engine->status.phase == ENGINE_SAMPLING;
	bool command_runs = engine->command && !engine->status.command_exited;
	struct pollfd sources[] = {
		{engine->wake_bell, POLLIN, 0},
		{sampling ? sampler_fd(engine->sampler) : -1, POLLIN, 0},
		{command_runs ? command_fd(engine->command) : -1, POLLIN, 0},
		{sampling ? kernel_map_fd(engine->pipeline->kernel_map) : -1, POLLIN, 0},
	};
	if (sampling && engine->deadline_ns)
		until_ns = MIN(until_ns, engine->deadline_ns);
	poll(sources, ARRAY_COUNT(sources), clock_ms_until(until_ns));
	if (sources[0].revents)
		bell_silence(engine->wake_bell);
	if (sources[2].revents)
		engine->status.command_exited =
			command_poll(engine->command, &engine->status.command_exit_status);
	if (sources[3].revents)
		kernel_map_refresh(engine->pipeline->kernel_map);
}

static void engine_load_input(struct engine *engine)
{
	struct error *err = engine_load(engine);
	bool stopped = engine_is_stopping(engine);
	if (err && err->kind == ERROR_CANCELLED)
		error_destroy(TAKE(err));
	engine->status.phase = err ? ENGINE_FAILED : ENGINE_ENDED;
	engine->status.ending = stopped ? ENDED_STOPPED : ENDED_FILE_READ;
	LOCK_SCOPE(&engine->lock);
	engine->failure = err;
}

static bool engine_is_quitting(struct engine *engine)
{
	LOCK_SCOPE(&engine->lock);
	return engine->quitting;
}

void *engine_run(void *argument)
{
	struct engine *engine = argument;
	if (engine->options->input_path)
		engine_load_input(engine);

	uint64_t tick_ns = 0, samples_at_tick = 0;
	while (!engine_is_quitting(engine)) {
		bool is_tick = clock_now_ns() >= tick_ns, is_behind = false;
		if (engine->status.phase == ENGINE_SAMPLING) {
			if (is_tick)
				kernel_map_refresh(engine->pipeline->kernel_map);
			is_behind = engine_sample(engine, is_tick || engine_wants_snapshot(engine));
		}
		if (is_tick || engine->status.phase != ENGINE_SAMPLING)
			engine_refresh_names(engine);
		else
			namer_catch_up(engine->pipeline->namer);
		if (is_tick) {
			uint64_t samples = engine->pipeline ? engine->pipeline->sample_count : 0;
			bool is_busy = samples != samples_at_tick ||
				       engine->status.download.waiting || tick_ns == 0;
			tick_ns = clock_now_ns() + (is_busy ? BUSY_TICK_NS : IDLE_TICK_NS);
			samples_at_tick = samples;
		}
		engine_serve(engine);
		engine_publish(engine);
		bool only_unconfirmed =
			engine->status.phase == ENGINE_ENDED && !engine->status.is_settled &&
			!engine->status.reading_dwarf && !engine->status.download.waiting;
		engine_wait(engine, is_behind || only_unconfirmed ? 0 : tick_ns);
	}
	/* A profile that the user asked to save just before quitting is still saved. */
	engine_serve(engine);
	return NULL;
}
