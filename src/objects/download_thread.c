/* Waits for a fetch on another thread, and leaves that thread behind if it will not stop. */
#include "objects/download_thread.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/thread.h"

enum { POLL_INTERVAL_MS = 20, POLLS_BEFORE_GIVING_UP = 25 };

/* The library asks whether to go on only after each second's poll(), which this signal cuts short.
 */
#define WAKE_SIGNAL SIGURG

struct download_thread {
	struct debuginfod_session *session;
	int finished;		     /* a bell */
	atomic_bool was_let_go_once; /* by the thread or its waiter: the second of them cleans up */

	struct fetch_request request; /* with a source path of its own */
	atomic_bool should_stop;
	_Atomic uint64_t done_bytes, total_bytes;
	struct error *err;
	char *path;
};

static void ignore_signal(UNUSED int number)
{
}

static bool record_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
	struct download_thread *downloader = context;
	downloader->done_bytes = done_bytes;
	downloader->total_bytes = total_bytes;
	return !downloader->should_stop;
}

static void *fetch_on_thread(void *argument)
{
	struct download_thread *downloader = argument;
	sigset_t wake;
	sigemptyset(&wake);
	sigaddset(&wake, WAKE_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &wake, NULL);

	downloader->err =
		debuginfod_fetch(&downloader->session, &downloader->request, &downloader->path);
	bell_ring(downloader->finished);
	if (atomic_exchange(&downloader->was_let_go_once, true))
		download_thread_destroy(downloader);
	return NULL;
}

static void prepare(struct download_thread *downloader, const struct fetch_request *request)
{
	free((char *)downloader->request.source_path);
	downloader->request = *request;
	downloader->request.source_path = xstrdup_or_null(request->source_path);
	downloader->request.progress = record_progress;
	downloader->request.context = downloader;
	downloader->was_let_go_once = false;
	downloader->should_stop = false;
	downloader->done_bytes = 0;
	downloader->total_bytes = 0;
	bell_silence(downloader->finished);
}

static bool wait_for_end(struct download_thread *downloader, const struct fetch_request *request,
			 pthread_t thread)
{
	struct pollfd finished = {.fd = downloader->finished, .events = POLLIN};
	for (unsigned polls_since_stop = 0; polls_since_stop < POLLS_BEFORE_GIVING_UP;) {
		if (poll(&finished, 1, POLL_INTERVAL_MS) > 0)
			return true;
		if (!downloader->should_stop &&
		    request->progress(request->context, downloader->done_bytes,
				      downloader->total_bytes))
			continue;
		downloader->should_stop = true;
		struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART};
		sigaction(WAKE_SIGNAL, &action, NULL);
		pthread_kill(thread, WAKE_SIGNAL);
		polls_since_stop++;
	}
	return false;
}

struct error *download_thread_run(struct download_thread **downloader,
				  const struct fetch_request *request, char **path)
{
	if (!*downloader) {
		*downloader = xcalloc(1, sizeof(**downloader));
		(*downloader)->finished = bell_create();
	}
	struct download_thread *running = *downloader;
	prepare(running, request);
	pthread_t thread = thread_start("debuginfod", fetch_on_thread, running);
	if (!wait_for_end(running, request, thread) &&
	    !atomic_exchange(&running->was_let_go_once, true)) {
		pthread_detach(thread);
		/* libdebuginfod 0.196 cannot be stopped until a server answers, and has made a
		 * file. */
		debuginfod_forget_misses(request);
		*downloader = NULL;
		return error_with_kind(error_create(_("the download was cancelled")),
				       ERROR_CANCELLED);
	}
	pthread_join(thread, NULL);
	*path = TAKE(running->path);
	return TAKE(running->err);
}

void download_thread_destroy(struct download_thread *downloader)
{
	if (!downloader)
		return;
	debuginfod_session_close(downloader->session);
	close(downloader->finished);
	free((char *)downloader->request.source_path);
	error_destroy(downloader->err);
	free(downloader->path);
	free(downloader);
}
