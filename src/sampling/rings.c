/* Maps rings and merges their records. */
#include "sampling/rings.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "events/access.h"

/* Little enough to be still in the cache when it is copied. */
enum { MAX_WAKE_BYTES = 1 << 20 };

int ring_open(struct ring *ring, const struct perf_event_attr *owner, pid_t pid, uint32_t cpu,
	      size_t data_bytes)
{
	struct perf_event_attr attr = *owner;
	if (!attr.wakeup_events) {
		attr.watermark = 1;
		attr.wakeup_watermark = (uint32_t)MIN(data_bytes / 4, MAX_WAKE_BYTES);
	}
	AUTO_CLOSE int fd = perf_open(&attr, pid, (int)cpu, 0);
	if (fd < 0)
		return errno;
	size_t page_bytes = (size_t)getpagesize();
	void *area = mmap(NULL, page_bytes + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (area == MAP_FAILED)
		return errno == EPERM ? ENOMEM : errno;
	*ring = (struct ring){
		.fd = take_fd(&fd),
		.cpu = cpu,
		.control = area,
		.data = (const uint8_t *)area + page_bytes,
		.data_bytes = data_bytes,
	};
	return 0;
}

void ring_close(struct ring *ring)
{
	munmap(ring->control, (size_t)getpagesize() + ring->data_bytes);
	close(ring->fd);
}

bool ring_has_records(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) != ring->tail;
}

/* A ring with records to give. */
struct source {
	struct ring *ring;
	const struct perf_event_header *record;
	uint64_t time_ns;
	void *joined; /* for the one record that runs round the end */
};

/* Moves to the record at the ring's tail. False if there is none up to that time. */
static bool source_load(struct source *source, const struct record_layout *layout,
			uint64_t until_ns)
{
	struct ring *ring = source->ring;
	if (ring->tail == ring->head)
		return false;
	size_t offset = ring->tail & (ring->data_bytes - 1);
	source->record = (const struct perf_event_header *)(ring->data + offset);
	size_t size = source->record->size, before_end = ring->data_bytes - offset;
	if (size < sizeof(*source->record) || size > ring->head - ring->tail)
		return false;
	if (size > before_end) {
		source->joined = xreallocarray(source->joined, size, 1);
		memcpy(mempcpy(source->joined, source->record, before_end), ring->data,
		       size - before_end);
		source->record = source->joined;
	}
	source->time_ns = record_peek_time(layout, source->record);
	return source->time_ns <= until_ns;
}

static void sift_down(struct source *heap, size_t count, size_t parent)
{
	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		if (child + 1 < count && heap[child + 1].time_ns < heap[child].time_ns)
			child++;
		if (heap[parent].time_ns <= heap[child].time_ns)
			return;
		struct source swapped = heap[parent];
		heap[parent] = heap[child];
		heap[child] = swapped;
	}
}

/*
 * No waiting period is needed for order. Whatever caused a record (the mmap before a sample in
 * that code) was complete before that record was stamped, so before any head is read here.
 */
void rings_drain(ring_list *rings, const struct record_layout *layout, uint64_t until_ns,
		 void (*take)(void *context, const void *bytes), void *context)
{
	AUTO_FREE struct source *heap = xcalloc(rings->count, sizeof(*heap));
	size_t count = 0;
	vector_for_each (ring, rings) {
		ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
		heap[count] = (struct source){.ring = ring};
		if (source_load(&heap[count], layout, until_ns))
			count++;
		else
			free(heap[count].joined);
	}
	for (size_t i = count / 2; i-- > 0;)
		sift_down(heap, count, i);

	while (count) {
		struct ring *ring = heap->ring;
		take(context, heap->record);
		ring->tail += heap->record->size;
		__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
		if (!source_load(heap, layout, until_ns)) {
			free(heap->joined);
			*heap = heap[--count];
		}
		sift_down(heap, count, 0);
	}
}
