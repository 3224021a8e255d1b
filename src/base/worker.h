/*
 * A background thread that runs jobs one at a time, in order, and hands them back.
 * One thread, the owner, submits and collects. The thread starts with the first job.
 */
#pragma once

#include <stdbool.h>

/* The first member of a structure that holds the job's input and result. */
struct job {
	void (*run)(struct job *job); /* on the worker */
	/* On the owner, exactly once; it frees the job. If `abandoned`, run may not have been
	 * called. */
	void (*finish)(struct job *job, bool abandoned);
	struct job *next;
};

struct worker;

/* The bell is rung whenever a job is ready to collect. */
struct worker *worker_create(const char *name, int bell);
/* Waits for the running job, and abandons all that are not collected. */
void worker_destroy(struct worker *worker);
/*
 * The same for a program that is ending, with only a moment's wait. False means that the job runs
 * on, so that nothing it uses may be freed: see object_store_abandon.
 */
bool worker_destroy_or_leave(struct worker *worker);
/* Whether that ever gave false. The program must then end without its exit handlers. */
bool worker_any_left_running(void);
/* Says the same of a thread that is not a worker's. */
void worker_note_left_running(void);

void worker_submit(struct worker *worker, struct job *job);
/* Finishes the jobs that have run. Returns whether there were any. */
bool worker_collect(struct worker *worker);
/* Is any job submitted and not yet collected? */
bool worker_is_busy(const struct worker *worker);
