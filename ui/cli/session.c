/* What top, record and report share. */
#include "cli/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/clock.h"
#include "base/thread.h"
#include "cli/console.h"
#include "cli/session_facts.h"
#include "cli/session_output.h"
#include "report_text/stdio_report.h"
#include "views/routes.h"

/* A load that ends sooner shows no progress. */
#define QUIET_NS NS_PER_SECOND
/* After SIGTERM a supervisor soon sends SIGKILL, and the profile must be saved before that. */
#define TERMINATED_WAIT_NS (4 * NS_PER_SECOND)

static void session_show_progress(const struct session *session)
{
	const struct engine_status *status = &session->status;
	if (status->phase == ENGINE_LOADING && clock_now_ns() - session->started_ns >= QUIET_NS) {
		if (status->input_bytes)
			console_show_progress(
				_("reading %s: %ju%%"), status->target_name,
				(uintmax_t)(status->loaded_bytes * 100 / status->input_bytes));
		else if (status->loaded_bytes)
			console_show_progress(_("reading %s: %ju MiB"), status->target_name,
					      (uintmax_t)(status->loaded_bytes >> 20));
	} else if (status->phase == ENGINE_ENDED && status->download.waiting) {
		console_show_download(&status->download);
	}
}

static bool session_waits_only_for_dwarf(const struct session *session)
{
	const struct engine_status *status = &session->status;
	return status->phase == ENGINE_ENDED && status->reading_dwarf && !status->download.waiting;
}

void session_wait(struct session *session, uint64_t deadline_ns)
{
	struct pollfd sources[] = {{engine_fd(session->engine), POLLIN, 0},
				   {console_interrupt_bell(), POLLIN, 0}};
	poll(sources, ARRAY_COUNT(sources), clock_ms_until(deadline_ns));
	if (bell_silence(console_interrupt_bell())) {
		/* The Ctrl-C that ends sampling still leaves time to fetch names; the next does
		 * not. */
		session->skips_downloads |= session->interrupted ||
					    session->status.phase == ENGINE_ENDED ||
					    console_was_terminated();
		session->skips_dwarf |=
			session_waits_only_for_dwarf(session) && !console_was_terminated();
		session->interrupted = true;
		engine_stop(session->engine);
	}
	session->status = engine_status(session->engine);
	if (session->skips_downloads && session->status.download.waiting)
		object_store_cancel_downloads(engine_object_store(session->engine));
	console_print_notes(session->notes, &session->notes_printed);
	if (!session->skips_downloads)
		session_show_progress(session);
}

static void session_wait_for_names(struct session *session)
{
	uint64_t started_ns = clock_now_ns(), give_up_ns = UINT64_MAX;
	while (!session->status.is_settled) {
		uint64_t now_ns = clock_now_ns();
		if (console_was_terminated())
			give_up_ns = MIN(give_up_ns, now_ns + TERMINATED_WAIT_NS);
		if (session_waits_only_for_dwarf(session)) {
			if (session->skips_dwarf || now_ns >= give_up_ns) {
				notes_add(
					session->notes,
					error_create(_(
						"stopped reading debug data: some inlined frames and lines are missing")));
				return;
			}
			if (now_ns - started_ns >= QUIET_NS && isatty(STDERR_FILENO))
				console_show_progress(
					_("reading inlined frames and lines (Ctrl-C skips them)"));
		}
		session_wait(session, now_ns + QUIET_NS);
	}
}

struct error *session_finish(struct session *session)
{
	/* The screen may have taken the engine's last news, and no more would come. */
	session_wait(session, 0);
	while (session->status.phase == ENGINE_LOADING || session->status.phase == ENGINE_SAMPLING)
		session_wait(session, UINT64_MAX);
	if (session->status.phase == ENGINE_ENDED)
		session_wait_for_names(session);
	console_clear_progress();
	if (session->status.phase == ENGINE_FAILED)
		return engine_take_failure(session->engine);
	if (!session->status.is_live && session->status.ending == ENDED_STOPPED)
		return error_with_kind(error_create(_("interrupted before %s was read whole"),
						    session->status.target_name),
				       console_was_terminated() ? ERROR_FAILED : ERROR_CANCELLED);
	if (session->options && session->options->verbose)
		session_tell_sources(session);
	return NULL;
}

struct snapshot_order {
	const struct snapshot_query *query;
	struct snapshot *snapshot;
};

static void take_snapshot(struct profile *profile, void *context)
{
	struct snapshot_order *order = context;
	order->snapshot = snapshot_create(profile, order->query);
}

