/* /proc/PID/task/TID/syscall gives a sleeper's stack pointer, program counter and arguments. */
#include "sampling/thread_look.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/memory.h"
#include "files/file.h"
#include "sampling/procfs.h"

enum { STACK_BYTES = 64 << 10, PIECE_BYTES = 4096, PATH_BYTES = 64, MAX_WORDS = 9 };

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

/* "NUMBER ARGUMENT... SP PC", with no arguments outside a system call. Returns how many words. */
static size_t parse_words(const char *line, uint64_t words[MAX_WORDS])
{
	size_t count = 0;
	for (char *end; count < MAX_WORDS; line = end, count++) {
		words[count] = strtoull(line, &end, 0);
		if (end == line)
			break;
	}
	return count;
}

static void look_set_register(struct thread_look *look, uint8_t perf_number, uint64_t value)
{
	look->registers[perf_number] = value;
	look->record.sample.register_mask |= UINT64_C(1) << perf_number;
}

static void look_set_registers(struct thread_look *look, const uint64_t *words, size_t count)
{
	const struct arch *arch = arch_of_running_kernel();
	struct sample *sample = &look->record.sample;
	uint64_t stack_pointer = words[count - 2];
	sample->ip = words[count - 1];
	look_set_register(look, arch->perf_pc, sample->ip);
	look_set_register(look, arch->registers[arch->stack_pointer].perf_number, stack_pointer);
	/* vfork keeps its return address in one of these. A 32-bit program's are other registers.
	 */
	const struct arch_convention *arguments = arch->system_calls;
	if (arguments && count == MAX_WORDS && stack_pointer > UINT32_MAX)
		for (size_t i = 0; i < arguments->register_count; i++)
			look_set_register(look,
					  arch->registers[arguments->registers[i]].perf_number,
					  words[1 + i]);

	size_t kept = 0;
	for (size_t bit = 0; bit < ARRAY_COUNT(look->registers); bit++)
		if (sample->register_mask >> bit & 1)
			look->registers[kept++] = look->registers[bit];
	sample->registers = look->registers;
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
	AUTO_TEXT struct text line = {0};
	int errnum = read_task_file(task, "syscall", &line);
	look->was_refused = errnum == EACCES || errnum == EPERM;
	uint64_t words[MAX_WORDS];
	size_t count = errnum ? 0 : parse_words(text_string(&line), words);
	if (count < 3 || !words[count - 2] || !words[count - 1])
		return;

	look_set_registers(look, words, count);
	struct sample *sample = &look->record.sample;
	sample->stack = look->stack = look->stack ?: xmalloc(STACK_BYTES);
	ssize_t got = read_stack(task.tid, words[count - 2], look->stack);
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
