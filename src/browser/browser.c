/* Runs the line browser's tasks, and keeps the scopes that they share. */
#include "browser/browser.h"

#include <poll.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/string_pool.h"
#include "base/thread.h"

struct object_scope {
	struct object *object;
	uint32_t generation;
	struct probe_scope *scope;
};

/* Copies, so that the debug file they came from need not stay in memory. */
struct known_names {
	struct object *object;
	uint32_t generation;
	bool only_inlined;
	function_name_list names;
};

struct browser {
	struct object_store *store;
	struct notes *notes;
	int bell;
	struct worker *worker, *lister;
	bool has_target;
	VECTOR(pid_t) processes;

	/* Only the lister uses these. */
	VECTOR(struct known_names) known_names;
	struct string_pool strings;

	/* Only the reader uses the rest. */
	struct probe_scope_options target;
	struct probe_scope *target_scope;
	VECTOR(struct object_scope) scopes;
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
		browser->has_target = true;
		browser->target = *probe_target;
		browser->target.fetch_debug_file = wait_for_debug_file;
		browser->target.context = browser;
	}
	return browser;
}

void browser_destroy(struct browser *browser)
{
	if (!browser)
		return;
	bool has_worker_ended = worker_destroy_or_leave(browser->worker);
	if (!worker_destroy_or_leave(browser->lister) || !has_worker_ended)
		return;
	vector_for_each (known, &browser->known_names)
		vector_deinit(&known->names);
	vector_deinit(&browser->known_names);
	string_pool_deinit(&browser->strings);
	vector_for_each (entry, &browser->scopes)
		probe_scope_destroy(entry->scope);
	vector_deinit(&browser->scopes);
	vector_deinit(&browser->processes);
	if (browser->target_scope)
		probe_scope_destroy(browser->target_scope);
	close(browser->bell);
	free(browser);
}

void browser_add_process(struct browser *browser, pid_t pid)
{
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
		free(task);
		task = parent;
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
	if (browser->has_target && !browser->target_scope)
		TRY(probe_scope_open(browser->store, &browser->target, browser->notes,
				     &browser->target_scope));
	*scope = browser->target_scope;
	return NULL;
}

struct probe_scope *browser_scope_of(struct browser *browser, struct object *object)
{
	/* A scope remembers what it did not find, so a download calls for a new one. */
	uint32_t generation = object_generation(object);
	vector_for_each (entry, &browser->scopes)
		if (entry->object == object && entry->generation == generation)
			return entry->scope;
	struct probe_scope *scope = probe_scope_of_objects(&object, 1, browser->notes);
	vector_push(&browser->scopes, (struct object_scope){object, generation, scope});
	return scope;
}

static void add_once(object_list *objects, struct u64_map *seen, struct object *object)
{
	struct u64_map_entry *entry = u64_map_insert(seen, object_identity(object)->number);
	if (!entry->value++)
		vector_push(objects, object);
}

void browser_list_objects(struct browser *browser, object_list *objects)
{
	CLEANUP(u64_map_deinit) struct u64_map seen = {0};
	AUTO_VECTOR object_list mapped = {0};
	vector_for_each (pid, &browser->processes)
		error_destroy(process_list_objects(browser->store, *pid, &mapped));
	vector_for_each (object, &mapped)
		add_once(objects, &seen, *object);
	AUTO_FREE struct object **stored = NULL;
	size_t count = object_store_list(browser->store, &stored);
	for (size_t i = 0; i < count; i++)
		add_once(objects, &seen, stored[i]);
}

static const struct known_names *find_names(struct browser *browser, struct object *object,
					    bool only_inlined)
{
	struct known_names wanted = {object, object_generation(object), only_inlined, {0}};
	vector_for_each (known, &browser->known_names)
		if (known->object == object && known->generation == wanted.generation &&
		    known->only_inlined == only_inlined)
			return known;

	CLEANUP(probe_scope_destroy_at_exit)
	struct probe_scope *scope = probe_scope_of_objects(&object, 1, NULL);
	AUTO_VECTOR function_name_list listed = {0};
	probe_scope_list_functions(scope, only_inlined, &listed);
	vector_for_each (name, &listed) {
		if (name->only_inlined != only_inlined)
			continue;
		name->name = string_pool_intern(&browser->strings, name->name);
		vector_push(&wanted.names, *name);
	}
	vector_push(&browser->known_names, wanted);
	return &vector_last(&browser->known_names);
}

void browser_function_names(struct browser *browser, struct object *object, bool only_inlined,
			    function_name_list *names)
{
	const struct known_names *known = find_names(browser, object, only_inlined);
	vector_for_each (name, &known->names)
		vector_push(names, *name);
}
