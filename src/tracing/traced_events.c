/* Defines a plan's events in the run's own group, and opens them on the target. */
#include <sys/epoll.h>

#include "base/memory.h"
#include "kernel/kernel.h"
#include "probe/kernel_syntax.h"
#include "tracefs/tracepoint.h"
#include "tracing/tracer_internal.h"

enum {
	KERNEL_ENOTSUPP = 524, /* for an instruction that a uprobe cannot step over */
	MAX_NAMED_KERNEL_SITES = 16,
	RETURN_PROBE_INSTANCES = 2048, /* calls that one kernel function may have under way */
};

static struct record_source *source_of(struct channel *channel)
{
	struct tracer *tracer = channel->event->probe->tracer;
	return channel == &channel->event->stacks ? &tracer->stacks : &tracer->hits;
}

static struct error *start_stack_sampler(struct tracer *tracer)
{
	if (tracer->stacks.sampler)
		return NULL;
	struct sampling_options options = {.is_empty = true, .call_graph = CALL_GRAPH_DWARF};
	TRY(sampler_create(&tracer->target, &options, tracer->notes, &tracer->stacks.sampler));
	epoll_ctl(tracer->epoll, EPOLL_CTL_ADD, sampler_fd(tracer->stacks.sampler),
		  &(struct epoll_event){.events = EPOLLIN});
	return NULL;
}

static struct error *open_channel(struct channel *channel, struct tracepoint_request request)
{
	struct record_source *source = source_of(channel);
	if (channel->is_open)
		return NULL;
	request.name = channel->event->probe->plan->event;
	request.id = channel->event->id;
	TRY(channel->has_number
		    ? sampler_restore_event(source->sampler, channel->number, request.period)
		    : sampler_add_tracepoint(source->sampler, &request, &channel->number));
	channel->has_number = channel->is_open = true;
	u64_map_insert(&source->channels, channel->number)->pointer = channel;
	return NULL;
}

static void close_channel(struct channel *channel)
{
	if (channel->is_open)
		sampler_remove_event(source_of(channel)->sampler, channel->number);
	channel->is_open = false;
}

/* Its records that are still queued are dropped. */
static void forget_channel(struct channel *channel)
{
	close_channel(channel);
	if (channel->has_number)
		u64_map_remove(&source_of(channel)->channels, channel->number);
	channel->has_number = false;
}

/*
 * Were the entries of user code filtered, a call that was left by a throw could pair with the exit
 * of a later one. Were exits filtered too, any call could.
 */
static char *filter_hits(const struct traced_event *event)
{
	const struct probe_plan *plan = event->probe->plan;
	bool is_kernel_entry = plan->kind == PROBE_KERNEL && event == &event->probe->first;
	if (plan->key.is_path || (plan->key.is_timed && !is_kernel_entry))
		return NULL;
	return hit_layout_filter(event->layout, &event->sites, &event->sites);
}

static struct error *open_stacks(struct traced_event *event)
{
	struct traced_probe *probe = event->probe;
	if (!probe->options.offers_stacks && !probe->options.samples_callers)
		return NULL;
	AUTO_VECTOR site_number_list wanted = {0};
	vector_for_each (site, &event->sites)
		if (!probe->plan->key.is_timed ||
		    site_role_is_exit(probe->plan->sites.items[*site].role))
			vector_push(&wanted, *site);
	if (!wanted.count)
		return NULL;
	TRY(start_stack_sampler(probe->tracer));
	AUTO_FREE char *filter = hit_layout_filter(event->layout, &event->sites, &wanted);
	uint64_t period = traced_probe_joins_stacks(probe) ? 1 : probe->pace.period;
	return open_channel(&event->stacks, (struct tracepoint_request){.period = period,
									.filter = filter,
									.with_fields = true,
									.with_stacks = true});
}

/* The kernel serves the newest event first, so that a hit is stamped before its stack is copied. */
static struct error *open_event(struct traced_event *event)
{
	if (!event->sites.count)
		return NULL;
	TRY(open_stacks(event));
	AUTO_FREE char *filter = filter_hits(event);
	if (filter)
		TRY(open_channel(&event->meter,
				 (struct tracepoint_request){.period = METER_PERIOD}));
	return open_channel(
		&event->hits,
		(struct tracepoint_request){.period = 1, .filter = filter, .with_fields = true});
}

