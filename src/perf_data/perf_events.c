/* Names a recording's events, and joins those that a hybrid processor splits. */
#include "perf_data/perf_events.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "base/text.h"
#include "records/event_names.h"

enum { TRACING_MAGIC_BYTES = 10, MAX_NAME_BYTES = 120 };

void perf_events_name_tracepoint(struct perf_header *header, uint64_t id, const char *name)
{
	vector_for_each (event, &header->events)
		if (!event->name && *name && event->attr.type == PERF_TYPE_TRACEPOINT &&
		    event->attr.config == id)
			event->name = xstrndup(name, strnlen(name, 2 * (size_t)MAX_NAME_BYTES));
}

static void take_formats(struct perf_header *header, const char *system, struct cursor *data)
{
	for (uint32_t count = cursor_u32(data); count && !data->failed; count--) {
		struct cursor format = cursor_split(data, cursor_u64(data));
		char start[2 * MAX_NAME_BYTES] = {0}, name[MAX_NAME_BYTES + 1];
		cursor_copy(&format, start, MIN(format.left, sizeof(start) - 1));
		unsigned id;
		if (sscanf(start, "name: %120s ID: %9u", name, &id) != 2)
			continue;
		AUTO_FREE char *whole = xasprintf("%.*s:%s", MAX_NAME_BYTES, system, name);
		perf_events_name_tracepoint(header, id, whole);
	}
}

/* The layout is that of trace-cmd.dat.v6(5). */
void perf_events_take_tracing_data(struct perf_header *header, struct cursor data)
{
	cursor_bytes(&data, TRACING_MAGIC_BYTES);
	cursor_string(&data);			   /* the version */
	cursor_bytes(&data, 2 + sizeof(uint32_t)); /* byte order, and sizes of long and a page */
	for (int i = 0; i < 2; i++) {		   /* header_page and header_event */
		cursor_string(&data);
		cursor_bytes(&data, cursor_u64(&data));
	}
	take_formats(header, "ftrace", &data);
	for (uint32_t count = cursor_u32(&data); count && !data.failed; count--)
		take_formats(header, cursor_string(&data) ?: "", &data);
}

/* Gives "cycles:P" for "cpu_atom/cycles/P" and "cpu_atom/cycles:P/". NULL if it is of no core. */
static char *name_without_core(const char *name)
{
	static const char *const cores[] = {"cpu_*/*/*", "armv[789]_*/*/*", "apple_*_pmu/*/*"};
	for (size_t i = 0; i < ARRAY_COUNT(cores); i++) {
		if (fnmatch(cores[i], name, FNM_PATHNAME) != 0)
			continue;
		const char *inside = strchr(name, '/') + 1, *end = strchr(inside, '/');
		const char *modifiers = end + 1 + (end[1] == ':');
		return xasprintf("%.*s%s%s", (int)(end - inside), inside, *modifiers ? ":" : "",
				 modifiers);
	}
	return NULL;
}

/* What tells a kind of core: the PMU's number, in the type or in the configuration's upper half. */
static uint64_t kind_of_core(const struct perf_event_attr *attr)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	return is_generic ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;
}

/* The name that it shares with the same event on other kinds of core, or NULL. */
static char *shared_name(const struct recorded_event *event)
{
	char *name = name_without_core(event->name);
	bool names_core = event->attr.type != PERF_TYPE_RAW && event_is_hardware(&event->attr) &&
			  kind_of_core(&event->attr);
	return name ?: names_core ? xstrdup(event->name) : NULL;
}

static bool can_have_samples(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
		return false;
	return attr->sample_period || perf_attr_reads_group(attr);
}

/* The first event that this one is another core's part of, or NULL. */
static struct recorded_event *find_sibling(struct perf_header *header, const string_list *names,
					   size_t index)
{
	struct recorded_event *events = header->events.items;
	vector_for_each (first, &header->sampled) {
		if (!names->items[index] ||
		    !string_equal(names->items[*first], names->items[index]))
			continue;
		/* An event that was asked for twice stays two. */
		bool has_this_kind = false;
		for (size_t i = *first; i < index && !has_this_kind; i++)
			has_this_kind =
				events[i].number == events[*first].number &&
				kind_of_core(&events[i].attr) == kind_of_core(&events[index].attr);
		if (!has_this_kind)
			return &events[*first];
	}
	return NULL;
}

void perf_events_settle(struct perf_header *header)
{
	CLEANUP(string_list_deinit) string_list names = {0};
	for (uint32_t i = 0; i < header->events.count; i++) {
		struct recorded_event *event = &header->events.items[i];
		if (!event->name)
			event->name = event_name_of_attr(&event->attr);
		event->shown = event_describe(event->name, &event->attr);
		event->number = NOT_SAMPLED;
		vector_push(&names, shared_name(event));
		if (!can_have_samples(&event->attr))
			continue;
		struct recorded_event *sibling = find_sibling(header, &names, i);
		event->number = sibling ? sibling->number : (uint32_t)header->sampled.count;
		if (!sibling) {
			vector_push(&header->sampled, i);
			continue;
		}
		free(sibling->name);
		sibling->shown.name = sibling->name = xstrdup(names.items[i]);
	}
}
