/* /proc/PID/task/TID/syscall gives a sleeper's stack pointer and program counter, and no more. */
#include "sampling/thread_look.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/memory.h"
#include "files/file.h"
#include "sampling/procfs.h"

enum { STACK_BYTES = 64 << 10, PIECE_BYTES = 4096, PATH_BYTES = 64 };

/* Returns 0 or an errno value. */
static int read_task_file(struct task_id task, const char *name, struct text *contents)
{
	char path[PATH_BYTES];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", task.pid, task.tid, name);
	text_clear(contents);
	AUTO_ERROR struct error *err = file_read(path, contents);
	return err ? err->errnum : 0;
}

static enum thread_state state_of_letter(char letter)
{
	if (letter == 'R')
		return THREAD_RUNNING;
	if (letter == 'Z' || letter == 'X')
		return THREAD_GONE;
	return letter == 'D' ? THREAD_UNINTERRUPTIBLE : THREAD_SLEEPING;
}

/* The line ends in the two, whether or not the thread is in a system call. */
static bool parse_place(const char *line, uint64_t *stack_pointer, uint64_t *pc)
{
	const char *last = strrchr(line, ' ');
	const char *before = last ? memrchr(line, ' ', (size_t)(last - line)) : NULL;
	if (!before)
		return false;
	*stack_pointer = strtoull(before, NULL, 16);
	*pc = strtoull(last, NULL, 16);
	return *stack_pointer && *pc;
}

/* In pieces, as a read is sure to stop short only between two. */
static ssize_t read_stack(pid_t tid, uint64_t address, void *buffer)
{
	struct iovec pieces[STACK_BYTES / PIECE_BYTES];
	for (size_t i = 0; i < ARRAY_COUNT(pieces); i++) {
		size_t bytes = PIECE_BYTES - address % PIECE_BYTES;
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process. */
		pieces[i] = (struct iovec){(void *)(uintptr_t)address, bytes};
		address += bytes;
	}
	return process_vm_readv(tid, &(struct iovec){buffer, STACK_BYTES}, 1, pieces,
				ARRAY_COUNT(pieces), 0);
}

static void look_at_user_stack(struct thread_look *look, struct task_id task)
{
	const struct arch *arch = arch_of_running_kernel();
	AUTO_TEXT struct text line = {0};
	int errnum = read_task_file(task, "syscall", &line);
	look->was_refused = errnum == EACCES || errnum == EPERM;
	uint64_t stack_pointer, pc;
	if (errnum || !parse_place(text_string(&line), &stack_pointer, &pc))
		return;

	struct sample *sample = &look->record.sample;
	unsigned stack_pointer_bit = arch->registers[arch->stack_pointer].perf_number;
	look->registers[stack_pointer_bit > arch->perf_pc] = stack_pointer;
	look->registers[stack_pointer_bit < arch->perf_pc] = pc;
	sample->register_mask = UINT64_C(1) << stack_pointer_bit | UINT64_C(1) << arch->perf_pc;
	sample->registers = look->registers;
	sample->ip = pc;
	sample->stack = look->stack = look->stack ?: xmalloc(STACK_BYTES);
	ssize_t got = read_stack(task.tid, stack_pointer, look->stack);
	look->was_refused = got < 0 && errno == EPERM;
	sample->stack_bytes = (uint32_t)MAX(got, 0);
}

/* The whole stack is for root alone. Others get the name of its innermost function, or a 0. */
static void look_at_kernel_stack(struct thread_look *look, struct task_id task)
{
	struct text *stack = &look->kernel_stack;
	if (read_task_file(task, "stack", stack) &&
	    (read_task_file(task, "wchan", stack) || string_equal(text_string(stack), "0")))
		return;
	look->record.sample.raw = (const uint8_t *)text_string(stack);
	look->record.sample.raw_bytes = (uint32_t)stack->count;
}

void thread_look_take(struct thread_look *look, struct task_id task, bool with_stacks)
{
	struct task_status status;
	enum thread_state state = procfs_read_task(task.pid, task.tid, &status)
					  ? state_of_letter(status.state)
					  : THREAD_GONE;
	look->was_refused = false;
	look->record = (struct record){.type = RECORD_SAMPLE,
				       .pid = task.pid,
				       .tid = task.tid,
				       .cpu = -1,
				       .sample.wait = {.role = SAMPLE_LOOKED, .state = state}};
	if (!with_stacks || state == THREAD_RUNNING || state == THREAD_GONE)
		return;
	look_at_kernel_stack(look, task);
	if (!status.is_kernel_thread)
		look_at_user_stack(look, task);
}

void thread_look_deinit(struct thread_look *look)
{
	text_deinit(&look->kernel_stack);
	free(TAKE(look->stack));
}