static void close_event(struct traced_event *event)
{
	close_channel(&event->stacks);
	close_channel(&event->meter);
	close_channel(&event->hits);
}

struct error *traced_probe_open(struct traced_probe *probe)
{
	/* Returns first, so that no call is seen to start and then missed leaving. */
	return open_event(&probe->returns) ?: open_event(&probe->first);
}

void traced_probe_close(struct traced_probe *probe)
{
	/* Closing an event waits for every CPU, and a return probe costs most meanwhile. */
	close_event(&probe->returns);
	close_event(&probe->first);
}

/* A gate sees all hits in the kernel, and in user code all of each process that is followed. */
static bool gate_can_count(const struct traced_probe *probe)
{
	const struct target *target = &probe->tracer->target;
	if (target->tids.count || target->cpus || target->cgroup)
		return false;
	if (probe->plan->kind == PROBE_USER)
		return true;
	bool is_whole_box = !target->pids.count && !target->user &&
			    (target->whole_box || !target->launched_pid);
	/* A module's probe can come back in another build, whose hits must not count. */
	return is_whole_box && !probe->watches.count;
}

void traced_probe_gate(struct traced_probe *probe)
{
	const struct probe_plan *plan = probe->plan;
	/* On a tracepoint it would hide hits from other tools too. */
	if (plan->tracepoint.system || plan->key.is_timed || plan->key.counts_lines ||
	    !probe->first.hits.is_open)
		return;
	if (!probe->gate && plan->condition)
		probe->gate = gate_create_for_condition(plan);
	else if (!probe->gate && probe->options.only_counts && gate_can_count(probe))
		probe->gate = gate_create_counter();
	if (probe->gate)
		sampler_gate_event(probe->tracer->hits.sampler, probe->first.hits.number,
				   gate_program_fd(probe->gate));
}

void traced_probe_repace(struct traced_probe *probe)
{
	if (!probe->first.stacks.is_open || traced_probe_joins_stacks(probe))
		return;
	close_channel(&probe->first.stacks);
	AUTO_ERROR struct error *goes_without_callers = open_stacks(&probe->first);
}

static struct error *define_site(struct traced_event *event, size_t index)
{
	struct traced_probe *probe = event->probe;
	struct probe_group *group = probe->tracer->group;
	const struct planned_site *site = &probe->plan->sites.items[index];
	const char *path;
	AUTO_FREE char *place = NULL;
	TRY(site_file_path(&probe->files, site->object, &path));
	/* Some kernels go through all their symbols several times over for each name. */
	uint64_t address;
	if (probe->plan->sites.count > MAX_NAMED_KERNEL_SITES && !site->after_return &&
	    object_identity(site->object)->kind == OBJECT_KERNEL &&
	    kernel_runtime_address(site->object, site->address, &address))
		place = xasprintf("0x%jx", (uintmax_t)address);
	else
		TRY(planned_site_place(site, path, &place));

	AUTO_TEXT struct text line = {0};
	if (site->after_return)
		text_printf(&line, "r%d", RETURN_PROBE_INSTANCES);
	else
		text_append(&line, "p");
	text_printf(&line, ":%s/%s %s", probe_group_name(group), event->name, place);
	hit_layout_format(event->layout, index, &line);
	return probe_group_add(group, probe->plan->kind, event->name, text_string(&line));
}

static struct error *bind_event(struct traced_event *event, const char *system, const char *name)
{
	struct tep_handle *formats = tep_alloc();
	struct tep_event *format;
	struct error *err = tracepoint_load(formats, system, name, &format);
	err = err ?: hit_layout_bind(event->layout, format);
	event->id = err ? 0 : (uint64_t)format->id;
	tep_free(formats);
	return err;
}

static struct error *bind_and_open(struct traced_event *event)
{
	TRY(bind_event(event, probe_group_name(event->probe->tracer->group), event->name));
	return open_event(event);
}