struct snapshot *session_snapshot(struct session *session, const struct snapshot_query *query)
{
	struct snapshot_order order = {.query = query};
	engine_with_profile(session->engine, take_snapshot, &order);
	return order.snapshot;
}

/* A mistyped folder would otherwise pass for one that lacks the files. */
static void session_check_folder(struct session *session, const char *flag, const char *path)
{
	AUTO_CLOSE int folder = path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	if (path && folder < 0)
		notes_add(session->notes,
			  error_from_errno(errno, _("cannot search %s %s"), flag, path));
}

static void session_check_folders(struct session *session)
{
	const struct search_options *search = &session->engine_options.search;
	session_check_folder(session, "--symfs", search->symfs);
	vector_for_each (path, &search->debug_dirs)
		session_check_folder(session, "--debug-dir", *path);
}

static struct error *session_start_engine(struct session *session)
{
	session->notes = notes_create();
	if (session->options)
		session_check_folders(session);
	session->started_ns = clock_now_ns();
	console_interrupt_bell();
	TRY(engine_create(&session->engine_options, session->notes, &session->engine));
	session->status = engine_status(session->engine);
	return NULL;
}

/* The baseline is over, threads and all, before the real run forks its command. */
static struct error *session_load_baseline(struct session *session, enum session_use use)
{
	CLEANUP(session_end) struct session loading = {.engine_options = session->engine_options};
	loading.engine_options.input_path = session->options->baseline_path;
	/* Seconds are of one recording's clock, but a share is of any. */
	if (loading.engine_options.time_range.kind == TIME_RANGE_SECONDS &&
	    session->options->subcommand != SUBCOMMAND_DIFF)
		loading.engine_options.time_range.kind = TIME_RANGE_UNSET;
	loading.engine_options.finds_saved_files = loading.engine_options.sums_inputs = false;
	TRY(session_start_engine(&loading));
	TRY(session_finish(&loading));
	struct snapshot_query query = session->display.query;
	query.window_ns = 0;
	query.sets_idle_aside = use == SESSION_SHOWS_SCREEN;
	session->display.baseline = session->baseline = session_snapshot(&loading, &query);
	session->display.baseline_path = session->options->baseline_path;
	snapshot_release_handles(session->baseline);
	/* The screen can switch to another kind of time. */
	const struct snapshot_totals *totals = snapshot_totals(session->baseline);
	for (query.event = 0; use == SESSION_SHOWS_SCREEN && query.event < totals->event_count;
	     query.event++) {
		enum event_span span = totals->events[query.event].span;
		struct snapshot **other = &session->other_baselines[span];
		if (span == totals->events[totals->event].span || *other)
			continue;
		session->display.other_baselines[span] = *other =
			session_snapshot(&loading, &query);
		snapshot_release_handles(*other);
	}
	return NULL;
}

static bool session_sorts_by(const struct session *session, enum sort_key key)
{
	enum sort_key keys[SORT_KEY_COUNT];
	size_t count;
	AUTO_ERROR struct error *err = sort_keys_parse(session->display.sort_keys, keys, &count);
	return !err && sort_keys_bits(keys, count) & SORT_BIT(key);
}

/* Each file has its own threads, so keeping them apart would take memory for every stack of every
 * file. */
static void session_choose_sum_detail(struct session *session, bool can_show_threads)
{
	enum { MOST_FILES_KEPT_APART = 16 };
	struct engine_options *engine = &session->engine_options;
	const struct snapshot_query *query = &session->display.query;
	bool keeps_all = can_show_threads && engine->more_input_paths.count < MOST_FILES_KEPT_APART;
	engine->sums_inputs =
		engine->more_input_paths.count > 0 || session_sorts_by(session, SORT_FILE);
	engine->sum_detail = (struct merge_detail){
		.ids = keeps_all || query->pids.count || query->tids.count ||
		       session_sorts_by(session, SORT_PID) || session_sorts_by(session, SORT_TID),
		.cpus = keeps_all || query->cpus.count || session_sorts_by(session, SORT_CPU),
		.cgroups = keeps_all || session_sorts_by(session, SORT_CGROUP),
		.hosts = keeps_all || session_sorts_by(session, SORT_HOST),
		.files = keeps_all || session_sorts_by(session, SORT_FILE),
		.times = keeps_all,
	};
	/* A process's number means nothing on another host. */
	engine->sum_detail.hosts |= engine->sum_detail.ids;
}

