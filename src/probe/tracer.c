/* Defines a plan's events in the run's own group, opens them on the target, and decodes hits. */
#include "probe/tracer.h"

#include "base/memory.h"
#include "machine/machine.h"
#include "probe/kernel_syntax.h"
#include "probe/site_file.h"
#include "tracefs/probe_group.h"
#include "tracefs/tracepoint.h"

enum {
	KERNEL_ENOTSUPP = 524,	       /* for an instruction that a uprobe cannot step over */
	RETURN_PROBE_INSTANCES = 2048, /* calls that one kernel function may have under way */
};

/* An event holds either return probes or others, so a timed function has two. */
struct traced_event {
	struct traced_probe *probe;
	char *name;
	struct hit_layout *layout;
	VECTOR(size_t) sites; /* of the plan */
	bool is_open;
	uint32_t number; /* in the sampler */
};

struct traced_probe {
	const struct probe_plan *plan;
	void *owner;
	site_file_list files;
	struct traced_event first, exits;
	struct error *shortfall;
};

struct tracer {
	struct probe_group *group;
	struct sampler *sampler;
	struct machine *machine;
	VECTOR(struct traced_probe *) probes;
	struct u64_map events; /* by number in the sampler */
	uint64_t lost_hits;
};

struct error *tracer_create(const struct target *target, struct object_store *store,
			    struct notes *notes, struct tracer **result)
{
	CLEANUP(tracer_destroy_at_exit) struct tracer *tracer = xcalloc(1, sizeof(*tracer));
	probe_groups_sweep();
	TRY(probe_group_create(&tracer->group));
	struct sampling_options sampling = {.is_empty = true, .call_graph = CALL_GRAPH_NONE};
	TRY(sampler_create(target, &sampling, notes, &tracer->sampler));
	tracer->machine = machine_create(store, arch_of_running_kernel(), true);
	*result = TAKE(tracer);
	return NULL;
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	while (tracer->probes.count)
		tracer_remove(tracer, vector_last(&tracer->probes));
	vector_deinit(&tracer->probes);
	u64_map_deinit(&tracer->events);
	sampler_destroy_at_exit(&tracer->sampler);
	if (tracer->machine)
		machine_destroy(tracer->machine);
	probe_group_destroy(tracer->group);
	free(tracer);
}

static struct error *define_site(struct tracer *tracer, struct traced_event *event, size_t index)
{
	struct traced_probe *probe = event->probe;
	const struct planned_site *site = &probe->plan->sites.items[index];
	const char *path;
	AUTO_FREE char *place = NULL;
	TRY(site_file_path(&probe->files, site->object, &path));
	TRY(kernel_syntax_place(site->object, path, site->address, &place));

	AUTO_TEXT struct text line = {0};
	if (site->after_return)
		text_printf(&line, "r%d", RETURN_PROBE_INSTANCES);
	else
		text_append(&line, "p");
	text_printf(&line, ":%s/%s %s", probe_group_name(tracer->group), event->name, place);
	hit_layout_format(event->layout, index, &line);
	return probe_group_add(tracer->group, probe->plan->kind, event->name, text_string(&line));
}

static void keep_first_refusal(struct traced_probe *probe, struct error *refusal)
{
	if (probe->shortfall)
		error_destroy(refusal);
	else
		probe->shortfall = refusal;
}

static struct error *open_event(struct tracer *tracer, struct traced_event *event)
{
	struct tep_handle *formats = tep_alloc();
	struct tep_event *format;
	struct error *err =
		tracepoint_load(formats, probe_group_name(tracer->group), event->name, &format);
	err = err ?: hit_layout_bind(event->layout, format);
	struct tracepoint_request request = {
		.name = event->name, .id = err ? 0 : (uint64_t)format->id, .with_fields = true};
	tep_free(formats);
	TRY(err ?: sampler_add_tracepoint(tracer->sampler, &request, &event->number));
	event->is_open = true;
	u64_map_insert(&tracer->events, event->number)->pointer = event;
	return NULL;
}

static void close_event(struct tracer *tracer, struct traced_event *event)
{
	if (event->is_open) {
		sampler_remove_event(tracer->sampler, event->number);
		u64_map_remove(&tracer->events, event->number);
	}
	event->is_open = false;
	if (event->name)
		probe_group_remove(tracer->group, event->name);
}

/* Keeps the sites that pass, in their order. Fails if none does. */
static struct error *filter_sites(struct tracer *tracer, struct traced_event *event,
				  struct error *(*attempt)(struct tracer *, struct traced_event *,
							   size_t))
{
	size_t kept = 0;
	vector_for_each (site, &event->sites) {
		struct error *refusal = attempt(tracer, event, *site);
		if (refusal)
			keep_first_refusal(event->probe, refusal);
		else
			event->sites.items[kept++] = *site;
	}
	event->sites.count = kept;
	return kept ? NULL : TAKE(event->probe->shortfall);
}

