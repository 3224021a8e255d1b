/*
 * The line browser's reader: a thread that goes through DWARF, code and sources, so that the
 * screen never waits. One thread, the front end's, calls everything here and in browser_*.h.
 *
 * Each request there returns a structure at once, whose first member is a task. Its other members
 * may be read once the task is done, and never change afterwards.
 */
#pragma once

#include <stdatomic.h>

#include "base/worker.h"
#include "sites/process_objects.h"
#include "sites/scope.h"

struct browser;

struct browser_task {
	struct job job;
	bool is_done;

	/* The rest is for the tasks' own code. */
	struct browser *browser;
	struct browser_task *parent; /* kept for as long as this task is */
	struct object_scope *scope;  /* likewise; NULL unless it called browser_scope_of */
	unsigned references;
	atomic_bool is_unwanted;
	void (*load)(struct browser_task *task); /* on the reader */
	void (*deinit)(struct browser_task *task);
};

/*
 * The store and the notes must outlive the browser. `probe_target` says where to look for a name
 * that comes with no object; it is NULL beside a profile, for the first process and the kernel.
 */
struct browser *browser_create(struct object_store *store, struct notes *notes,
			       const struct probe_scope_options *probe_target);
/* For the end of the program: a long task is left running. Release every task first. */
void browser_destroy(struct browser *browser);

/* Before any request: the libraries that this process maps are at hand too, sampled or not. */
void browser_add_process(struct browser *browser, pid_t pid);

/* Polls readable when browser_collect has something to do. */
int browser_fd(const struct browser *browser);
/* Marks finished tasks as done. Returns whether there were any. */
bool browser_collect(struct browser *browser);
/* Gives up a task, done or not, and the structure that begins with it. NULL is ignored. */
void browser_release(void *task);

/* The rest is for the tasks' own code. `task` begins a zeroed block from malloc. */
void browser_submit(struct browser *browser, struct browser_task *task, struct browser_task *parent,
		    void (*load)(struct browser_task *), void (*deinit)(struct browser_task *));
/*
 * The same on a second thread, so that listing a kernel's names never holds up a page. Of what
 * follows, such a task may call only browser_list_objects.
 */
void browser_submit_aside(struct browser *browser, struct browser_task *task,
			  void (*load)(struct browser_task *),
			  void (*deinit)(struct browser_task *));
struct object_store *browser_store(const struct browser *browser);
/* On the reader. The scope of the probe target. */
MUST_USE struct error *browser_target_scope(struct browser_task *task, struct probe_scope **scope);
/* On the reader. A scope of just that object, which lives as long as the task. */
struct probe_scope *browser_scope_of(struct browser_task *task, struct object *object);
/* On either thread. Appends every object at hand, those of the processes first. Release the list.
 */
void browser_list_objects(struct browser *browser, object_list *objects);