/* The screen and pprof can use everything. Text and folded stacks need less, and so cost less. */
static void session_choose_detail(struct session *session, enum session_use use)
{
	const struct options *options = session->options;
	struct engine_options *engine = &session->engine_options;
	bool shows_screen = use == SESSION_SHOWS_SCREEN;
	const struct format_traits *format =
		options->output_path ? profile_format_traits(session->output_format) : NULL;
	bool wants_all = shows_screen || (format && format->has_times);
	engine->no_dwarf =
		options->no_inline && !shows_screen && !session_sorts_by(session, SORT_SRCLINE) &&
		!session_sorts_by(session, SORT_SRCFILE) && !(format && format->has_source);
	engine->no_times = !wants_all && !session->display.query.window_ns;
	engine->no_cpus =
		!wants_all && !session_sorts_by(session, SORT_CPU) && !options->only_cpus.count;
	engine->finds_saved_files =
		shows_screen || use == SESSION_ANNOTATES || (format && format->has_source);
	engine->offers_recorded_waits = shows_screen;
	/* A live event may fall back to another, so a baseline need not have its name. */
	engine->needs_named_events = engine->input_path != NULL;
	engine->drops_other_events = !shows_screen;
	/* Both of these may name an inlined function, or its lines. */
	session->display.query.tucks_inlined = shows_screen && !session->display.query.symbols &&
					       !session_sorts_by(session, SORT_SRCLINE) &&
					       !session_sorts_by(session, SORT_SRCFILE) &&
					       !options->annotated;
	session_choose_sum_detail(session, shows_screen || (format && format->has_threads));
	engine->runs_without_end = shows_screen && !options->output_path;
	engine->puts_off_dwarf = engine->runs_without_end && !engine->input_path &&
				 !options->baseline_path && session->display.query.tucks_inlined;
}

struct error *session_start(struct session *session, const struct options *options,
			    enum session_use use)
{
	*session = (struct session){
		.options = options, .engine_options = options->engine, .display = options->display};
	if (use == SESSION_SHOWS_SCREEN && !options->frames_given)
		session->display.query.frames = FRAMES_RUNTIME;
	struct engine_options *engine = &session->engine_options;
	if (use == SESSION_SHOWS_SCREEN)
		engine->command_streams = COMMAND_CAPTURED;
	else if (string_equal(options->output_path, "-"))
		engine->command_streams = COMMAND_STDOUT_TO_STDERR;

	TRY(session_prepare_output(session));
	session_choose_detail(session, use);
	if (options->baseline_path)
		TRY(session_load_baseline(session, use));
	return session_start_engine(session);
}

void session_end(struct session *session)
{
	engine_destroy(TAKE(session->engine));
	if (session->notes)
		console_print_notes(session->notes, &session->notes_printed);
	notes_destroy(TAKE(session->notes));
	snapshot_destroy_at_exit(&session->baseline);
	for (size_t span = 0; span < ARRAY_COUNT(session->other_baselines); span++)
		snapshot_destroy_at_exit(&session->other_baselines[span]);
	pusher_destroy_at_exit(&session->pusher);
}

/* A table for each event. The baseline holds only the first. */
struct error *session_print(struct session *session)
{
	struct display_options display = session->display;
	const struct engine_options *run = &session->engine_options;
	if (display.compare == COMPARE_BY_TIME && !run->input_path && !run->command)
		display.compare = COMPARE_BY_RATE;
	for (size_t event_count = 1; display.query.event < event_count; display.query.event++) {
		CLEANUP(snapshot_destroy_at_exit)
		struct snapshot *snapshot = session_snapshot(session, &display.query);
		event_count = snapshot_totals(snapshot)->event_count;
		if (event_count && snapshot_totals(snapshot)->events[display.query.event].is_before)
			continue;
		display.baseline = display.baseline ?: snapshot_before(snapshot);
		if (display.query.event)
			putchar('\n');
		TRY(stdio_report_print(stdout, snapshot, &display, &session->options->text));
		display.baseline = NULL;
		if (display.query.cpus.count && !snapshot_totals(snapshot)->whole.count)
			notes_add(
				session->notes,
				error_advise(
					error_create(_("no sample is known to be on those CPUs")),
					_("--sort cpu lists them. perf record keeps CPUs only with -a or --sample-cpu.")));
	}
	return NULL;
}

struct error *session_show_screen(struct session *session)
{
	struct error *err =
		app_run(&view_routes, session->engine, &session->display, console_interrupt_bell());
	bell_silence(console_interrupt_bell());
	session->interrupted = session->skips_downloads = true;
	engine_stop(session->engine);
	return err;
}