static struct error *try_site_alone(struct tracer *tracer, struct traced_event *event, size_t index)
{
	struct error *err = define_site(tracer, event, index) ?: open_event(tracer, event);
	close_event(tracer, event);
	return err;
}

static struct error *start_event(struct tracer *tracer, struct traced_event *event,
				 const char *suffix)
{
	const struct probe_plan *plan = event->probe->plan;
	event->name = xasprintf("%s%s", plan->event, suffix);
	for (unsigned number = 1; probe_group_has(tracer->group, event->name); number++) {
		free(event->name);
		event->name = xasprintf("%s%s_%u", plan->event, suffix, number);
	}
	event->layout = hit_layout_create(plan);
	TRY(filter_sites(tracer, event, define_site));
	AUTO_ERROR struct error *err = open_event(tracer, event);
	if (!err || err->errnum != KERNEL_ENOTSUPP || event->sites.count == 1)
		return TAKE(err);

	/* A uprobe's instruction is examined only now, and one refusal fails the whole event. */
	close_event(tracer, event);
	TRY(filter_sites(tracer, event, try_site_alone));
	TRY(filter_sites(tracer, event, define_site));
	return open_event(tracer, event);
}

struct error *tracer_add(struct tracer *tracer, const struct probe_plan *plan, void *owner,
			 struct traced_probe **result)
{
	TRY(probe_events_check(plan->kind));
	struct traced_probe *probe = xcalloc(1, sizeof(*probe));
	*probe = (struct traced_probe){plan, owner, .first.probe = probe, .exits.probe = probe};
	vector_push(&tracer->probes, probe);
	for (size_t i = 0; i < plan->sites.count; i++) {
		bool is_exit = plan->key.is_timed && plan->sites.items[i].role != SITE_ENTRY;
		struct traced_event *event = is_exit ? &probe->exits : &probe->first;
		vector_push(&event->sites, i);
	}

	/* Exits first, so that no call is seen to start and then missed leaving. */
	struct error *err = plan->key.is_timed ? start_event(tracer, &probe->exits, "_exit") : NULL;
	err = err ?: start_event(tracer, &probe->first, "");
	if (err) {
		tracer_remove(tracer, probe);
		return error_wrap(err, _("cannot set a probe on %s"), plan->label);
	}
	if (probe->shortfall)
		error_wrap(probe->shortfall, _("only %zu of the %zu sites of %s are set"),
			   traced_probe_site_count(probe), plan->sites.count, plan->label);
	*result = probe;
	return NULL;
}

static void remove_event(struct tracer *tracer, struct traced_event *event)
{
	close_event(tracer, event);
	hit_layout_destroy(event->layout);
	vector_deinit(&event->sites);
	free(event->name);
}

void tracer_remove(struct tracer *tracer, struct traced_probe *probe)
{
	remove_event(tracer, &probe->first);
	remove_event(tracer, &probe->exits);
	for (size_t i = tracer->probes.count; i-- > 0;)
		if (tracer->probes.items[i] == probe)
			vector_remove(&tracer->probes, i);
	site_file_list_deinit(&probe->files);
	error_destroy_at_exit(&probe->shortfall);
	free(probe);
}

size_t traced_probe_site_count(const struct traced_probe *probe)
{
	return probe->first.sites.count + probe->exits.sites.count;
}

const struct error *traced_probe_shortfall(const struct traced_probe *probe)
{
	return probe->shortfall;
}

const char *traced_probe_event(const struct traced_probe *probe)
{
	return probe->first.name;
}

const char *tracer_group_name(const struct tracer *tracer)
{
	return probe_group_name(tracer->group);
}

struct sampler *tracer_sampler(struct tracer *tracer)
{
	return tracer->sampler;
}

bool tracer_next(struct tracer *tracer, struct traced_hit *hit)
{
	for (struct record record; sampler_next(tracer->sampler, &record);) {
		machine_apply(tracer->machine, &record);
		if (record.type == RECORD_LOST)
			tracer->lost_hits += record.lost_count;
		if (record.type != RECORD_SAMPLE)
			continue;
		const struct traced_event *event =
			u64_map_pointer(&tracer->events, record.sample.event);
		if (!event)
			continue;
		if (!hit_layout_read(event->layout, record.sample.raw, record.sample.raw_bytes,
				     (uint32_t)record.tid, &hit->hit)) {
			tracer->lost_hits++;
			continue;
		}
		hit->owner = event->probe->owner;
		hit->time_ns = record.time_ns;
		hit->tid = record.tid;
		hit->thread_name = machine_thread(tracer->machine, &record)->name;
		return true;
	}
	return false;
}

uint64_t tracer_lost_hits(const struct tracer *tracer)
{
	return tracer->lost_hits;
}
