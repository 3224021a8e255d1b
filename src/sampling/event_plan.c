/* Chooses events, rates and ring sizes. */
#include "sampling/event_plan.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "files/file.h"
#include "records/event_names.h"

enum {
	DEFAULT_RATE_HZ = 999,
	DEFAULT_BOX_RATE_HZ = 8000, /* of all CPUs together */
	MIN_DEFAULT_RATE_HZ = 19,
	EXPECTED_SWITCH_RATE_HZ = 3000,
	MAX_STACK_BYTES = 65528, /* a record's size has 16 bits */
	/* Enough to find the caller of a function that has not set its frame pointer. */
	FP_STACK_BYTES = 256,
	SAMPLE_BYTES_WITHOUT_STACK = 512,

	RING_FILLS_PER_SECOND = 8, /* a ring should last for an eighth of a second */
	MIN_RING_SAMPLES = 120,
	MIN_WANTED_RING_BYTES = 512 << 10,
	MAX_WANTED_RING_BYTES = 64 << 20,
	MAX_ALL_RINGS_BYTES = 256 << 20,
	HIT_RING_BYTES = 2 << 20,
	HIT_STACK_RING_BYTES = 32 << 20, /* for a burst of a thousand hits */
	MAX_ALL_HIT_RINGS_BYTES = 32 << 20,
	/* Rings that came out smaller must still last this share of a second, and hold a few. */
	MAX_RING_FILLS_PER_SECOND = 16,
	FEWEST_RING_SAMPLES = 4,
};

#define COMMON_FIELDS                                                                              \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_CPU)

static struct perf_event_attr common_attr(const struct event_plan *plan)
{
	struct perf_event_attr attr = perf_dummy_attr();
	attr.sample_type = COMMON_FIELDS;
	attr.sample_id_all = 1;
	attr.inherit = !plan->is_cpu_wide;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (plan->access.has_lost_count)
		attr.read_format |= PERF_FORMAT_LOST;
	return attr;
}

void event_plan_carry_side_records(const struct event_plan *plan, struct perf_event_attr *attr)
{
	attr->comm = attr->comm_exec = attr->task = 1;
	if (!plan->reports_mappings)
		return;
	attr->mmap = attr->mmap2 = 1;
	attr->ksymbol = plan->access.has_ksymbols && !plan->access.refusal[PERF_RIGHT_KERNEL];
	attr->cgroup = plan->access.has_cgroups;
	/*
	 * Once one event has asked for build IDs, the kernel flags the same record for the events
	 * after it as if it held one. Across the box that would mislead every other profiler.
	 */
	attr->build_id = plan->access.has_build_ids && !plan->is_cpu_wide;
}

static void ask_for_registers(struct perf_event_attr *attr)
{
	const struct arch *arch = arch_of_running_kernel();
	if (!arch)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = arch_perf_register_mask(arch);
}

static void ask_for_stacks(const struct event_plan *plan, struct perf_event_attr *attr)
{
	attr->sample_max_stack = plan->max_stack;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (plan->call_graph == CALL_GRAPH_NONE) {
		/* Only its stack tells the idle loop from an interrupt on an idle CPU. */
		attr->exclude_callchain_user = 1;
		if (plan->is_cpu_wide)
			attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		return;
	}
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	ask_for_registers(attr);
	if (attr->sample_regs_user) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = plan->stack_bytes;
	}
}

