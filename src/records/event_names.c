/* Tables of event names. */
#include "records/event_names.h"

#include "base/memory.h"
#include "base/text.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct named_event {
	const char *name, *alias;
	uint32_t type, config;
} named_events[] = {
	{"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
	{"instructions", NULL, HARDWARE(INSTRUCTIONS)},
	{"cache-references", NULL, HARDWARE(CACHE_REFERENCES)},
	{"cache-misses", NULL, HARDWARE(CACHE_MISSES)},
	{"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-misses", NULL, HARDWARE(BRANCH_MISSES)},
	{"bus-cycles", NULL, HARDWARE(BUS_CYCLES)},
	{"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
	{"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
	{"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES)},
	{"cpu-clock", NULL, SOFTWARE(CPU_CLOCK)},
	{"task-clock", NULL, SOFTWARE(TASK_CLOCK)},
	{"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
	{"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN)},
	{"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ)},
	{"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
	{"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
	{"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS)},
	{"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS)},
};

/* In the order of enum perf_hw_cache_id; then by operation and result. */
static const char *const caches[] = {"L1-dcache-", "L1-icache-", "LLC-", "dTLB-",
				     "iTLB-",	   "branch-",	 "node-"};
static const char *const cache_accesses[][2] = {
	{"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static bool parse_cache_event(const char *name, struct perf_event_attr *attr)
{
	for (size_t cache = 0; cache < ARRAY_COUNT(caches); cache++) {
		if (!string_starts_with(name, caches[cache]))
			continue;
		for (size_t i = 0; i < 2 * ARRAY_COUNT(cache_accesses); i++) {
			if (strcmp(name + strlen(caches[cache]), cache_accesses[i / 2][i % 2]) != 0)
				continue;
			attr->type = PERF_TYPE_HW_CACHE;
			attr->config = cache | (i / 2) << 8 | (i % 2) << 16;
			return true;
		}
	}
	return false;
}

bool event_name_find(const char *name, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_COUNT(named_events); i++) {
		const struct named_event *event = &named_events[i];
		if (string_equal(name, event->name) || string_equal(name, event->alias)) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	uint64_t raw;
	if (name[0] != 'r' || !string_to_u64(name + 1, 16, &raw))
		return parse_cache_event(name, attr);
	attr->type = PERF_TYPE_RAW;
	attr->config = raw;
	return true;
}

void event_names_list(uint32_t type, string_list *names)
{
	for (size_t i = 0; i < ARRAY_COUNT(named_events); i++)
		if (named_events[i].type == type)
			vector_push(names, xstrdup(named_events[i].name));
	for (size_t cache = 0; type == PERF_TYPE_HW_CACHE && cache < ARRAY_COUNT(caches); cache++)
		for (size_t i = 0; i < 2 * ARRAY_COUNT(cache_accesses); i++)
			vector_push(names,
				    xasprintf("%s%s", caches[cache], cache_accesses[i / 2][i % 2]));
}

static bool is_event(const struct perf_event_attr *attr, uint32_t type, uint32_t config)
{
	/* On a hybrid processor the upper half holds the kind of core. */
	return attr->type == type && (attr->config & PERF_HW_EVENT_MASK) == config;
}

char *event_name_of_attr(const struct perf_event_attr *attr)
{
	const char *modifier = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
	for (size_t i = 0; i < ARRAY_COUNT(named_events); i++)
		if (is_event(attr, named_events[i].type, named_events[i].config))
			return xasprintf("%s%s", named_events[i].name, modifier);
	return xasprintf("type=%u,config=%#llx%s", attr->type, (unsigned long long)attr->config,
			 modifier);
}

struct sampled_event event_describe(const char *name, const struct perf_event_attr *attr)
{
	bool is_clock = is_event(attr, SOFTWARE(CPU_CLOCK)) || is_event(attr, SOFTWARE(TASK_CLOCK));
	return (struct sampled_event){
		.name = name,
		.frequency_hz = attr->freq ? attr->sample_freq : 0,
		.period = attr->freq ? 0 : attr->sample_period,
		.measures_cpu_time = is_clock || is_event(attr, HARDWARE(CPU_CYCLES)) ||
				     is_event(attr, HARDWARE(REF_CPU_CYCLES)),
		.period_is_ns = is_clock,
		.span = event_name_span(name ?: ""),
		.is_user_only = attr->exclude_kernel,
		.is_kernel_only = attr->exclude_user,
	};
}

bool event_is_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}
