/* Keeps each process's runtime, from when it is found until the process is gone. */
#include "runtimes/runtimes.h"

#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "python/python_capture.h"
#include "runtimes/discovery.h"
#include "sampling/procfs.h"

#define RETRY_NS (5 * NS_PER_MS)
#define GIVE_UP_NS (30 * NS_PER_SECOND)
/* A process's other threads, and its last samples, come after its first thread's exit. */
#define EXIT_GRACE_NS (2 * NS_PER_SECOND)
#define SWEEP_NS NS_PER_SECOND
#define UNSEEN_NS (30 * NS_PER_SECOND)
#define HASTE_NS (500 * NS_PER_MS)
enum { UNNAMED_SAMPLES_TO_TELL = 50 };

enum progress { NEEDS_LOOK, HAS_NONE, NOT_READY, STARTED, GIVEN_UP };

struct watched_process {
	pid_t pid;
	struct process *process; /* valid only beside a record of it */
	enum progress progress;
	struct runtime *runtime;
	struct shared_objects *objects;
	uint64_t seen_ns, exited_ns;	/* on the records' clock */
	uint64_t found_ns, next_try_ns; /* on ours */
	uint32_t unnamed_samples;
};

struct runtimes {
	struct runtimes_setup setup;
	struct sampler *sampler;
	struct python_captures *captures; /* NULL unless live */
	struct discovery discovery;
	struct u64_map processes;
	struct watched_process *sampled; /* of the sample in hand, or NULL */
	struct rewritten_stack stack;
	uint64_t records_ns; /* of the latest sample that came in order */
	uint64_t now_ns, swept_ns, hastened_ns;
	int64_t allowance_before; /* the sample in hand */
};

struct runtimes *runtimes_create(const struct runtimes_setup *setup)
{
	struct runtimes *runtimes = xcalloc(1, sizeof(*runtimes));
	runtimes->setup = *setup;
	runtimes->stack.label_frame = setup->label_frame;
	runtimes->stack.context = setup->context;
	return runtimes;
}

struct program_post *runtimes_go_live(struct runtimes *runtimes)
{
	if (!procfs_is_ours())
		return NULL;
	runtimes->captures = python_captures_create();
	return python_captures_post(runtimes->captures);
}

void runtimes_set_sampler(struct runtimes *runtimes, struct sampler *sampler, bool is_launched)
{
	runtimes->sampler = sampler;
	if (runtimes->captures)
		python_captures_set_sampler(runtimes->captures, sampler);
	/* A short script would be over before its first records came. */
	if (is_launched)
		sampler_hasten(sampler, HASTE_NS);
}

void runtimes_expect_tracepoints(struct runtimes *runtimes)
{
	struct error *err =
		runtimes->captures ? python_captures_expect_tracepoints(runtimes->captures) : NULL;
	if (err)
		notes_add(runtimes->setup.notes, err);
}

/* What a runtime has freed or moved cannot be named, nor anything once its process has exited. */
static void hasten(struct runtimes *runtimes)
{
	if (!runtimes->sampler || runtimes->now_ns - runtimes->hastened_ns < HASTE_NS / 2)
		return;
	runtimes->hastened_ns = runtimes->now_ns;
	sampler_hasten(runtimes->sampler, HASTE_NS);
}

static void forget_process(struct runtimes *runtimes, pid_t pid)
{
	struct watched_process *watched = u64_map_pointer(&runtimes->processes, (uint64_t)pid);
	if (!watched)
		return;
	if (watched->runtime) {
		watched->runtime->kind->deinit(watched->runtime);
		object_release(watched->runtime->host, HOLD_IDENTITY);
	}
	if (watched->objects)
		watched->objects->users--;
	free(watched->runtime);
	free(watched);
	u64_map_remove(&runtimes->processes, (uint64_t)pid);
}

void runtimes_destroy(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	while (runtimes->processes.count)
		forget_process(runtimes, (pid_t)vector_last(&runtimes->processes).key);
	u64_map_deinit(&runtimes->processes);
	python_captures_destroy(runtimes->captures);
	discovery_deinit(&runtimes->discovery);
	vector_deinit(&runtimes->stack.frames);
	vector_deinit(&runtimes->stack.labels);
	free(runtimes);
}

static enum progress give_up(struct runtimes *runtimes, struct watched_process *watched,
			     struct error *why)
{
	const struct runtime_kind *kind = watched->runtime->kind;
	error_wrap(why, _("%s's functions are not shown"), kind->language);
	if (why->errnum == EPERM)
		error_advise(why, _("Run tui-top as root, with sudo; in a container, with: %s"),
			     "--cap-add SYS_PTRACE");
	else
		error_advise(why, _("Have it write them to a file, with: %s"), kind->map_remedy);
	notes_add(runtimes->setup.notes, why);
	watched->unnamed_samples = UNNAMED_SAMPLES_TO_TELL;
	return GIVEN_UP;
}