static void set_rate(const struct event_plan *plan, struct perf_event_attr *attr,
		     uint64_t frequency_hz, uint64_t period)
{
	attr->freq = frequency_hz != 0;
	if (!frequency_hz) {
		/* With PERF_SAMPLE_PERIOD too, a software event would be sampled at every count. */
		attr->sample_period = MAX(period, 1);
		return;
	}
	attr->sample_freq = MIN(frequency_hz, plan->max_rate_hz);
	attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void event_derive(struct planned_event *event, uint32_t number)
{
	event->layout = record_layout_of_attr(&event->attr, number);
	event->shown = event_describe(event->name, &event->attr);
}

static struct planned_event *event_append(struct event_plan *plan, const char *name)
{
	struct planned_event *event = xcalloc(1, sizeof(*event));
	event->name = xstrdup(name);
	event->attr = common_attr(plan);
	event->attr.exclude_kernel = event->attr.exclude_hv = 0;
	vector_push(&plan->events, event);
	return event;
}

static void spec_rename(struct event_spec *spec, char *name)
{
	free(spec->name);
	spec->name = name;
}

static void fall_back_from_cycles(struct event_spec *spec, struct notes *notes)
{
	struct event_encoding *encoding = spec->encodings.items;
	if (spec->encodings.count > 1 || encoding->type != PERF_TYPE_HARDWARE ||
	    encoding->config[0] != PERF_COUNT_HW_CPU_CYCLES || perf_access_has_pmu())
		return;
	struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
				       .config = PERF_COUNT_SW_CPU_CLOCK};
	encoding->type = attr.type;
	encoding->config[0] = attr.config;
	spec->is_of_core = false;
	event_modifiers_apply(&spec->modifiers, &attr);
	spec_rename(spec, event_name_of_attr(&attr));
	notes_add(notes,
		  error_with_kind(
			  error_create(_("this machine cannot count cycles: using cpu-clock")),
			  ERROR_ASIDE));
}

static void keep_to_one_side(struct event_spec *spec, const struct sampling_options *options)
{
	/* Threads always leave the CPU in the kernel, so their waits have no side. */
	if ((!options->only_user && !options->only_kernel) || event_name_span(spec->name) ||
	    spec->modifiers.user || spec->modifiers.kernel)
		return;
	spec_rename(spec, event_name_with_modifiers(spec->name, options->only_user ? "u" : "k"));
	spec->modifiers.user = options->only_user;
	spec->modifiers.kernel = options->only_kernel;
}

static struct error *leave_out_forbidden_kernel(const struct event_plan *plan,
						struct event_spec *spec, struct notes *notes)
{
	struct perf_event_attr asked = {0};
	event_modifiers_apply(&spec->modifiers, &asked);
	if (asked.exclude_kernel || !plan->access.refusal[PERF_RIGHT_KERNEL])
		return NULL;
	struct error *refusal = perf_access_explain(&plan->access, PERF_RIGHT_KERNEL);
	if (asked.exclude_user)
		return refusal;
	notes_add(notes, error_wrap(refusal, _("showing only user code")));
	if (!spec->modifiers.user && spec->encodings.items->type != PERF_TYPE_TRACEPOINT &&
	    !event_name_span(spec->name))
		spec_rename(spec, event_name_with_modifiers(spec->name, "u"));
	spec->modifiers.user = true;
	spec->modifiers.kernel = false;
	return NULL;
}

/* Is there an event whose samples can stand for all of a thread's time on the CPU? */
static bool plan_has_cpu_time(const struct event_plan *plan)
{
	vector_for_each (event, &plan->events)
		if ((*event)->shown.measures_cpu_time)
			return true;
	return false;
}

static struct error *plan_spec(struct event_plan *plan, struct event_spec *spec,
			       const struct sampling_options *options, uint64_t default_hz,
			       struct notes *notes)
{
	fall_back_from_cycles(spec, notes);
	keep_to_one_side(spec, options);
	TRY(leave_out_forbidden_kernel(plan, spec, notes));
	struct planned_event *event = event_append(plan, spec->name);
	struct perf_event_attr *attr = &event->attr;
	event_modifiers_apply(&spec->modifiers, attr);
	attr->pinned &= !spec->joins_group;

	uint32_t type = spec->encodings.items->type;
	bool has_own_rate = spec->frequency_hz || spec->period;
	uint64_t frequency_hz = has_own_rate ? spec->frequency_hz : options->frequency_hz;
	uint64_t period = has_own_rate ? spec->period : options->period;
	event->has_default_rate = !frequency_hz && !period && type != PERF_TYPE_TRACEPOINT;
	set_rate(plan, attr, event->has_default_rate ? default_hz : frequency_hz, period);
	ask_for_stacks(plan, attr);
	if (plan->access.has_cgroups)
		attr->sample_type |= PERF_SAMPLE_CGROUP;

