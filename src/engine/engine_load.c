/* Feeds the engine from a saved profile, of whichever format its first bytes show. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/engine_internal.h"
#include "formats/load.h"
#include "perf_data/perf_data.h"
#include "profile/event_choice.h"
#include "records/event_names.h"

#define PROGRESS_NS (100 * NS_PER_MS)
enum { RECORDS_PER_CHECK = 1024 };

/* perf record --threads and --kcore write a directory, whose header is in the file `data`. */
static char *file_of_input(const char *path)
{
	AUTO_FREE char *inside = xasprintf("%s/data", path);
	return access(inside, F_OK) == 0 ? TAKE(inside) : xstrdup(path);
}

struct error *engine_open_input(struct engine *engine, const char *path)
{
	bool is_stdin = strcmp(path, "-") == 0;
	engine->status = (struct engine_status){.phase = ENGINE_LOADING,
						.target_name = is_stdin ? "stdin" : path};
	AUTO_FREE char *file_path = is_stdin ? NULL : file_of_input(path);
	/* Opening a FIFO must not wait for its writer where Ctrl-C cannot end the wait. */
	engine->input_fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
				    : open(file_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat file;
	if (engine->input_fd < 0 || fstat(engine->input_fd, &file) != 0 ||
	    (!is_stdin && fcntl(engine->input_fd, F_SETFL, 0) != 0))
		return error_from_errno(errno, _("cannot open %s"), engine->status.target_name);
	if (S_ISDIR(file.st_mode))
		return error_advise(error_from_errno(EISDIR, _("cannot open %s"), path),
				    _("To sum the profiles in it, name them: %s/*"), path);
	engine->status.input_bytes = S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
	return NULL;
}

struct file_head {
	uint8_t bytes[PERF_DATA_MAGIC_BYTES];
	size_t size;
};

static struct error *engine_read_head(struct engine *engine, struct file_head *head)
{
	while (head->size < sizeof(head->bytes)) {
		struct pollfd sources[] = {{engine->input_fd, POLLIN, 0},
					   {engine->stop_bell, POLLIN, 0}};
		poll(sources, ARRAY_COUNT(sources), -1);
		if (sources[1].revents)
			return error_with_kind(error_create(_("interrupted")), ERROR_CANCELLED);
		ssize_t got = read(engine->input_fd, head->bytes + head->size,
				   sizeof(head->bytes) - head->size);
		if (got < 0)
			return error_from_errno(errno, _("cannot read %s"),
						engine->status.target_name);
		if (got == 0)
			break;
		head->size += (size_t)got;
	}
	return NULL;
}

static bool names_span(const struct engine_options *options, enum event_span span)
{
	vector_for_each (name, &options->sampling.events)
		if (event_name_span(*name) == span)
			return true;
	return false;
}

/* Scripts expect the events that were recorded, so text gets the others only by asking. */
static struct error *engine_add_recorded_waits(struct engine *engine, const struct perf_data *data)
{
	const struct engine_options *options = engine->options;
	const char *name = engine->status.target_name;
	struct pipeline *pipeline = engine->pipeline;
	bool has_stacks = false, wants_wall = names_span(options, SPAN_WALL);
	bool is_asked =
		options->sampling.adds_off_cpu || wants_wall || names_span(options, SPAN_OFF_CPU);
	vector_for_each (event, &pipeline->events)
		has_stacks |= event->leaves_cpu;
	if (!has_stacks || !perf_data_has_switches(data))
		return !is_asked
			       ? NULL
			       : error_advise(
					 error_create(_("%s holds no waiting time"), name),
					 _("Record it with: %s"),
					 "perf record -e sched:sched_switch --switch-events --call-graph dwarf");
	if (!is_asked && !options->offers_recorded_waits) {
		notes_add(engine->notes,
			  error_create(_("%s holds waiting time too: show it with -e off-cpu"),
				       name));
		return NULL;
	}
	struct sampled_event off_cpu = {.name = OFF_CPU_EVENT_NAME, .span = SPAN_OFF_CPU};
	struct sampled_event wall = {.name = WALL_EVENT_NAME, .span = SPAN_WALL};
	pipeline_add_event(pipeline, &off_cpu, CALL_GRAPH_NONE);
	if (options->offers_recorded_waits || wants_wall)
		pipeline_add_event(pipeline, &wall, CALL_GRAPH_NONE);
	return NULL;
}

/* Newer perf makes no pass over its file at the end, and so leaves these out of the header. */
static bool scan_sample_times(const struct perf_data_source *source, uint64_t *first_ns,
			      uint64_t *last_ns)
{
	struct stat file;
	if (fstat(source->fd, &file) != 0 || !S_ISREG(file.st_mode))
		return false;
	/* What is wrong with the file is told when it is read for its stacks. */
	CLEANUP(perf_data_close_at_exit) struct perf_data *data = NULL;
	AUTO_ERROR struct error *err = perf_data_open(source, NULL, &data);
	uint64_t first = UINT64_MAX, last = 0;
	for (struct record record; !err && perf_data_next(data, &record);) {
		if (record.type != RECORD_SAMPLE || !record.time_ns)
			continue;
		first = MIN(first, record.time_ns);
		last = MAX(last, record.time_ns);
	}
	if (!last)
		return false;
	*first_ns = first;
	*last_ns = last;
	return true;
}

static struct error *engine_clip_recording(struct engine *engine, const struct perf_data *data,
					   const struct perf_data_source *source)
{
	struct time_range range = engine->options->time_range;
	uint64_t first_ns = 0, last_ns = UINT64_MAX;
	if (!range.kind)
		return NULL;
	if (!perf_data_sample_times(data, &first_ns, &last_ns) &&
	    (range.kind == TIME_RANGE_SHARES || !range.from_ns) &&
	    !scan_sample_times(source, &first_ns, &last_ns))
		return error_advise(
			error_create(_("%s does not say when its samples begin and end"),
				     engine->status.target_name),
			_("Give --time a START in seconds, as perf script prints them."));
	struct error *err = time_range_resolve(&range, first_ns, last_ns);
	if (err)
		return error_wrap(err, _("cannot read %s"), engine->status.target_name);
	engine->pipeline->start_ns = range.from_ns;
	engine->pipeline->stop_ns = range.to_ns;
	engine->pipeline->is_clipped = true;
	return NULL;
}

static struct error *engine_clip_profile(struct engine *engine)
{
	if (!engine->options->time_range.kind)
		return NULL;
	struct error *note = NULL;
	struct error *err =
		profile_keep_time_range(engine->profile, engine->options->time_range, &note);
	if (note)
		notes_add(engine->notes, note);
	return err ? error_wrap(err, _("cannot read %s"), engine->status.target_name) : NULL;
}

static struct error *engine_load_perf_data(struct engine *engine, const struct file_head *head)
{
	const char *name = engine->status.target_name;
	AUTO_FREE char *path = file_of_input(name);
	struct perf_data_source source = {engine->input_fd,  name, head->bytes, head->size,
					  engine->stop_bell, path};
	CLEANUP(perf_data_close_at_exit) struct perf_data *data = NULL;
	TRY(perf_data_open(&source, engine->notes, &data));
	engine->status.cpu_count = perf_data_cpu_count(data);
	engine->status.input_bytes = perf_data_bytes(data);
	profile_set_host(engine->profile, perf_data_host(data) ?: "");
	engine_create_pipeline(engine, perf_data_arch(data));
	struct pipeline *pipeline = engine->pipeline;
	for (uint32_t event = 0; event < perf_data_event_count(data); event++)
		pipeline_add_event(pipeline, perf_data_event(data, event),
				   perf_data_call_graph(data, event));
	TRY(engine_add_recorded_waits(engine, data));
	TRY(engine_clip_recording(engine, data, &source));