static bool kind_knows(const struct runtime_kind *kind, const struct object_identity *host)
{
	for (const struct arch *const *known = kind->architectures; *known; known++)
		if (*known == host->arch && !host->big_endian)
			return true;
	return false;
}

static enum progress start_runtime(struct runtimes *runtimes, struct watched_process *watched)
{
	struct runtime *runtime = watched->runtime;
	const struct runtime_kind *kind = runtime->kind;
	const struct object_identity *host = object_identity(runtime->host);
	if (!kind_knows(kind, host))
		return give_up(runtimes, watched,
			       error_create(_("they cannot be read on %s"), host->arch->name));
	if (!watched->objects)
		watched->objects = discovery_share_objects(
			&runtimes->discovery, runtimes->setup.store, kind, runtime->memory.tid);
	if (!watched->objects)
		return GIVEN_UP;
	runtime->functions = watched->objects->functions;
	runtime->stubs = watched->objects->stubs;
	runtime->uses_musl = process_maps(watched->process, "ld-musl-*");
	runtime->memory.errnum = 0;

	AUTO_TEXT struct text version = {0};
	enum runtime_start result = kind->start(runtime, &version);
	if (result == RUNTIME_STARTED) {
		if (runtimes->setup.found_machinery)
			runtimes->setup.found_machinery(runtimes->setup.context, runtime->host);
		return STARTED;
	}
	if (runtime->memory.errnum == ESRCH)
		return GIVEN_UP;
	if (runtime->memory.errnum == EPERM || runtime->memory.errnum == ENOSYS)
		return give_up(
			runtimes, watched,
			error_from_errno(runtime->memory.errnum, _("cannot read its memory")));
	if (result == RUNTIME_NOT_READY && clock_now_ns() - watched->found_ns < GIVE_UP_NS)
		return NOT_READY;
	return give_up(runtimes, watched,
		       error_create(_("%s has version %s, and only these are known: %s"),
				    host->name, version.count ? text_string(&version) : "?",
				    kind->versions));
}

static enum progress look_at_process(struct runtimes *runtimes, struct watched_process *watched,
				     const struct record *record)
{
	const struct runtime_exports *exports;
	const struct mapping *mapping = discovery_find(
		&runtimes->discovery, runtimes->setup.machine, watched->process, &exports);
	if (!mapping)
		return HAS_NONE;
	if (!watched->runtime) {
		struct runtime *runtime = watched->runtime = xcalloc(1, exports->kind->bytes);
		*runtime = (struct runtime){.guide = exports->kind->guide,
					    .kind = exports->kind,
					    .host = object_hold(mapping->object, HOLD_IDENTITY),
					    .captures = runtimes->captures,
					    .notes = runtimes->setup.notes};
		process_memory_init(&runtime->memory, watched->pid);
		watched->found_ns = clock_now_ns();
	}
	if (!runtimes->captures || mapping->object != watched->runtime->host)
		return GIVEN_UP;
	process_memory_begin_sample(&watched->runtime->memory, record->tid, record->time_ns);
	watched->runtime->bias = mapping->bias;
	watched->runtime->exports = exports;
	enum progress progress = start_runtime(runtimes, watched);
	watched->runtime->exports = NULL;
	/* Each try costs a little, so they grow further apart. */
	watched->next_try_ns = clock_now_ns() + RETRY_NS + (clock_now_ns() - watched->found_ns) / 4;
	return progress;
}

static struct watched_process *watch_process(struct runtimes *runtimes, struct process *process,
					     const struct record *record)
{
	uint64_t start;
	if (record->pid <= 0 || !process_mapped_path(process, 0, &start))
		return NULL;
	struct watched_process *watched =
		u64_map_pointer(&runtimes->processes, (uint64_t)record->pid);
	if (!watched || watched->process != process) {
		forget_process(runtimes, record->pid);
		watched = xcalloc(1, sizeof(*watched));
		*watched = (struct watched_process){.pid = record->pid, .process = process};
		u64_map_insert(&runtimes->processes, (uint64_t)record->pid)->pointer = watched;
	}
	watched->seen_ns = runtimes->now_ns;
	if (watched->progress == NEEDS_LOOK ||
	    (watched->progress == NOT_READY && clock_now_ns() >= watched->next_try_ns))
		watched->progress = look_at_process(runtimes, watched, record);
	return watched;
}

/* BPF must know of a Python before its first sample, which may be its only one: a probe's hit. */
static void meet_python(struct runtimes *runtimes, const struct record *record)
{
	struct process *process = machine_process(runtimes->setup.machine, record->pid);
	if (process && process_maps(process, "*python*") &&
	    watch_process(runtimes, process, record))
		hasten(runtimes);
}

