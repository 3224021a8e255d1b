/* Loads the program that copies Python's frames, and pairs what it copied with the samples. */
#include "python/python_capture.h"

#include <errno.h>
#include <sys/stat.h>
#ifdef HAVE_BPF
#include <bpf/libbpf.h>
#endif

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "ebpf/ebpf.h"
#include "events/cpus.h"
#include "files/file.h"
#include "sampling/procfs.h"

/* PROC_PID_INIT_INO, which the kernel has never changed. */
#define FIRST_PID_NAMESPACE_INODE 0xeffffffcU
/* The program runs microseconds from its sample's time, unless a virtual CPU is held up. */
#define MAX_DISTANCE_NS (500 * NS_PER_US)
/* The stack of a hit may be asked for again, once DWARF has been read. */
#define KEEP_FOR_PROBES_NS (2 * NS_PER_SECOND)
enum { MAX_WAITING_BYTES = 64 << 20, MAX_INNER_TIDS = 1 << 14 };

static const uint8_t image[] = {
#include "python/python_capture.bpf.inc"
};

/* Stacks of one CPU and kind, oldest first. Those before `first` are gone. */
struct stack_queue {
	VECTOR(struct python_stack *) stacks;
	size_t first;
};

struct python_captures {
	struct sampler *sampler;
	struct program_post *post;
	struct ebpf *ebpf, *for_tracepoints;
	bool expects_tracepoints;
	struct error *problem; /* why it could not be loaded */
	struct ring_buffer *ring;
	bool is_in_first_namespace;
	struct python_namespaces namespaces;
	int64_t clock_offset_ns;
	uint64_t drained_ns;
	VECTOR(struct stack_queue) queues; /* two for each CPU: of samples, and of probes */
	size_t queued_bytes;
	struct u64_map inner_tids; /* plus one */
};

static void drop_oldest(struct python_captures *captures, struct stack_queue *queue)
{
	struct python_stack *oldest = queue->stacks.items[queue->first++];
	captures->queued_bytes -= python_stack_bytes(oldest);
	free(oldest);
	if (queue->first < queue->stacks.count / 2)
		return;
	queue->stacks.count -= queue->first;
	memmove(queue->stacks.items, queue->stacks.items + queue->first,
		queue->stacks.count * sizeof(struct python_stack *));
	queue->first = 0;
}

#ifdef HAVE_BPF
static int queue_stack(void *context, void *bytes, size_t size)
{
	struct python_captures *captures = context;
	const struct python_stack *stack = bytes;
	if (size < offsetof(struct python_stack, frames) || size != python_stack_bytes(stack) ||
	    stack->cpu >= MAX_CPUS)
		return 0;
	if (2 * (size_t)stack->cpu >= captures->queues.count)
		vector_resize(&captures->queues, 2 * ((size_t)stack->cpu + 1));
	struct stack_queue *queue = &captures->queues.items[2 * stack->cpu + stack->is_of_probe];
	vector_push(&queue->stacks, xmemdup(stack, size));
	captures->queued_bytes += size;
	while (captures->queued_bytes > MAX_WAITING_BYTES && queue->first < queue->stacks.count)
		drop_oldest(captures, queue);
	return 0;
}
#define open_ring(captures)                                                                        \
	ring_buffer__new(ebpf_map_fd((captures)->ebpf, "stacks"), queue_stack, captures, NULL)
#else
#define open_ring(captures) NULL
#define ring_buffer__consume(ring) (void)(ring)
#define ring_buffer__free(ring) (void)(ring)
#endif

struct python_captures *python_captures_create(void)
{
	struct python_captures *captures = xcalloc(1, sizeof(*captures));
	captures->post = program_post_create();
	return captures;
}

struct program_post *python_captures_post(const struct python_captures *captures)
{
	return captures->post;
}

void python_captures_set_sampler(struct python_captures *captures, struct sampler *sampler)
{
	captures->sampler = sampler;
}

void python_captures_destroy(struct python_captures *captures)
{
	if (!captures)
		return;
	ring_buffer__free(captures->ring);
	ebpf_destroy(captures->for_tracepoints);
	ebpf_destroy(captures->ebpf);
	error_destroy(captures->problem);
	program_post_release(captures->post);
	vector_for_each (queue, &captures->queues) {
		while (queue->first < queue->stacks.count)
			drop_oldest(captures, queue);
		vector_deinit(&queue->stacks);
	}
	vector_deinit(&captures->queues);
	u64_map_deinit(&captures->inner_tids);
	free(captures);
}

/* Apart from the program for samples, as the verifier takes as long again for each of these. */
static struct error *load_for_tracepoints(struct python_captures *captures,
					  struct sample_programs *programs)
{
	TRY(ebpf_open("python_capture", image, sizeof(image), &captures->for_tracepoints));
	ebpf_leave_out_program(captures->for_tracepoints, "at_sample");
	TRY(ebpf_share_maps(captures->for_tracepoints, captures->ebpf));
	TRY(ebpf_load(captures->for_tracepoints));
	programs->tracepoint = ebpf_program_fd(captures->for_tracepoints, "at_tracepoint");
	programs->kprobe = ebpf_program_fd(captures->for_tracepoints, "at_probe");
	return NULL;
}