	TRY(event_variants_find(spec, attr, plan->is_cpu_wide, notes, &event->variants));
	event_variant_apply(event->variants.items, attr);
	event_derive(event, (uint32_t)plan->events.count - 1);
	event->shown.measures_cpu_time |= spec->counts_cycles;
	event->is_on_pmu = type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT;
	event->has_long_periods = spec->is_of_core || event->shown.period_is_ns;
	event->joins_group = spec->joins_group;
	return NULL;
}

/* `text` is an event or a group. */
static struct error *plan_event(struct event_plan *plan, const char *text,
				const struct sampling_options *options, uint64_t default_hz,
				struct notes *notes)
{
	/* Waits come from events of their own; these two names only stand for their results. */
	enum event_span span = event_name_span(text);
	if (span == SPAN_OFF_CPU || (span == SPAN_WALL && plan_has_cpu_time(plan))) {
		struct planned_event *event = event_append(plan, text);
		event->removed = true;
		event_derive(event, (uint32_t)plan->events.count - 1);
		return NULL;
	}
	CLEANUP(event_spec_list_deinit) event_spec_list specs = {0};
	TRY(event_spec_parse(span ? "cpu-clock" : text, &specs));
	if (span)
		spec_rename(specs.items, xstrdup(text));
	vector_for_each (spec, &specs)
		TRY(plan_spec(plan, spec, options, default_hz, notes));
	return NULL;
}

bool event_plan_wants_filter(const struct event_plan *plan)
{
	vector_for_each (event, &plan->events)
		if ((*event)->has_long_periods)
			return !plan->is_cpu_wide;
	return false;
}

/* A tracepoint runs only programs of its own kind. */
static bool group_takes_filter(struct planned_event *const *members, size_t count)
{
	bool has_long_periods = false;
	for (size_t i = 0; i < count; i++) {
		if (members[i]->attr.type == PERF_TYPE_TRACEPOINT)
			return false;
		has_long_periods |= members[i]->has_long_periods;
	}
	return has_long_periods;
}

void event_plan_use_filter(struct event_plan *plan)
{
	struct planned_event **events = plan->events.items;
	for (size_t first = 0, end; first < plan->events.count; first = end) {
		for (end = first + 1; end < plan->events.count && events[end]->joins_group; end++)
			continue;
		bool is_served = group_takes_filter(events + first, end - first);
		for (size_t i = first; is_served && i < end; i++) {
			events[i]->is_filtered = true;
			events[i]->attr.inherit = 0;
			events[i]->attr.exclude_idle |= events[i]->shown.period_is_ns;
		}
	}
}

bool event_plan_reread_max_rate(struct event_plan *plan)
{
	uint64_t before_hz = plan->max_rate_hz;
	plan->max_rate_hz = (uint64_t)MAX(
		file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX), 1);
	return plan->max_rate_hz < before_hz;
}

bool event_plan_has_span(const struct event_plan *plan)
{
	vector_for_each (event, &plan->events)
		if ((*event)->shown.span)
			return true;
	return false;
}

struct error *event_plan_add_spans(struct event_plan *plan, struct notes *notes)
{
	static const char *const names[] = {[SPAN_NONE] = "cpu-clock",
					    [SPAN_OFF_CPU] = OFF_CPU_EVENT_NAME,
					    [SPAN_WALL] = WALL_EVENT_NAME};
	bool has[ARRAY_COUNT(names)] = {0};
	vector_for_each (event, &plan->events)
		has[(*event)->shown.span] |=
			(*event)->shown.span || (*event)->shown.measures_cpu_time;
	for (size_t span = 0; span < ARRAY_COUNT(names); span++)
		if (!has[span])
			TRY(plan_event(plan, names[span], &(struct sampling_options){0},
				       plan->clock_rate_hz, notes));
	return NULL;
}

void event_plan_add_tracepoint(struct event_plan *plan, const struct tracepoint_request *request)
{
	struct planned_event *event = event_append(plan, request->name);
	struct perf_event_attr *attr = &event->attr;
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = request->id;
	event->filter = xstrdup_or_null(request->filter);
	attr->exclude_kernel = plan->access.refusal[PERF_RIGHT_KERNEL] != 0;
	set_rate(plan, attr, request->frequency_hz, request->period);
	if (request->with_fields)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (request->with_registers)
		ask_for_registers(attr);
	if (request->with_stacks)
		ask_for_stacks(plan, attr);
	if (request->with_stacks && plan->access.has_cgroups)
		attr->sample_type |= PERF_SAMPLE_CGROUP;
	event_derive(event, (uint32_t)plan->events.count - 1);
}

