/* Runs jobs on a background thread. */
#include "base/worker.h"

#include <fcntl.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/thread.h"

struct job_queue {
	struct job *first, *last;
};

struct worker {
	const char *name;
	int bell; /* its own copy, as it may outlive the owner's */
	bool started;
	size_t uncollected;
	pthread_t thread;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct job_queue waiting, done;
	bool stopping;
};

static void job_queue_push(struct job_queue *queue, struct job *job)
{
	job->next = NULL;
	if (queue->first)
		queue->last->next = job;
	else
		queue->first = job;
	queue->last = job;
}

static struct job *job_queue_pop(struct job_queue *queue)
{
	struct job *job = queue->first;
	if (job)
		queue->first = job->next;
	return job;
}

static struct job *worker_wait_for_job(struct worker *worker)
{
	LOCK_SCOPE(&worker->lock);
	while (!worker->stopping && !worker->waiting.first)
		pthread_cond_wait(&worker->changed, &worker->lock);
	return worker->stopping ? NULL : job_queue_pop(&worker->waiting);
}

static void *worker_run(void *argument)
{
	struct worker *worker = argument;
	for (struct job *job; (job = worker_wait_for_job(worker));) {
		job->run(job);
		LOCK_SCOPE(&worker->lock);
		job_queue_push(&worker->done, job);
		bell_ring(worker->bell);
	}
	return NULL;
}

struct worker *worker_create(const char *name, int bell)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	worker->name = name;
	worker->bell = fcntl(bell, F_DUPFD_CLOEXEC, 0);
	pthread_mutex_init(&worker->lock, NULL);
	pthread_cond_init(&worker->changed, NULL);
	return worker;
}

static atomic_bool any_left_running;

static void worker_stop(struct worker *worker)
{
	LOCK_SCOPE(&worker->lock);
	worker->stopping = true;
	pthread_cond_signal(&worker->changed);
}

bool worker_destroy_or_leave(struct worker *worker)
{
	if (worker && worker->started && worker_is_busy(worker)) {
		worker_stop(worker);
		if (!thread_join_briefly(worker->thread)) {
			pthread_detach(worker->thread);
			worker_note_left_running();
			return false;
		}
		worker->started = false;
	}
	worker_destroy(worker);
	return true;
}

void worker_note_left_running(void)
{
	atomic_store(&any_left_running, true);
}

bool worker_any_left_running(void)
{
	return atomic_load(&any_left_running);
}

void worker_destroy(struct worker *worker)
{
	if (!worker)
		return;
	worker_stop(worker);
	if (worker->started)
		pthread_join(worker->thread, NULL);

	for (struct job *job; (job = job_queue_pop(&worker->done));)
		job->finish(job, true);
	for (struct job *job; (job = job_queue_pop(&worker->waiting));)
		job->finish(job, true);
	cleanup_close(&worker->bell);
	pthread_cond_destroy(&worker->changed);
	pthread_mutex_destroy(&worker->lock);
	free(worker);
}

void worker_submit(struct worker *worker, struct job *job)
{
	if (!worker->started)
		worker->thread = thread_start(worker->name, worker_run, worker);
	worker->started = true;
	worker->uncollected++;
	LOCK_SCOPE(&worker->lock);
	job_queue_push(&worker->waiting, job);
	pthread_cond_signal(&worker->changed);
}

bool worker_collect(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	struct job_queue done = worker->done;
	worker->done.first = NULL;
	pthread_mutex_unlock(&worker->lock);

	bool any = done.first != NULL;
	for (struct job *job; (job = job_queue_pop(&done));) {
		worker->uncollected--;
		job->finish(job, false);
	}
	return any;
}

bool worker_is_busy(const struct worker *worker)
{
	return worker->uncollected > 0;
}
