/* Loads the program that copies Python's frames, and pairs what it copied with the samples. */
#include "runtimes/python_capture.h"

#include <errno.h>
#include <sys/stat.h>
#ifdef HAVE_BPF
#include <bpf/libbpf.h>
#endif

#include "base/clock.h"
#include "base/memory.h"
#include "ebpf/ebpf.h"
#include "events/cpus.h"
#include "files/file.h"
#include "sampling/procfs.h"

/* PROC_PID_INIT_INO, which the kernel has never changed. */
#define FIRST_PID_NAMESPACE_INODE 0xeffffffcU
/* The program runs microseconds from its sample's time, unless a virtual CPU is held up. */
#define MAX_DISTANCE_NS (500 * NS_PER_US)
enum { MAX_WAITING_BYTES = 64 << 20 };

static const uint8_t image[] = {
#include "runtimes/python_capture.bpf.inc"
};

/* One CPU's stacks, oldest first, one after another. */
struct stack_queue {
	VECTOR(uint8_t) bytes;
	size_t next;
};

struct python_captures {
	struct sampler *sampler;
	struct ebpf *ebpf;
	struct error *problem; /* why it could not be loaded */
	struct ring_buffer *ring;
	bool is_in_first_namespace;
	struct python_namespaces namespaces;
	int64_t clock_offset_ns;
	uint64_t drained_ns;
	VECTOR(struct stack_queue) by_cpu;
};

#ifdef HAVE_BPF
static int queue_stack(void *context, void *bytes, size_t size)
{
	struct python_captures *captures = context;
	const struct python_stack *stack = bytes;
	if (size < offsetof(struct python_stack, frames) || size != python_stack_bytes(stack) ||
	    stack->cpu >= MAX_CPUS)
		return 0;
	if (stack->cpu >= captures->by_cpu.count)
		vector_resize(&captures->by_cpu, stack->cpu + 1);
	struct stack_queue *queue = &captures->by_cpu.items[stack->cpu];
	if (queue->bytes.count > MAX_WAITING_BYTES / captures->by_cpu.count)
		queue->bytes.count = queue->next = 0;
	vector_reserve(&queue->bytes, queue->bytes.count + size);
	memcpy(queue->bytes.items + queue->bytes.count, stack, size);
	queue->bytes.count += size;
	return 0;
}
#define open_ring(captures)                                                                        \
	ring_buffer__new(ebpf_map_fd((captures)->ebpf, "stacks"), queue_stack, captures, NULL)
#else
#define open_ring(captures) NULL
#define ring_buffer__consume(ring) (void)(ring)
#define ring_buffer__free(ring) (void)(ring)
#endif

struct python_captures *python_captures_create(struct sampler *sampler)
{
	struct python_captures *captures = xcalloc(1, sizeof(*captures));
	captures->sampler = sampler;
	return captures;
}

void python_captures_destroy(struct python_captures *captures)
{
	if (!captures)
		return;
	ring_buffer__free(captures->ring);
	ebpf_destroy(captures->ebpf);
	error_destroy(captures->problem);
	vector_for_each (queue, &captures->by_cpu)
		vector_deinit(&queue->bytes);
	vector_deinit(&captures->by_cpu);
	free(captures);
}

static struct error *captures_load(struct python_captures *captures)
{
	TRY(ebpf_open("python_capture", image, sizeof(image), &captures->ebpf));
	TRY(ebpf_load(captures->ebpf));
	captures->ring = open_ring(captures);
	if (!captures->ring)
		return error_from_errno(errno, _("cannot open the rings for samples"));
	struct stat ours;
	captures->is_in_first_namespace =
		stat("/proc/self/ns/pid", &ours) != 0 || ours.st_ino == FIRST_PID_NAMESPACE_INODE;
	captures->clock_offset_ns = procfs_clock_offset_ns();
	return sampler_run_at_samples(
		captures->sampler,
		(struct sample_programs){.perf_event = ebpf_program_fd(captures->ebpf, "at_sample"),
					 .tracepoint =
						 ebpf_program_fd(captures->ebpf, "at_tracepoint"),
					 .kprobe = ebpf_program_fd(captures->ebpf, "at_probe")});
}

static pid_t innermost_number(pid_t pid, pid_t tid, const char *field)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/status", pid, tid);
	AUTO_TEXT struct text status = {0};
	AUTO_ERROR struct error *err = file_read(path, &status);
	const char *line = err ? NULL : strstr(text_string(&status), field);
	const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n")) : NULL;
	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

