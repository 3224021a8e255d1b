/* Runs the line browser's tasks, and keeps the scopes that they share. */
#include "browser/browser.h"

#include <poll.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/thread.h"

struct object_scope {
	struct object *object;
	uint32_t generation;
	struct probe_scope *scope;
	atomic_uint tasks; /* that use it; it rises only on the reader */
};

struct browser {
	struct object_store *store;
	struct notes *notes;
	int bell;
	struct worker *worker, *lister;
	VECTOR(pid_t) processes;

	/* Only the reader uses the rest. */
	struct probe_scope_options target;
	struct probe_scope *target_scope;
	VECTOR(struct object_scope *) scopes; /* the last to be asked for comes last */
	struct browser_task *running;
};

/* With a target there is no engine to ask for downloads, and nothing to show without them. */
static bool wait_for_debug_file(struct object *object, void *context)
{
	const int poll_ms = 50;
	struct browser *browser = context;
	uint32_t generation = object_generation(object);
	object_store_request_download(browser->store, object, UINT64_MAX);
	while (object_store_download_progress(browser->store).waiting &&
	       !atomic_load(&browser->running->is_unwanted))
		poll(NULL, 0, poll_ms);
	return object_generation(object) != generation;
}

struct browser *browser_create(struct object_store *store, struct notes *notes,
			       const struct probe_scope_options *probe_target)
{
	struct browser *browser = xcalloc(1, sizeof(*browser));
	browser->store = store;
	browser->notes = notes;
	browser->bell = bell_create();
	browser->worker = worker_create("browser", browser->bell);
	browser->lister = worker_create("finder", browser->bell);
	if (probe_target) {
		browser->target = *probe_target;
		browser->target.fetch_debug_file = wait_for_debug_file;
		browser->target.context = browser;
	}
	return browser;
}

static void object_scope_destroy(struct object_scope *entry)
{
	probe_scope_destroy(entry->scope);
	free(entry);
}

void browser_destroy(struct browser *browser)
{
	if (!browser)
		return;
	bool has_worker_ended = worker_destroy_or_leave(browser->worker);
	if (!worker_destroy_or_leave(browser->lister) || !has_worker_ended) {
		object_store_abandon(browser->store);
		return;
	}
	vector_for_each (entry, &browser->scopes)
		object_scope_destroy(*entry);
	vector_deinit(&browser->scopes);
	vector_deinit(&browser->processes);
	if (browser->target_scope)
		probe_scope_destroy(browser->target_scope);
	close(browser->bell);
	free(browser);
}

void browser_add_process(struct browser *browser, pid_t pid)
{
	if (!browser->processes.count)
		browser->target = (struct probe_scope_options){.pid = pid, .may_try_kernel = true};
	vector_push(&browser->processes, pid);
}

int browser_fd(const struct browser *browser)
{
	return browser->bell;
}

bool browser_collect(struct browser *browser)
{
	bell_silence(browser->bell);
	bool any_listed = worker_collect(browser->lister);
	return worker_collect(browser->worker) || any_listed;
}

static void task_unreference(struct browser_task *task)
{
	while (task && --task->references == 0) {
		struct browser_task *parent = task->parent;
		task->deinit(task);
		if (task->scope)
			task->scope->tasks--;
		free(task);
		task = parent;
	}
}

/* The latest stays, as the next page is likely to be of the same object. */
static void drop_unused_scopes(struct browser *browser)
{
	for (size_t i = browser->scopes.count; i-- > 0;) {
		if (browser->scopes.items[i]->tasks || i + 1 == browser->scopes.count)
			continue;
		object_scope_destroy(browser->scopes.items[i]);
		vector_remove(&browser->scopes, i);
	}
}

void browser_release(void *task)
{
	if (!task)
		return;
	atomic_store(&((struct browser_task *)task)->is_unwanted, true);
	task_unreference(task);
}

static void task_run(struct job *job)
{
	struct browser_task *task = (struct browser_task *)job;
	if (!atomic_load(&task->is_unwanted))
		task->load(task);
}

static void task_run_on_reader(struct job *job)
{
	struct browser_task *task = (struct browser_task *)job;
	task->browser->running = task;
	task_run(job);
	drop_unused_scopes(task->browser);
}

static void task_finish(struct job *job, UNUSED bool abandoned)
{
	struct browser_task *task = (struct browser_task *)job;
	task->is_done = true;
	task_unreference(task);
}

static void task_init(struct browser *browser, struct browser_task *task,
		      void (*load)(struct browser_task *), void (*deinit)(struct browser_task *))
{
	task->job = (struct job){.run = task_run, .finish = task_finish};
	task->browser = browser;
	task->references = 2; /* the caller's and the worker's */
	task->load = load;
	task->deinit = deinit;
}

void browser_submit(struct browser *browser, struct browser_task *task, struct browser_task *parent,
		    void (*load)(struct browser_task *), void (*deinit)(struct browser_task *))
{
	task_init(browser, task, load, deinit);
	task->job.run = task_run_on_reader;
	task->parent = parent;
	if (parent)
		parent->references++;
	worker_submit(browser->worker, &task->job);
}

void browser_submit_aside(struct browser *browser, struct browser_task *task,
			  void (*load)(struct browser_task *),
			  void (*deinit)(struct browser_task *))
{
	task_init(browser, task, load, deinit);
	worker_submit(browser->lister, &task->job);
}

struct object_store *browser_store(const struct browser *browser)
{
	return browser->store;
}

struct error *browser_target_scope(struct browser_task *task, struct probe_scope **scope)
{
	struct browser *browser = task->browser;
	if (!browser->target_scope)
		TRY(probe_scope_open(browser->store, &browser->target, browser->notes,
				     &browser->target_scope));
	*scope = browser->target_scope;
	return NULL;
}

/* A scope remembers what it did not find, so a download calls for a new one. */
static struct object_scope *take_scope(struct browser *browser, struct object *object)
{
	struct object_scope wanted = {object, object_generation(object), NULL, 0};
	for (size_t i = 0; i < browser->scopes.count; i++) {
		struct object_scope *entry = browser->scopes.items[i];
		if (entry->object == object && entry->generation == wanted.generation) {
			vector_remove(&browser->scopes, i);
			return entry;
		}
	}
	wanted.scope = probe_scope_of_objects(&object, 1, browser->notes);
	return xmemdup(&wanted, sizeof(wanted));
}

struct probe_scope *browser_scope_of(struct browser_task *task, struct object *object)
{
	struct object_scope *entry = take_scope(task->browser, object);
	vector_push(&task->browser->scopes, entry);
	entry->tasks++;
	if (task->scope)
		task->scope->tasks--;
	task->scope = entry;
	drop_unused_scopes(task->browser);
	return entry->scope;
}

void browser_list_objects(struct browser *browser, object_list *objects)
{
	CLEANUP(object_list_release) object_list found = {0};
	vector_for_each (pid, &browser->processes)
		error_destroy(process_list_objects(browser->store, *pid, &found));
	object_store_list(browser->store, &found);
	CLEANUP(u64_map_deinit) struct u64_map seen = {0};
	vector_for_each (object, &found)
		if (!u64_map_insert(&seen, object_identity(*object)->number)->value++)
			vector_push(objects, object_hold(*object, HOLD_IDENTITY));
}
