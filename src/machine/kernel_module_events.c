/* Watches the module_load and module_free tracepoints on every CPU. */
#include "machine/kernel_module_events.h"

#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "tracefs/tracepoint.h"

enum { EVENT_LOAD, EVENT_FREE, EVENT_COUNT };
enum { RING_PAGES = 2, MAX_RECORD_BYTES = 512 };

struct cpu_watch {
	int fds[EVENT_COUNT];
	struct perf_event_mmap_page *ring; /* NULL while the CPU is not watched */
	uint64_t enabled_ns;		   /* stands still once the CPU has been offline */
};

struct module_events {
	int epoll;
	size_t page_bytes;
	struct {
		uint64_t id;
		unsigned name_offset; /* of a __data_loc: the string's offset, then its length */
	} formats[EVENT_COUNT];
	VECTOR(struct cpu_watch) cpus;
};

static bool read_formats(struct module_events *events)
{
	static const char *const names[EVENT_COUNT] = {"module_load", "module_free"};
	struct tep_handle *formats = tep_alloc();
	size_t found = 0;
	for (; formats && found < EVENT_COUNT; found++) {
		struct tep_event *event;
		AUTO_ERROR struct error *err =
			tracepoint_load(formats, "module", names[found], &event);
		const struct tep_format_field *field = err ? NULL : tep_find_field(event, "name");
		if (!field)
			break;
		events->formats[found].id = (uint64_t)event->id;
		events->formats[found].name_offset = (unsigned)field->offset;
	}
	tep_free(formats);
	return found == EVENT_COUNT;
}

static void unwatch_cpu(const struct module_events *events, struct cpu_watch *watch)
{
	if (watch->ring)
		munmap(watch->ring, (1 + RING_PAGES) * events->page_bytes);
	for (size_t i = 0; i < EVENT_COUNT; i++)
		cleanup_close(&watch->fds[i]);
	*watch = (struct cpu_watch){.fds = {-1, -1}};
}

static bool watch_cpu(struct module_events *events, int cpu, struct cpu_watch *watch)
{
	*watch = (struct cpu_watch){.fds = {-1, -1}};
	for (size_t i = 0; i < EVENT_COUNT; i++) {
		struct perf_event_attr attributes = {
			.size = sizeof(attributes),
			.type = PERF_TYPE_TRACEPOINT,
			.config = events->formats[i].id,
			.sample_period = 1,
			.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
			.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
			.wakeup_events = 1,
			.use_clockid = 1,
			.clockid = CLOCK_MONOTONIC,
		};
		watch->fds[i] = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1,
					     PERF_FLAG_FD_CLOEXEC);
	}
	int owner = watch->fds[EVENT_LOAD];
	void *ring = mmap(NULL, (1 + RING_PAGES) * events->page_bytes, PROT_READ | PROT_WRITE,
			  MAP_SHARED, owner, 0);
	watch->ring = ring == MAP_FAILED ? NULL : ring;
	if (watch->ring && ioctl(watch->fds[EVENT_FREE], PERF_EVENT_IOC_SET_OUTPUT, owner) == 0 &&
	    epoll_ctl(events->epoll, EPOLL_CTL_ADD, owner,
		      &(struct epoll_event){.events = EPOLLIN}) == 0)
		return true;
	unwatch_cpu(events, watch);
	return false;
}

struct module_events *module_events_open(void)
{
	struct module_events *events = xcalloc(1, sizeof(*events));
	events->epoll = epoll_create1(EPOLL_CLOEXEC);
	events->page_bytes = (size_t)getpagesize();
	bool is_watching = false;
	if (read_formats(events)) {
		vector_resize(&events->cpus, (size_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1));
		for (size_t cpu = 0; cpu < events->cpus.count; cpu++)
			is_watching |= watch_cpu(events, (int)cpu, &events->cpus.items[cpu]);
	}
	if (is_watching)
		return events;
	module_events_close(events);
	return NULL;
}

void module_events_close(struct module_events *events)
{
	vector_for_each (watch, &events->cpus)
		unwatch_cpu(events, watch);
	vector_deinit(&events->cpus);
	cleanup_close(&events->epoll);
	free(events);
}

int module_events_fd(const struct module_events *events)
{
	return events->epoll;
}

static bool has_records(const struct cpu_watch *watch)
{
	return watch->ring &&
	       __atomic_load_n(&watch->ring->data_head, __ATOMIC_ACQUIRE) != watch->ring->data_tail;
}

bool module_events_pending(const struct module_events *events)
{
	vector_for_each (watch, &events->cpus)
		if (has_records(watch))
			return true;
	return false;
}

void module_events_follow_cpus(struct module_events *events)
{
	for (size_t cpu = 0; cpu < events->cpus.count; cpu++) {
		struct cpu_watch *watch = &events->cpus.items[cpu], old = *watch;
		struct {
			uint64_t count, enabled_ns;
		} reading;
		if (has_records(watch))
			continue;
		if (watch->ring &&
		    read(watch->fds[0], &reading, sizeof(reading)) == sizeof(reading) &&
		    reading.enabled_ns != watch->enabled_ns) {
			watch->enabled_ns = reading.enabled_ns;
			continue;
		}
		/* In this order, since closing a tracepoint's last event waits for RCU. */
		watch_cpu(events, (int)cpu, watch);
		unwatch_cpu(events, &old);
	}
}

static void decode(const struct module_events *events, struct cursor record,
		   module_event_list *list)
{
	struct module_event event = {.time_ns = cursor_u64(&record)};
	uint32_t raw_bytes = cursor_u32(&record);
	struct cursor raw = cursor_split(&record, raw_bytes), field = raw;
	event.is_load = cursor_u16(&field) == events->formats[EVENT_LOAD].id;
	field = cursor_at(raw,
			  events->formats[event.is_load ? EVENT_LOAD : EVENT_FREE].name_offset);
	field = cursor_at(raw, cursor_u32(&field) & 0xffff);
	const char *name = cursor_string(&field);
	if (name) {
		snprintf(event.name, sizeof(event.name), "%s", name);
		vector_push(list, event);
	}
}

static void copy_from_ring(const struct module_events *events, const struct cpu_watch *watch,
			   uint64_t position, void *buffer, size_t size)
{
	const uint8_t *data = (const uint8_t *)watch->ring + events->page_bytes;
	for (size_t i = 0; i < size; i++)
		((uint8_t *)buffer)[i] = data[(position + i) % (RING_PAGES * events->page_bytes)];
}

static int compare_events(const void *a, const void *b)
{
	return COMPARE(((const struct module_event *)a)->time_ns,
		       ((const struct module_event *)b)->time_ns);
}

void module_events_take(struct module_events *events, module_event_list *list)
{
	/* Polling a perf event is what clears its readiness. */
	struct epoll_event ready[16];
	epoll_wait(events->epoll, ready, ARRAY_COUNT(ready), 0);
	vector_for_each (watch, &events->cpus) {
		while (has_records(watch)) {
			struct perf_event_header header;
			uint8_t body[MAX_RECORD_BYTES];
			uint64_t tail = watch->ring->data_tail;
			copy_from_ring(events, watch, tail, &header, sizeof(header));
			size_t size = MIN(header.size - sizeof(header), sizeof(body));
			copy_from_ring(events, watch, tail + sizeof(header), body, size);
			if (header.type == PERF_RECORD_SAMPLE)
				decode(events, cursor_over(body, size), list);
			__atomic_store_n(&watch->ring->data_tail, tail + header.size,
					 __ATOMIC_RELEASE);
		}
	}
	vector_sort(list, compare_events);
}
