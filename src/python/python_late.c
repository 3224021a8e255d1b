/* Reads a Python thread's frames after its sample, where BPF did not copy them. */
#include "base/clock.h"
#include "base/memory.h"
#include "files/file.h"
#include "python/python.h"
#include "python/python_capture.h"
#include "python/python_walk.h"

enum { MAX_LATE_THREADS = 512 };

struct late_thread {
	pid_t inner_tid;
	uint64_t state;		 /* its thread state, when last found */
	uint64_t sleeps;	 /* as last counted */
	uint64_t awake_since_ns; /* it has not gone to sleep between then and read_ns */
	uint64_t read_ns;
	struct python_stack *stack; /* as it was at read_ns, or NULL */
};

static bool python_read(void *reader, void *buffer, __u32 size, __u64 address)
{
	return process_read(reader, address, buffer, size);
}

static struct late_thread *late_thread_of(struct python *python, const struct record *sample)
{
	struct late_thread *thread = u64_map_pointer(&python->late_threads, (uint64_t)sample->tid);
	if (thread)
		return thread;
	if (python->late_threads.count >= MAX_LATE_THREADS)
		python_forget_threads(python);
	thread = xcalloc(1, sizeof(*thread));
	thread->inner_tid = python_inner_tid(sample->pid, sample->tid);
	thread->sleeps = UINT64_MAX;
	u64_map_insert(&python->late_threads, (uint64_t)sample->tid)->pointer = thread;
	return thread;
}

void python_forget_threads(struct python *python)
{
	vector_for_each (entry, &python->late_threads) {
		free(((struct late_thread *)entry->pointer)->stack);
		free(entry->pointer);
	}
	u64_map_deinit(&python->late_threads);
}

const struct python_stack *python_read_thread(struct python *python, pid_t inner_tid,
					      uint64_t *state)
{
	struct process_memory *memory = &python->base.memory;
	const struct python_layout *layout = &python->layout;
	struct python_walk *walk = python->walk;
	walk->inner_tid = (uint32_t)inner_tid;
	if (!*state || !python_enter_thread(memory, layout, walk, *state)) {
		python_begin_search(memory, layout, walk);
		for (int i = 0; i < PYTHON_MAX_THREADS && python_search_step(memory, layout, walk);
		     i++)
			continue;
		if (!walk->frame)
			return NULL;
		*state = walk->thread;
	}
	for (int i = 0; i < 2 * PYTHON_MAX_FRAMES && python_frame_step(memory, layout, walk); i++)
		continue;
	walk->stack.is_whole = !walk->frame;
	return &walk->stack;
}

/* UINT64_MAX if the thread is gone. Being preempted does not count: it moves no frame. */
static uint64_t count_sleeps(const struct record *sample)
{
	static const char field[] = "\nvoluntary_ctxt_switches:";
	AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/status", sample->pid, sample->tid);
	AUTO_TEXT struct text status = {0};
	AUTO_ERROR struct error *err = file_read(path, &status);
	const char *line = err ? NULL : strstr(text_string(&status), field);
	return line ? strtoull(line + strlen(field), NULL, 10) : UINT64_MAX;
}

const struct python_stack *python_read_late(struct python *python, const struct record *sample)
{
	struct late_thread *thread = late_thread_of(python, sample);
	if (sample->time_ns > thread->read_ns && thread->inner_tid) {
		thread->read_ns = clock_now_ns();
		const struct python_stack *stack =
			python_read_thread(python, thread->inner_tid, &thread->state);
		free(thread->stack);
		thread->stack = stack ? xmemdup(stack, python_stack_bytes(stack)) : NULL;
		uint64_t sleeps = count_sleeps(sample);
		if (sleeps != thread->sleeps || sleeps == UINT64_MAX)
			thread->awake_since_ns = clock_now_ns();
		thread->sleeps = sleeps;
	}
	return sample->time_ns >= thread->awake_since_ns ? thread->stack : NULL;
}

/* The line ends with the stack pointer and the program counter, unless the thread is running. */
static bool sleeps_at(const struct record *sample, uint64_t stack_pointer)
{
	AUTO_FREE char *line = file_read_line("/proc/%d/task/%d/syscall", sample->pid, sample->tid);
	const char *last = line ? strrchr(line, ' ') : NULL;
	const char *before = last ? memrchr(line, ' ', (size_t)(last - line)) : NULL;
	return before && strtoull(before, NULL, 16) == stack_pointer;
}

const struct python_stack *python_read_asleep(struct python *python, const struct record *sample,
					      uint64_t stack_pointer)
{
	struct late_thread *thread = late_thread_of(python, sample);
	uint64_t sleeps = count_sleeps(sample);
	if (!thread->inner_tid || !sleeps_at(sample, stack_pointer))
		return NULL;
	const struct python_stack *stack =
		python_read_thread(python, thread->inner_tid, &thread->state);
	return sleeps_at(sample, stack_pointer) && count_sleeps(sample) == sleeps ? stack : NULL;
}