static void remove_definition(struct traced_event *event)
{
	forget_channel(&event->stacks);
	forget_channel(&event->meter);
	forget_channel(&event->hits);
	if (event->name)
		probe_group_remove(event->probe->tracer->group, event->name);
}

/* Keeps the sites that pass, in their order. Fails if none does. */
static struct error *filter_sites(struct traced_event *event,
				  struct error *(*attempt)(struct traced_event *, size_t))
{
	struct traced_probe *probe = event->probe;
	size_t kept = 0;
	vector_for_each (site, &event->sites) {
		AUTO_ERROR struct error *refusal = attempt(event, *site);
		enum site_role role = probe->plan->sites.items[*site].role;
		/* A call that could leave unseen would pair with a later one's exit. */
		if (refusal && role != SITE_PLAIN && role != SITE_POSSIBLE_TAIL_JUMP &&
		    probe->plan->key.is_timed)
			return TAKE(refusal);
		if (!refusal)
			event->sites.items[kept++] = *site;
		else if (!probe->shortfall)
			probe->shortfall = TAKE(refusal);
	}
	event->sites.count = kept;
	return kept ? NULL : TAKE(probe->shortfall);
}

static struct error *try_site_alone(struct traced_event *event, size_t index)
{
	struct error *err = define_site(event, index) ?: bind_and_open(event);
	remove_definition(event);
	return err;
}

static struct error *define_event(struct traced_event *event, const char *suffix)
{
	const struct probe_plan *plan = event->probe->plan;
	if (!event->sites.count)
		return NULL;
	event->layout = hit_layout_create(plan);
	hit_layout_set_style(event->layout, address_names_style(event->probe->tracer->address_names,
								event->probe->options.decodes));
	if (plan->tracepoint.system)
		return bind_event(event, plan->tracepoint.system, plan->tracepoint.name);
	event->name = xasprintf("%s%s", plan->event, suffix);
	for (unsigned number = 1; probe_group_has(event->probe->tracer->group, event->name);
	     number++) {
		free(event->name);
		event->name = xasprintf("%s%s_%u", plan->event, suffix, number);
	}
	TRY(filter_sites(event, define_site));
	AUTO_ERROR struct error *err = bind_and_open(event);
	if (!err || err->errnum != KERNEL_ENOTSUPP || event->sites.count == 1)
		return TAKE(err);

	/* A uprobe's instruction is examined only now, and one refusal fails the whole event. */
	remove_definition(event);
	TRY(filter_sites(event, try_site_alone));
	TRY(filter_sites(event, define_site));
	return bind_and_open(event);
}

static void init_event(struct traced_event *event, struct traced_probe *probe)
{
	*event = (struct traced_event){
		.probe = probe, .hits.event = event, .meter.event = event, .stacks.event = event};
}

struct error *traced_probe_define(struct traced_probe *probe)
{
	const struct probe_plan *plan = probe->plan;
	init_event(&probe->first, probe);
	init_event(&probe->returns, probe);
	for (size_t i = 0; i < plan->sites.count; i++)
		vector_push(plan->key.is_timed && plan->sites.items[i].after_return
				    ? &probe->returns.sites
				    : &probe->first.sites,
			    i);
	probe->is_defined = true;
	error_destroy(TAKE(probe->shortfall));
	TRY(define_event(&probe->returns, "_exit") ?: define_event(&probe->first, ""));
	if (probe->shortfall)
		error_wrap(probe->shortfall, _("only %zu of the %zu sites of %s are set"),
			   traced_probe_site_count(probe), plan->sites.count, plan->label);
	return NULL;
}

static void undefine_event(struct traced_event *event)
{
	remove_definition(event);
	hit_layout_destroy(TAKE(event->layout));
	vector_deinit(&event->sites);
	free(TAKE(event->name));
}

void traced_probe_undefine(struct traced_probe *probe)
{
	if (!probe->is_defined)
		return;
	undefine_event(&probe->returns);
	undefine_event(&probe->first);
	site_file_list_deinit(&probe->files);
	probe->is_defined = false;
}