void event_plan_restore(struct event_plan *plan, uint32_t event, uint64_t period)
{
	struct planned_event *planned = plan->events.items[event];
	planned->removed = false;
	set_rate(plan, &planned->attr, 0, period);
	event_derive(planned, event);
}

static size_t power_of_two_from(uint64_t least)
{
	size_t bytes = (size_t)getpagesize();
	while (bytes < least)
		bytes *= 2;
	return bytes;
}

static size_t share_of_total(size_t bytes, size_t total_bytes, uint32_t cpu_count)
{
	while (bytes > MIN_WANTED_RING_BYTES && (uint64_t)bytes * cpu_count > total_bytes)
		bytes /= 2;
	return bytes;
}

static size_t sample_bytes(const struct event_plan *plan)
{
	return plan->stack_bytes + SAMPLE_BYTES_WITHOUT_STACK;
}

/* Samples a second on a busy CPU, where the event's attributes tell. */
static uint64_t expected_rate_hz(const struct sampled_event *event)
{
	if (event->period_is_ns && event->period)
		return NS_PER_SECOND / event->period;
	return event->frequency_hz ? event->frequency_hz : DEFAULT_BOX_RATE_HZ / 2;
}

static size_t wanted_ring_bytes(const struct event_plan *plan, uint32_t cpu_count)
{
	uint64_t rate_hz = 0;
	vector_for_each (event, &plan->events)
		rate_hz += (*event)->removed ? 0 : expected_rate_hz(&(*event)->shown);
	if (event_plan_has_span(plan) && !plan->access.refusal[PERF_RIGHT_KERNEL])
		rate_hz += EXPECTED_SWITCH_RATE_HZ;
	uint64_t bytes =
		MAX(rate_hz / RING_FILLS_PER_SECOND, MIN_RING_SAMPLES) * sample_bytes(plan);
	return share_of_total(
		power_of_two_from(CLAMP(bytes, MIN_WANTED_RING_BYTES, MAX_WANTED_RING_BYTES)),
		MAX_ALL_RINGS_BYTES, cpu_count);
}

/* A sample that is larger than its ring would never be written. */
static void fit_stack_copy(struct event_plan *plan, struct notes *notes)
{
	size_t room = plan->ring_bytes / FEWEST_RING_SAMPLES;
	if (sample_bytes(plan) <= room)
		return;
	plan->stack_bytes = (uint32_t)(room - SAMPLE_BYTES_WITHOUT_STACK);
	vector_for_each (event, &plan->events)
		if ((*event)->attr.sample_stack_user)
			(*event)->attr.sample_stack_user = plan->stack_bytes;
	notes_add(notes, error_create(_("rings of %zu KiB leave room for only %u bytes of each "
					"stack: deep stacks will be truncated"),
				      plan->ring_bytes >> 10, plan->stack_bytes));
}

void event_plan_shrink_rings(struct event_plan *plan, size_t ring_bytes, uint32_t cpu_count,
			     struct notes *notes)
{
	uint64_t wanted_kib =
		((uint64_t)plan->ring_bytes + (uint64_t)getpagesize()) * cpu_count >> 10;
	struct error *note = error_create(
		_("the limit on locked memory allows rings of %zu KiB, not %zu KiB: samples may be "
		  "lost"),
		ring_bytes >> 10, plan->ring_bytes >> 10);
	notes_add(notes,
		  error_advise(note, _("Allow more with: sudo prlimit --pid $$ --memlock=%llu"),
			       (unsigned long long)wanted_kib << 10));
	plan->ring_bytes = ring_bytes;
	fit_stack_copy(plan, notes);

	/* Odd, so that it does not keep step with timers. */
	uint64_t bearable_hz = ring_bytes / sample_bytes(plan) * MAX_RING_FILLS_PER_SECOND - 1;
	for (uint32_t i = 0; i < plan->events.count; i++) {
		struct planned_event *event = plan->events.items[i];
		if (!event->has_default_rate || event->attr.sample_freq <= bearable_hz)
			continue;
		event->shown.frequency_hz = event->attr.sample_freq = bearable_hz;
		notes_add(notes, error_create(_("sampling at %u Hz, to suit the small rings"),
					      (unsigned)bearable_hz));
	}
}

