/* Hands copies of the profile to other threads, so that writing one never holds up sampling. */
#include <poll.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/engine_internal.h"
#include "profile/copy.h"
#include "profile/selection.h"

struct save_job {
	struct engine *engine;
	struct save_options options;
	char *path, *title;
	struct snapshot *baseline;
	struct profile *copy;
	bool follows_another;
	pthread_t earlier;
};

static struct error *describe_saved(const struct save_job *job)
{
	const struct snapshot_query *query = &job->options.query;
	struct error *warning = profile_format_warning(job->copy, job->options.format);
	uintmax_t samples = query_count_samples(
		query, job->copy, profile_format_traits(job->options.format)->has_one_event);
	AUTO_FREE char *saved =
		xasprintf(PLURAL("saved %ju sample to %s", "saved %ju samples to %s", samples),
			  samples, job->path);
	return warning ? error_wrap(warning, "%s", saved) : error_create("%s", saved);
}

static void *save_job_run(void *argument)
{
	AUTO_FREE struct save_job *job = argument;
	if (job->follows_another)
		pthread_join(job->earlier, NULL);
	notes_add(job->engine->notes,
		  profile_save(job->copy, &job->options) ?: describe_saved(job));
	bell_ring(job->engine->wake_bell);
	profile_copy_destroy(job->copy);
	snapshot_destroy(job->baseline);
	free(job->path);
	free(job->title);
	return NULL;
}

/* What is saved must not depend on how soon it was asked for. Samples are counted meanwhile. */
static void engine_catch_up_on_dwarf(struct engine *engine)
{
	enum { POLL_MS = 10 };
	struct namer *namer = engine->pipeline->namer;
	namer_resume_dwarf(namer);
	for (namer_catch_up(namer); namer_is_behind(namer); namer_catch_up(namer))
		if (engine->status.phase != ENGINE_SAMPLING || !engine_sample(engine, false))
			poll(NULL, 0, POLL_MS);
}

void engine_begin_save(struct engine *engine, void *context)
{
	struct save_job *job = context;
	if (engine->options->puts_off_dwarf)
		engine_catch_up_on_dwarf(engine);
	job->copy = profile_copy(engine->profile);
	job->follows_another = engine->has_saver;
	job->earlier = engine->saver;
	engine->saver = thread_start("tui-top-save", save_job_run, job);
	engine->has_saver = true;
}

void engine_save(struct engine *engine, const struct save_options *options)
{
	struct save_job *job = xmalloc(sizeof(*job));
	*job = (struct save_job){
		.engine = engine,
		.options = *options,
		.path = xstrdup(options->path),
		.title = xstrdup_or_null(options->title),
		.baseline = options->baseline ? snapshot_twin(options->baseline) : NULL,
	};
	job->options.query.tucks_inlined = false;
	job->options.path = job->path;
	job->options.title = job->title;
	job->options.baseline = job->baseline;
	engine_post(engine, (struct engine_call){.run = engine_begin_save, .context = job});
}

/* Only this thread counts samples, so each is in exactly one period. */
static void run_take_period(struct engine *engine, void *period)
{
	if (engine->status.phase == ENGINE_SAMPLING)
		engine_sample(engine, true);
	*(struct profile **)period = profile_copy(engine->profile);
	profile_zero(engine->profile);
	/* Over weeks the date parts from the samples' clock, by suspends and corrections. */
	uint64_t date_ns = clock_date_ns() - (clock_now_ns() - engine->pipeline->start_ns);
	if (llabs((int64_t)(date_ns - engine->profile->start_unix_ns)) > (int64_t)NS_PER_SECOND)
		profile_set_date(engine->profile, date_ns);
	engine_publish(engine);
}

struct profile *engine_take_period(struct engine *engine)
{
	struct profile *period;
	engine_call_and_wait(engine, run_take_period, &period);
	return period;
}

static void run_rename_period(struct engine *engine, void *period)
{
	profile_copy_rename(period, engine->profile);
}

void engine_rename_period(struct engine *engine, struct profile *period)
{
	engine_call_and_wait(engine, run_rename_period, period);
}

char *engine_title(struct engine *engine)
{
	const struct engine_options *options = engine->options;
	if (options->command)
		return xstrdup(path_basename(options->command[0]));
	if (options->more_input_paths.count)
		return xasprintf(_("%s and %zu more"), path_basename(options->input_path),
				 options->more_input_paths.count);
	LOCK_SCOPE(&engine->lock);
	const char *name = engine->published.target_name;
	return xstrdup(options->input_path ? path_basename(name) : name);
}