	struct record record;
	uint64_t progress_ns = clock_now_ns() + PROGRESS_NS;
	for (unsigned taken = 1; perf_data_next(data, &record); taken++) {
		pipeline_take(pipeline, &record);
		if (taken % RECORDS_PER_CHECK != 0)
			continue;
		pipeline_advance(pipeline, 0);
		if (clock_now_ns() < progress_ns)
			continue;
		if (engine_is_stopping(engine))
			break;
		engine->status.loaded_bytes = perf_data_bytes_done(data);
		engine_serve(engine);
		engine_publish(engine);
		progress_ns = clock_now_ns() + PROGRESS_NS;
	}
	pipeline_advance(pipeline, 0);
	pipeline_finish(pipeline);
	return NULL;
}

struct load_watch {
	struct engine *engine;
	uint64_t next_ns;
};

static bool engine_on_load_progress(void *context, uint64_t bytes_read)
{
	struct load_watch *watch = context;
	if (clock_now_ns() >= watch->next_ns) {
		watch->engine->status.loaded_bytes = bytes_read;
		engine_publish(watch->engine);
		watch->next_ns = clock_now_ns() + PROGRESS_NS;
	}
	return !engine_is_stopping(watch->engine);
}

struct error *engine_load_file(struct engine *engine)
{
	struct file_head head = {0};
	TRY(engine_read_head(engine, &head));
	if (perf_data_has_magic(head.bytes, head.size))
		return engine_load_perf_data(engine, &head);

	struct load_watch watch = {engine, clock_now_ns() + PROGRESS_NS};
	AUTO_VECTOR unnamed_frame_list unnamed = {0};
	struct load_source source = {
		.fd = engine->input_fd,
		.name = engine->status.target_name,
		.head = head.bytes,
		.head_size = head.size,
		.max_stack = engine->options->max_saved_stack,
		.no_demangle = engine->options->no_demangle,
		.folded_root = engine->options->folded_root,
		.unnamed = &unnamed,
		.progress = engine_on_load_progress,
		.context = &watch,
		.notes = engine->notes,
	};
	TRY(profile_load(engine->profile, &source));
	engine_name_addresses(engine, &unnamed);
	return engine_clip_profile(engine);
}

static struct error *engine_choose_events(struct engine *engine)
{
	const struct engine_options *options = engine->options;
	AUTO_ERROR struct error *err = profile_choose_events(
		engine->profile, &options->sampling.events, options->drops_other_events);
	if (err && !options->needs_named_events)
		return profile_choose_events(engine->profile, &(string_list){0}, false);
	return err ? error_wrap(TAKE(err), _("cannot show %s"), engine->status.target_name) : NULL;
}

struct error *engine_load(struct engine *engine)
{
	TRY(engine->options->sums_inputs ? engine_load_sum(engine) : engine_load_file(engine));
	TRY(engine_choose_events(engine));
	engine->status.has_samples = profile_summarize(engine->profile).samples > 0;
	if (engine->options->finds_saved_files && !engine->pipeline)
		engine_find_saved_objects(engine);
	return NULL;
}
