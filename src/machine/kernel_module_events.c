/* Watches the module_load and module_free tracepoints on every CPU. */
#include "machine/kernel_module_events.h"

#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "events/access.h"
#include "sampling/rings.h"
#include "tracefs/tracepoint.h"

enum { EVENT_LOAD, EVENT_FREE, EVENT_COUNT };
enum { RING_PAGES = 2 };
#define SAMPLE_TYPE (PERF_SAMPLE_TIME | PERF_SAMPLE_RAW)

struct module_events {
	int epoll;
	struct {
		uint64_t id;
		unsigned name_offset; /* of a __data_loc: the string's offset, then its length */
	} formats[EVENT_COUNT];
	ring_list rings;      /* of the CPUs that are watched; each is its EVENT_LOAD's */
	VECTOR(int) free_fds; /* for each ring, the EVENT_FREE that writes there too */
	uint32_t cpu_count;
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

static void unwatch(struct module_events *events, size_t index)
{
	ring_close(&events->rings.items[index]);
	close(events->free_fds.items[index]);
	vector_remove(&events->rings, index);
	vector_remove(&events->free_fds, index);
}

static void watch_cpu(struct module_events *events, uint32_t cpu)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_TRACEPOINT,
		.config = events->formats[EVENT_LOAD].id,
		.sample_period = 1,
		.sample_type = SAMPLE_TYPE,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.wakeup_events = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	struct ring ring;
	if (ring_open(&ring, &attributes, -1, cpu, RING_PAGES * (size_t)getpagesize()) != 0)
		return;
	attributes.config = events->formats[EVENT_FREE].id;
	AUTO_CLOSE int fd = perf_open(&attributes, -1, (int)cpu, 0);
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd) != 0 ||
	    epoll_ctl(events->epoll, EPOLL_CTL_ADD, ring.fd,
		      &(struct epoll_event){.events = EPOLLIN}) != 0) {
		ring_close(&ring);
		return;
	}
	vector_push(&events->rings, ring);
	vector_push(&events->free_fds, take_fd(&fd));
}

struct module_events *module_events_open(void)
{
	struct module_events *events = xcalloc(1, sizeof(*events));
	events->epoll = epoll_create1(EPOLL_CLOEXEC);
	events->cpu_count = (uint32_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	if (read_formats(events))
		module_events_follow_cpus(events);
	if (events->rings.count)
		return events;
	module_events_close(events);
	return NULL;
}

void module_events_close(struct module_events *events)
{
	while (events->rings.count)
		unwatch(events, events->rings.count - 1);
	vector_deinit(&events->rings);
	vector_deinit(&events->free_fds);
	cleanup_close(&events->epoll);
	free(events);
}

int module_events_fd(const struct module_events *events)
{
	return events->epoll;
}

bool module_events_pending(const struct module_events *events)
{
	vector_for_each (ring, &events->rings)
		if (ring_has_records(ring))
			return true;
	return false;
}

/* An event's time stands still once its CPU has been offline. */
static bool ring_still_runs(struct ring *ring)
{
	struct {
		uint64_t count, enabled_ns;
	} reading;
	if (read(ring->fd, &reading, sizeof(reading)) != sizeof(reading) ||
	    reading.enabled_ns == ring->enabled_ns)
		return false;
	ring->enabled_ns = reading.enabled_ns;
	return true;
}

void module_events_follow_cpus(struct module_events *events)
{
	for (uint32_t cpu = 0; cpu < events->cpu_count; cpu++) {
		size_t index = 0, count = events->rings.count;
		while (index < count && events->rings.items[index].cpu != cpu)
			index++;
		struct ring *ring = index < count ? &events->rings.items[index] : NULL;
		if (ring && (ring_has_records(ring) || ring_still_runs(ring)))
			continue;
		/* In this order, since closing a tracepoint's last event waits for RCU. */
		watch_cpu(events, cpu);
		if (index < count)
			unwatch(events, index);
	}
}

struct taking {
	const struct module_events *events;
	module_event_list *list;
};

static void take_record(void *context, const void *bytes)
{
	const struct taking *taking = context;
	const struct module_events *events = taking->events;
	const struct perf_event_header *header = bytes;
	if (header->type != PERF_RECORD_SAMPLE)
		return;
	struct cursor record = cursor_over(header + 1, header->size - sizeof(*header));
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
		vector_push(taking->list, event);
	}
}

void module_events_take(struct module_events *events, module_event_list *list)
{
	/* Polling a perf event is what clears its readiness. */
	struct epoll_event ready[16];
	epoll_wait(events->epoll, ready, ARRAY_COUNT(ready), 0);
	const struct record_layout layout = {.sample_type = SAMPLE_TYPE};
	rings_drain(&events->rings, &layout, UINT64_MAX, take_record,
		    &(struct taking){events, list});
}
