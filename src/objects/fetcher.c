/* Waits for a fetch on another thread, and leaves that thread behind if it will not stop. */
#include "objects/fetcher.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/thread.h"

enum { POLL_INTERVAL_MS = 20, POLLS_BEFORE_GIVING_UP = 25 };

/* The library asks whether to go on only after each second's poll(), which this signal cuts short.
 */
#define WAKE_SIGNAL SIGURG

struct fetcher {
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
	struct fetcher *fetcher = context;
	fetcher->done_bytes = done_bytes;
	fetcher->total_bytes = total_bytes;
	return !fetcher->should_stop;
}

static void *fetch_on_thread(void *argument)
{
	struct fetcher *fetcher = argument;
	sigset_t wake;
	sigemptyset(&wake);
	sigaddset(&wake, WAKE_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &wake, NULL);

	fetcher->err = debuginfod_fetch(&fetcher->session, &fetcher->request, &fetcher->path);
	bell_ring(fetcher->finished);
	if (atomic_exchange(&fetcher->was_let_go_once, true))
		fetcher_destroy(fetcher);
	return NULL;
}

static void prepare(struct fetcher *fetcher, const struct fetch_request *request)
{
	free((char *)fetcher->request.source_path);
	fetcher->request = *request;
	fetcher->request.source_path = xstrdup_or_null(request->source_path);
	fetcher->request.progress = record_progress;
	fetcher->request.context = fetcher;
	fetcher->was_let_go_once = false;
	fetcher->should_stop = false;
	fetcher->done_bytes = 0;
	fetcher->total_bytes = 0;
	bell_silence(fetcher->finished);
}

static bool wait_for_end(struct fetcher *fetcher, const struct fetch_request *request,
			 pthread_t thread)
{
	struct pollfd finished = {.fd = fetcher->finished, .events = POLLIN};
	for (unsigned polls_since_stop = 0; polls_since_stop < POLLS_BEFORE_GIVING_UP;) {
		if (poll(&finished, 1, POLL_INTERVAL_MS) > 0)
			return true;
		if (!fetcher->should_stop &&
		    request->progress(request->context, fetcher->done_bytes, fetcher->total_bytes))
			continue;
		fetcher->should_stop = true;
		struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART};
		sigaction(WAKE_SIGNAL, &action, NULL);
		pthread_kill(thread, WAKE_SIGNAL);
		polls_since_stop++;
	}
	return false;
}

struct error *fetcher_run(struct fetcher **fetcher, const struct fetch_request *request,
			  char **path)
{
	if (!*fetcher) {
		*fetcher = xcalloc(1, sizeof(**fetcher));
		(*fetcher)->finished = bell_create();
	}
	struct fetcher *running = *fetcher;
	prepare(running, request);
	pthread_t thread = thread_start("debuginfod", fetch_on_thread, running);
	if (!wait_for_end(running, request, thread) &&
	    !atomic_exchange(&running->was_let_go_once, true)) {
		pthread_detach(thread);
		*fetcher = NULL;
		return error_with_kind(error_create(_("the download was cancelled")),
				       ERROR_CANCELLED);
	}
	pthread_join(thread, NULL);
	*path = TAKE(running->path);
	return TAKE(running->err);
}

void fetcher_destroy(struct fetcher *fetcher)
{
	if (!fetcher)
		return;
	debuginfod_session_close(fetcher->session);
	close(fetcher->finished);
	free((char *)fetcher->request.source_path);
	error_destroy(fetcher->err);
	free(fetcher->path);
	free(fetcher);
}
