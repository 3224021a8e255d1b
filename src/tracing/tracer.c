/* Creates a tracer, and adds and removes its probes. */
#include <sys/epoll.h>

#include "base/clock.h"
#include "base/memory.h"
#include "tracing/tracer_internal.h"

struct error *tracer_create(const struct target *target, struct object_store *store,
			    struct notes *notes, struct tracer_listener listener,
			    struct tracer **result)
{
	CLEANUP(tracer_destroy_at_exit) struct tracer *tracer = xcalloc(1, sizeof(*tracer));
	tracer->target = *target;
	tracer->notes = notes;
	tracer->listener = listener;
	tracer->epoll = epoll_create1(EPOLL_CLOEXEC);
	build_alarms_init(&tracer->alarms, tracer->epoll);
	probe_groups_sweep();
	TRY(probe_group_create(&tracer->group));
	struct sampling_options options = {.is_empty = true,
					   .wants_mappings =
						   listener.record || listener.names_addresses,
					   .call_graph = CALL_GRAPH_NONE};
	TRY(sampler_create(target, &options, notes, &tracer->hits.sampler));
	epoll_ctl(tracer->epoll, EPOLL_CTL_ADD, sampler_fd(tracer->hits.sampler),
		  &(struct epoll_event){.events = EPOLLIN});
	tracer->machine = machine_create(store, arch_of_running_kernel(), true);
	tracer->address_names = address_names_create(store, tracer->machine);
	tracer->served_until_ns = clock_now_ns();
	*result = TAKE(tracer);
	return NULL;
}

static void record_source_deinit(struct record_source *source)
{
	sampler_destroy(source->sampler);
	u64_map_deinit(&source->channels);
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	while (tracer->probes.count)
		tracer_remove(tracer, vector_last(&tracer->probes));
	vector_deinit(&tracer->probes);
	vector_deinit(&tracer->news);
	u64_map_deinit(&tracer->awaited);
	record_source_deinit(&tracer->stacks);
	record_source_deinit(&tracer->hits);
	build_alarms_deinit(&tracer->alarms);
	cleanup_close(&tracer->epoll);
	address_names_destroy(tracer->address_names);
	if (tracer->machine)
		machine_destroy(tracer->machine);
	probe_group_destroy(tracer->group);
	free(tracer);
}

struct error *tracer_add(struct tracer *tracer, const struct probe_plan *plan,
			 struct trace_options options, struct traced_probe **result)
{
	if (!plan->tracepoint.system)
		TRY(probe_events_check(plan->kind));
	struct traced_probe *probe = xcalloc(1, sizeof(*probe));
	*probe = (struct traced_probe){
		.tracer = tracer,
		.plan = plan,
		.options = options,
		.guard.limit = options.max_rate
				       ?: plan->kind == PROBE_USER ? GUARD_USER_RATE
								   : GUARD_KERNEL_RATE,
		.calls = {.ended = traced_probe_end_call, .context = probe},
		.follower = plan->path ? path_follower_create(plan) : NULL,
		.pace = {.period = 1, .since_ns = clock_now_ns()},
	};
	vector_for_each (site, &plan->sites)
		probe->calls.awaits_arguments |= site->role == SITE_ARGUMENTS;
	vector_push(&tracer->probes, probe);
	traced_probe_watch_builds(probe);
	struct error *err = traced_probe_arm(probe);
	if (err) {
		tracer_remove(tracer, probe);
		return err;
	}
	*result = probe;
	return NULL;
}

static void drop_news(struct tracer *tracer, const struct traced_probe *probe)
{
	for (size_t i = tracer->news.count; i-- > 0;) {
		struct tracer_news *news = &tracer->news.items[i];
		if (news->owner != probe->options.owner)
			continue;
		error_destroy(news->message);
		probe_plan_destroy(news->plan);
		vector_remove(&tracer->news, i);
	}
}

void tracer_remove(struct tracer *tracer, struct traced_probe *probe)
{
	traced_probe_undefine(probe);
	tracer_give_up_stacks(tracer, 0, probe);
	drop_news(tracer, probe);
	for (size_t i = tracer->probes.count; i-- > 0;)
		if (tracer->probes.items[i] == probe)
			vector_remove(&tracer->probes, i);
	vector_for_each (watch, &probe->watches)
		build_watch_deinit(watch);
	vector_deinit(&probe->watches);
	open_calls_forget(&probe->calls);
	path_follower_destroy(probe->follower);
	gate_destroy(probe->gate);
	error_destroy(probe->shortfall);
	free(probe);
}

size_t traced_probe_site_count(const struct traced_probe *probe)
{
	return probe->first.sites.count + probe->returns.sites.count;
}

uint64_t traced_probe_counted_hits(const struct traced_probe *probe)
{
	return probe->gate ? gate_count(probe->gate) : 0;
}

static int compare_site_numbers(const void *a, const void *b)
{
	return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

bool traced_probe_has_site(const struct traced_probe *probe, size_t site)
{
	const site_number_list *sites = &probe->first.sites;
	return sites->count &&
	       bsearch(&site, sites->items, sites->count, sizeof(site), compare_site_numbers);
}

const struct error *traced_probe_shortfall(const struct traced_probe *probe)
{
	return probe->shortfall;
}

int tracer_fd(const struct tracer *tracer)
{
	return tracer->epoll;
}

bool tracer_take_news(struct tracer *tracer, struct tracer_news *news)
{
	if (!tracer->news.count)
		return false;
	*news = tracer->news.items[0];
	vector_remove(&tracer->news, 0);
	return true;
}

uint64_t tracer_served_until_ns(const struct tracer *tracer)
{
	return tracer->served_until_ns;
}

bool tracer_target_exited(struct tracer *tracer)
{
	return sampler_target_exited(tracer->hits.sampler);
}

uint64_t tracer_lost_hits(const struct tracer *tracer)
{
	return tracer->lost_hits;
}