static struct error *captures_hand_out(struct python_captures *captures)
{
	struct sample_programs programs = {ebpf_program_fd(captures->ebpf, "at_sample"), -1, -1};
	if (captures->expects_tracepoints)
		TRY(load_for_tracepoints(captures, &programs));
	if (captures->sampler)
		TRY(sampler_run_at_samples(captures->sampler, programs));
	if (captures->expects_tracepoints)
		program_post_fill(captures->post, programs);
	return NULL;
}

struct error *python_captures_expect_tracepoints(struct python_captures *captures)
{
	if (captures->expects_tracepoints)
		return NULL;
	captures->expects_tracepoints = true;
	return captures->ebpf && !captures->problem ? captures_hand_out(captures) : NULL;
}

static struct error *captures_load(struct python_captures *captures)
{
	TRY(ebpf_open("python_capture", image, sizeof(image), &captures->ebpf));
	ebpf_leave_out_program(captures->ebpf, "at_tracepoint");
	ebpf_leave_out_program(captures->ebpf, "at_probe");
	TRY(ebpf_load(captures->ebpf));
	captures->ring = open_ring(captures);
	if (!captures->ring)
		return error_from_errno(errno, _("cannot open the rings for samples"));
	struct stat ours;
	captures->is_in_first_namespace =
		stat("/proc/self/ns/pid", &ours) != 0 || ours.st_ino == FIRST_PID_NAMESPACE_INODE;
	captures->clock_offset_ns = procfs_clock_offset_ns();
	return captures_hand_out(captures);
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
	ring_buffer__consume(captures->ring);
}

void python_captures_advance(struct python_captures *captures, uint64_t time_ns)
{
	if (!captures->ring)
		return;
	captures_drain(captures);
	for (size_t i = 0; i < captures->queues.count; i++) {
		struct stack_queue *queue = &captures->queues.items[i];
		uint64_t now_ns = (i % 2 ? captures->drained_ns : time_ns) -
				  (uint64_t)captures->clock_offset_ns;
		uint64_t keep_ns = i % 2 ? KEEP_FOR_PROBES_NS : 2 * MAX_DISTANCE_NS;
		while (queue->first < queue->stacks.count &&
		       queue->stacks.items[queue->first]->ended_ns + keep_ns < now_ns)
			drop_oldest(captures, queue);
	}
}

/* The kernel stamps a sample before the program runs or after, by its version and the event. */
static uint64_t stack_distance_ns(const struct python_stack *stack, uint64_t time_ns)
{
	return time_ns < stack->began_ns   ? stack->began_ns - time_ns
	       : time_ns > stack->ended_ns ? time_ns - stack->ended_ns
					   : 0;
}

/* The index of the first stack that ended at that time or later. */
static size_t queue_search(const struct stack_queue *queue, uint64_t time_ns)
{
	size_t low = queue->first, high = queue->stacks.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (queue->stacks.items[middle]->ended_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_of_thread(struct python_captures *captures, const struct python_stack *stack,
			 const struct record *sample)
{
	if (captures->is_in_first_namespace || stack->pid != (uint32_t)sample->pid)
		return stack->tid == (uint32_t)sample->tid && stack->pid == (uint32_t)sample->pid;
	if (stack->inner_tid == (uint32_t)sample->tid)
		return true;
	/* Its namespace is below ours. */
	if (captures->inner_tids.count > MAX_INNER_TIDS)
		u64_map_deinit(&captures->inner_tids);
	struct u64_map_entry *known = u64_map_insert(
		&captures->inner_tids, (uint64_t)stack->tid << 32 | (uint32_t)sample->tid);
	if (!known->value)
		known->value = 1ULL + (uint32_t)python_inner_tid(sample->pid, sample->tid);
	return known->value == 1ULL + stack->inner_tid;
}

const struct python_stack *python_captures_find(struct python_captures *captures,
						const struct record *sample)
{
	if (sample->time_ns + MAX_DISTANCE_NS >= captures->drained_ns)
		captures_drain(captures);
	if (sample->cpu < 0 || 2 * (size_t)sample->cpu >= captures->queues.count)
		return NULL;
	uint64_t time_ns = sample->time_ns - (uint64_t)captures->clock_offset_ns;
	const struct python_stack *nearest = NULL;
	for (size_t kind = 0; kind < 2; kind++) {
		const struct stack_queue *queue =
			&captures->queues.items[2 * (size_t)sample->cpu + kind];
		size_t after = queue_search(queue, time_ns);
		for (size_t i = after - (after > queue->first);
		     i <= after && i < queue->stacks.count; i++) {
			const struct python_stack *stack = queue->stacks.items[i];
			if (!nearest ||
			    stack_distance_ns(stack, time_ns) < stack_distance_ns(nearest, time_ns))
				nearest = stack;
		}
	}
	return nearest && stack_distance_ns(nearest, time_ns) <= MAX_DISTANCE_NS &&
			       is_of_thread(captures, nearest, sample)
		       ? nearest
		       : NULL;
}