void runtimes_apply(struct runtimes *runtimes, const struct record *record)
{
	runtimes->now_ns = MAX(runtimes->now_ns, record->time_ns);
	if (record->type == RECORD_SAMPLE && record->sample.wait.role != SAMPLE_LOOKED)
		runtimes->records_ns = record->time_ns;
	if (record->type == RECORD_SAMPLE || record->type == RECORD_SWITCH || record->pid <= 0)
		return;
	struct watched_process *watched =
		u64_map_pointer(&runtimes->processes, (uint64_t)record->pid);
	bool is_fork = record->type == RECORD_FORK && record->pid != record->fork.parent_pid;
	bool may_be_runtime = record->type == RECORD_MMAP && path_may_be_runtime(record->mmap.path);
	if (is_fork || (record->type == RECORD_COMM && record->comm.is_exec))
		forget_process(runtimes, record->pid);
	else if (watched && record->type == RECORD_EXIT && record->tid == record->pid)
		watched->exited_ns = runtimes->now_ns;
	else if (watched && watched->progress == HAS_NONE && may_be_runtime)
		watched->progress = NEEDS_LOOK;

	const struct watched_process *parent =
		is_fork ? u64_map_pointer(&runtimes->processes, (uint64_t)record->fork.parent_pid)
			: NULL;
	if (runtimes->captures && (may_be_runtime || (parent && parent->progress == STARTED) ||
				   (record->type == RECORD_RUNNING && !watched)))
		meet_python(runtimes, record);
}

static bool is_over(struct runtimes *runtimes, struct watched_process *watched)
{
	if (watched->exited_ns)
		return runtimes->now_ns - watched->exited_ns > EXIT_GRACE_NS;
	if (runtimes->now_ns - watched->seen_ns < UNSEEN_NS)
		return false;
	/* Its exit record may have been lost. */
	watched->seen_ns = runtimes->now_ns;
	return watched->progress != STARTED || !procfs_has_task(watched->pid, watched->pid);
}

void runtimes_advance(struct runtimes *runtimes, uint64_t time_ns)
{
	if (runtimes->captures)
		python_captures_advance(runtimes->captures, runtimes->records_ns);
	runtimes->now_ns = MAX(runtimes->now_ns, time_ns);
	if (runtimes->now_ns - runtimes->swept_ns < SWEEP_NS)
		return;
	runtimes->swept_ns = runtimes->now_ns;
	for (size_t i = runtimes->processes.count; i-- > 0;) {
		struct watched_process *watched = runtimes->processes.items[i].pointer;
		if (is_over(runtimes, watched))
			forget_process(runtimes, watched->pid);
	}
}

void runtimes_begin_sample(struct runtimes *runtimes, struct process *process,
			   const struct record *sample)
{
	struct watched_process *watched = runtimes->sampled =
		watch_process(runtimes, process, sample);
	struct runtime *runtime = watched ? watched->runtime : NULL;
	if (!runtime)
		return;
	if (watched->progress == STARTED ||
	    (runtime->kind->guides_unread && process_has_generated_code(process)))
		unwinder_set_guide(runtimes->setup.unwinder, &runtime->guide);
	if (watched->progress != STARTED)
		return;
	process_memory_begin_sample(&runtime->memory, sample->tid, sample->time_ns);
	runtimes->allowance_before = runtime->memory.allowance;
	if (runtime->kind->begin_sample)
		runtime->kind->begin_sample(runtime);
}

static void count_if_unnamed(struct runtimes *runtimes, struct watched_process *watched,
			     struct code_location leaf)
{
	struct symbol symbol;
	if (watched->unnamed_samples < UNNAMED_SAMPLES_TO_TELL &&
	    object_identity(leaf.object)->kind == OBJECT_JIT &&
	    !object_find_symbol(leaf.object, leaf.address, &symbol) &&
	    ++watched->unnamed_samples == UNNAMED_SAMPLES_TO_TELL)
		notes_add(runtimes->setup.notes, explain_unnamed_code(watched->process));
}

struct user_stack runtimes_finish_sample(struct runtimes *runtimes, const struct record *sample,
					 struct user_stack native, bool with_callers)
{
	struct watched_process *watched = TAKE(runtimes->sampled);
	if (watched && native.count)
		count_if_unnamed(runtimes, watched, native.frames[0]);
	if (!watched || !watched->runtime)
		return native;
	unwinder_set_guide(runtimes->setup.unwinder, NULL);
	struct runtime *runtime = watched->runtime;
	struct rewritten_stack *stack = &runtimes->stack;
	stack->frames.count = stack->labels.count = 0;
	stack->end = native.end;
	if (watched->progress != STARTED)
		return native;
	bool is_rewritten = with_callers && runtime->kind->rewrite &&
			    runtime->kind->rewrite(runtime, sample, &native, stack);
	/* While all of its code is known, nothing is gained by waking often. */
	if (runtime->memory.allowance < runtimes->allowance_before)
		hasten(runtimes);
	if (!is_rewritten)
		return native;
	return (struct user_stack){.frames = stack->frames.items,
				   .labels = stack->labels.items,
				   .count = stack->frames.count,
				   .end = stack->end};
}