static struct error *plan_events(struct event_plan *plan, const struct sampling_options *options,
				 bool is_wide, uint32_t cpu_count, struct notes *notes)
{
	if (options->frequency_hz > plan->max_rate_hz) {
		struct error *note = error_create(_("sampling at %llu Hz, the kernel's limit"),
						  (unsigned long long)plan->max_rate_hz);
		notes_add(notes, error_advise(note,
					      _("Raise it with: sudo sysctl "
						"kernel.perf_event_max_sample_rate=%llu"),
					      (unsigned long long)options->frequency_hz));
	}
	uint64_t default_hz = DEFAULT_RATE_HZ;
	if (is_wide)
		default_hz = CLAMP((DEFAULT_BOX_RATE_HZ / cpu_count) | 1, MIN_DEFAULT_RATE_HZ,
				   DEFAULT_RATE_HZ);
	plan->clock_rate_hz = options->frequency_hz ?: default_hz;
	if (!options->events.count)
		TRY(plan_event(plan, "cycles", options, default_hz, notes));
	bool adds_off_cpu = options->adds_off_cpu || options->wakers;
	vector_for_each (name, &options->events) {
		enum event_span span = event_name_span(*name);
		adds_off_cpu &= span != SPAN_OFF_CPU && (!span || options->adds_off_cpu);
		TRY(plan_event(plan, *name, options, default_hz, notes));
	}
	if (adds_off_cpu)
		TRY(plan_event(plan, OFF_CPU_EVENT_NAME, options, default_hz, notes));
	return NULL;
}

struct error *event_plan_init(struct event_plan *plan, const struct sampling_options *options,
			      const struct resolved_target *resolved, uint32_t cpu_count,
			      struct notes *notes)
{
	plan->is_cpu_wide = resolved->kind == TARGET_CPUS;
	event_plan_reread_max_rate(plan);
	int64_t max_stack = file_read_number("/proc/sys/kernel/perf_event_max_stack", 0);
	plan->max_stack = (uint16_t)CLAMP(max_stack, 0, UINT16_MAX);
	plan->call_graph = options->call_graph;
	plan->reports_mappings = !options->is_empty || options->wants_mappings;
	if (plan->call_graph == CALL_GRAPH_FP)
		plan->stack_bytes = FP_STACK_BYTES;
	if (plan->call_graph == CALL_GRAPH_DWARF) {
		uint32_t bytes = options->stack_bytes ? options->stack_bytes : DEFAULT_STACK_BYTES;
		plan->stack_bytes = roundup(MIN(bytes, MAX_STACK_BYTES), 8);
	}

	plan->ring_bytes = share_of_total(HIT_RING_BYTES, MAX_ALL_HIT_RINGS_BYTES, cpu_count);
	if (options->is_empty && plan->stack_bytes)
		plan->ring_bytes =
			share_of_total(HIT_STACK_RING_BYTES, MAX_ALL_RINGS_BYTES, cpu_count);
	if (!options->is_empty) {
		bool is_wide = plan->is_cpu_wide || resolved->kind == TARGET_USER;
		TRY(plan_events(plan, options, is_wide, cpu_count, notes));
		uint64_t asked_bytes = (uint64_t)options->ring_pages * (uint64_t)getpagesize();
		plan->ring_bytes = asked_bytes ? power_of_two_from(MIN(asked_bytes, 1 << 30))
					       : wanted_ring_bytes(plan, cpu_count);
		fit_stack_copy(plan, notes);
	}
	plan->first_added_event = (uint32_t)plan->events.count;
	plan->side_attr = common_attr(plan);
	event_plan_carry_side_records(plan, &plan->side_attr);
	plan->side_layout = record_layout_of_attr(&plan->side_attr, 0);
	return NULL;
}

void event_plan_deinit(struct event_plan *plan)
{
	vector_for_each (event, &plan->events) {
		free((*event)->name);
		free((*event)->filter);
		event_variants_deinit(&(*event)->variants);
		free(*event);
	}
	vector_deinit(&plan->events);
}