pid_t python_inner_tid(pid_t pid, pid_t tid)
{
	return innermost_number(pid, tid, "\nNSpid:");
}

/* Counted from 1; 0 if there is no room for it. */
static uint32_t captures_number_namespace(struct python_captures *captures,
					  struct pid_namespace namespace)
{
	for (uint32_t i = 0, first = 0; i < PYTHON_MAX_NAMESPACES; i++) {
		struct pid_namespace *listed = &captures->namespaces.items[i];
		if (!listed->inode) {
			*listed = namespace;
			ebpf_map_update(ebpf_map_fd(captures->ebpf, "namespaces"), &first,
					&captures->namespaces);
		}
		if (listed->inode == namespace.inode)
			return i + 1;
	}
	return 0;
}

struct error *python_captures_follow(struct python_captures *captures, pid_t pid, pid_t tid,
				     const struct python_layout *layout,
				     struct python_process_key *key)
{
	if (!captures->ebpf && !captures->problem)
		captures->problem = captures_load(captures);
	if (captures->problem)
		return error_copy(captures->problem);

	AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/ns/pid", pid, tid);
	struct stat status;
	if (stat(path, &status) != 0)
		return error_from_errno(errno, _("cannot open %s"), path);
	struct python_process process = {*layout, {status.st_dev, status.st_ino}, (uint32_t)pid};
	*key = (struct python_process_key){0, (uint32_t)pid};
	if (!captures->is_in_first_namespace)
		*key = (struct python_process_key){
			captures_number_namespace(captures, process.namespace),
			(uint32_t)innermost_number(pid, tid, "\nNStgid:")};
	int errnum =
		!captures->is_in_first_namespace && !key->namespace
			? E2BIG
			: ebpf_map_update(ebpf_map_fd(captures->ebpf, "processes"), key, &process);
	return errnum ? error_create(_("there are more Python programs than BPF can follow"))
		      : NULL;
}

void python_captures_unfollow(struct python_captures *captures, struct python_process_key key,
			      pid_t pid)
{
	int processes = ebpf_map_fd(captures->ebpf, "processes");
	struct python_process process;
	if (ebpf_map_lookup(processes, &key, &process) == 0 && process.pid == (uint32_t)pid)
		ebpf_map_delete(processes, &key);
}

static void captures_drain(struct python_captures *captures)
{
	captures->drained_ns = clock_now_ns();
	vector_for_each (queue, &captures->by_cpu) {
		if (!queue->next)
			continue;
		queue->bytes.count -= queue->next;
		memmove(queue->bytes.items, queue->bytes.items + queue->next, queue->bytes.count);
		queue->next = 0;
	}
	ring_buffer__consume(captures->ring);
}

static const struct python_stack *queue_at(const struct stack_queue *queue, size_t offset)
{
	return offset < queue->bytes.count ? (const void *)(queue->bytes.items + offset) : NULL;
}

/* The kernel stamps a sample before the program runs or after, by its version and the event. */
static uint64_t stack_distance_ns(const struct python_stack *stack, uint64_t time_ns)
{
	return time_ns < stack->began_ns   ? stack->began_ns - time_ns
	       : time_ns > stack->ended_ns ? time_ns - stack->ended_ns
					   : 0;
}

const struct python_stack *python_captures_find(struct python_captures *captures,
						const struct record *sample)
{
	if (sample->time_ns >= captures->drained_ns - MAX_DISTANCE_NS || !captures->drained_ns)
		captures_drain(captures);
	if (sample->cpu < 0 || (size_t)sample->cpu >= captures->by_cpu.count)
		return NULL;
	struct stack_queue *queue = &captures->by_cpu.items[sample->cpu];
	uint64_t time_ns = sample->time_ns - (uint64_t)captures->clock_offset_ns;
	const struct python_stack *stack = queue_at(queue, queue->next), *next;
	while (stack && (next = queue_at(queue, queue->next + python_stack_bytes(stack))) &&
	       (next->ended_ns <= time_ns ||
		stack_distance_ns(next, time_ns) < stack_distance_ns(stack, time_ns))) {
		queue->next += python_stack_bytes(stack);
		stack = next;
	}
	if (!stack || stack->pid != (uint32_t)sample->pid ||
	    stack_distance_ns(stack, time_ns) > MAX_DISTANCE_NS)
		return NULL;
	return stack;
}
