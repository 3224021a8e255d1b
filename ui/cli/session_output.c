/* Saves and pushes a session's profile, and guards the files that it reads. */
#include "cli/session_output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/console.h"
#include "perf_data/perf_data.h"

/* After the last profile that the server took; a supervisor's SIGKILL may be ten seconds away. */
#define PUSH_PATIENCE_NS (4 * NS_PER_SECOND)
#define PUSH_POLL_NS (20 * NS_PER_MS)

static bool input_is(const char *input, const struct stat *file)
{
	struct stat status;
	return input &&
	       (string_equal(input, "-") ? fstat(STDIN_FILENO, &status) : stat(input, &status)) ==
		       0 &&
	       status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

static bool is_an_input(const struct options *options, const char *path)
{
	struct stat file;
	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return false;
	bool is_read = input_is(options->engine.input_path, &file) ||
		       input_is(options->baseline_path, &file);
	vector_for_each (input, &options->engine.more_input_paths)
		is_read |= input_is(*input, &file);
	return is_read;
}

static bool is_perf_data(const char *path)
{
	char head[PERF_DATA_MAGIC_BYTES];
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && read(fd, head, sizeof(head)) == sizeof(head) &&
	       perf_data_has_magic(head, sizeof(head));
}

static struct error *session_prepare_file(struct session *session)
{
	const struct options *options = session->options;
	const char *path = options->output_path;
	session->output_format = profile_format_of_path(path);
	if (options->output_format)
		TRY(profile_format_parse(options->output_format, &session->output_format));
	if (is_an_input(options, path) && is_perf_data(path))
		return error_advise(
			error_usage(
				_("cannot write over %s: it is the recording that is being read, and no other format holds its raw samples"),
				path),
			_("Name another file."));
	/* The periods' own names are checked as they are made. */
	if (!options->period_ns)
		TRY(profile_check_output(path, session->output_format));
	AUTO_ERROR struct error *note =
		options->output_format ? NULL : profile_suffix_warning(path);
	if (note)
		console_print_error(note);
	return NULL;
}

struct error *session_prepare_output(struct session *session)
{
	const struct options *options = session->options;
	if (options->output_path)
		TRY(session_prepare_file(session));
	if (options->push.url)
		TRY(pusher_create(&options->push, &session->pusher));
	if (!options->engine.input_path && (options->output_path || options->push.url))
		console_end_on_every_signal();
	return NULL;
}

static struct snapshot_query session_saved_query(const struct session *session)
{
	struct snapshot_query query = session->display.query;
	query.frames = session->options->display.query.frames;
	query.tucks_inlined = false;
	/* The live screen's window is for looking; what was sampled is kept whole. */
	if (session->status.is_live)
		query.window_ns = 0;
	return query;
}

struct error *session_write(struct session *session, struct profile *profile, const char *path,
			    char **saved_as)
{
	const struct options *options = session->options;
	AUTO_FREE char *title = engine_title(session->engine);
	AUTO_FREE char *older = xasprintf("%s.old", path);
	CLEANUP(snapshot_destroy_at_exit)
	struct snapshot *baseline = session->baseline ? snapshot_twin(session->baseline) : NULL;
	struct save_options how = {
		.path = path,
		.older_suffix = is_an_input(options, older) ? ".old.old" : NULL,
		.format = session->output_format,
		.query = session_saved_query(session),
		.title = title,
		.baseline = baseline,
		.compare = options->display.compare,
		.sources = options->display.no_source ? NULL : &options->engine.search,
	};
	*saved_as = NULL;
	TRY(session->status.is_live ? profile_save_somewhere(profile, &how, saved_as)
				    : profile_save(profile, &how));
	struct error *warning = profile_format_warning(profile, session->output_format);
	if (warning)
		notes_add(session->notes, warning);
	return NULL;
}

struct save_order {
	struct session *session;
	struct error *err;
};

static void save_profile(struct profile *profile, void *context)
{
	struct save_order *order = context;
	struct session *session = order->session;
	AUTO_FREE char *saved_as = NULL;
	if (session->options->output_path)
		order->err =
			session_write(session, profile, session->options->output_path, &saved_as);
	struct snapshot_query query = session_saved_query(session);
	if (session->pusher)
		pusher_submit(session->pusher, profile, &query);
}

struct error *session_save(struct session *session)
{
	struct save_order order = {.session = session};
	engine_with_profile(session->engine, save_profile, &order);
	AUTO_ERROR struct error *err = session_finish_pushing(session);
	if (order.err && err)
		console_print_error(err);
	return order.err ?: TAKE(err);
}

void session_print_push_news(struct session *session)
{
	for (struct error *news; session->pusher && (news = pusher_take_news(session->pusher));) {
		console_print_error(news);
		error_destroy(news);
	}
}

static void session_wait_for_server(struct session *session)
{
	pusher_hurry(session->pusher);
	uint64_t give_up_ns = clock_now_ns() + PUSH_PATIENCE_NS;
	struct push_counts counts = pusher_counts(session->pusher);
	while (counts.waiting && clock_now_ns() < give_up_ns) {
		uint64_t sent = counts.sent;
		session_wait(session, clock_now_ns() + PUSH_POLL_NS);
		counts = pusher_counts(session->pusher);
		if (counts.sent > sent && !session->interrupted)
			give_up_ns = clock_now_ns() + PUSH_PATIENCE_NS;
	}
}

struct error *session_finish_pushing(struct session *session)
{
	if (!session->pusher)
		return NULL;
	session_wait_for_server(session);
	pusher_stop(session->pusher);
	session_print_push_news(session);
	struct push_counts counts = pusher_counts(session->pusher);
	AUTO_ERROR struct error *result = error_create(
		_("profiles pushed: %ju; dropped: %ju, with %ju samples"), (uintmax_t)counts.sent,
		(uintmax_t)counts.dropped, (uintmax_t)counts.dropped_samples);
	/* Where files hold them too, nothing is lost. */
	if (counts.dropped && !session->options->output_path)
		return TAKE(result);
	console_print_error(result);
	return NULL;
}
