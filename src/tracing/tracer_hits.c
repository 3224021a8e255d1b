/* Turns records into hits: decodes them, pairs calls, and applies the guard and the condition. */
#include "base/memory.h"
#include "tracing/tracer_internal.h"

enum { RECORDS_PER_SERVING = 2048 };

static bool passes(const struct traced_hit *hit)
{
	const struct condition *condition = hit->probe->plan->condition;
	return !condition ||
	       condition_holds(condition, &(struct condition_input){hit->hit.values, hit->pid,
								    hit->tid, hit->thread_name});
}

static void hand_on(struct tracer *tracer, const struct traced_hit *hit)
{
	traced_hit_sample_caller(hit);
	tracer->listener.hit(tracer->listener.context, hit);
}

static size_t string_size(const char *string)
{
	return string ? strlen(string) + 1 : 0;
}

static const char *copy_string(const char *string, char **room)
{
	char *copy = string ? memcpy(*room, string, string_size(string)) : NULL;
	*room += string_size(string);
	return copy;
}

static struct kept_call *keep_call(const struct traced_hit *hit, size_t value_count)
{
	const struct probe_value *values = hit->hit.values;
	size_t bytes = sizeof(struct kept_call) + value_count * sizeof(*values);
	for (size_t i = 0; i < value_count; i++)
		bytes += string_size(values[i].text) + string_size(values[i].string);
	struct kept_call *kept = xmalloc(bytes);
	*kept = (struct kept_call){hit->pid, hit->tid, hit->thread_name, hit->hit.site};
	char *room = (char *)(kept->values + value_count);
	for (size_t i = 0; i < value_count; i++) {
		kept->values[i] = values[i];
		kept->values[i].text = copy_string(values[i].text, &room);
		kept->values[i].string = copy_string(values[i].string, &room);
	}
	return kept;
}

/* Gives the values of the call's end those of its start, and its duration. */
static void join_values(struct traced_hit *hit, const struct kept_call *kept, bool has_exit,
			const char *duration)
{
	const struct probe_plan *plan = hit->probe->plan;
	for (size_t i = 0; i < plan->value_names.count; i++) {
		if (plan->duration_values >> i & 1)
			hit->hit.values[i] = (struct probe_value){.text = duration,
								  .is_number = true,
								  .format = VALUE_UNSIGNED,
								  .bits = hit->duration_ns};
		else if (!has_exit ||
			 !planned_site_fetch(hit->hit.site, plan->value_names.items[i]))
			hit->hit.values[i] = kept->values[i];
	}
}

void traced_probe_end_call(void *context, const struct open_call *call)
{
	struct traced_probe *probe = context;
	struct tracer *tracer = probe->tracer;
	const struct kept_call *kept = call->kept;
	bool has_exit = site_role_is_exit(call->latest_role);
	/* Without an exit, the tracer's hit is some later call's entry. */
	struct traced_hit earlier, *hit = &tracer->hit;
	if (!has_exit) {
		earlier = (struct traced_hit){.probe = probe,
					      .owner = probe->options.owner,
					      .time_ns = call->latest_ns,
					      .pid = kept->pid,
					      .tid = kept->tid,
					      .thread_name = kept->thread_name,
					      .hit.site = kept->site};
		hit = &earlier;
	}
	hit->duration_ns = call->latest_ns - call->entry_ns;
	char duration[sizeof("18446744073709551615")];
	snprintf(duration, sizeof(duration), "%llu", (unsigned long long)hit->duration_ns);
	join_values(hit, kept, has_exit, duration);

	bool is_wanted = passes(hit);
	CLEANUP(path_report_deinit) struct path_report path = {0};
	if (probe->follower) {
		path_follower_end(probe->follower, call->key, &hit->hit, is_wanted ? &path : NULL);
		hit->path = &path;
	}
	if (is_wanted)
		hand_on(tracer, hit);
	hit->path = NULL;
}

static void follow_call(struct traced_probe *probe, const struct traced_hit *hit)
{
	const struct planned_site *site = hit->hit.site;
	/* An entry may prove that an earlier call has left, whose path must not have gone by then.
	 */
	if (probe->follower && site->role != SITE_ENTRY)
		path_follower_reach(probe->follower, &hit->hit);
	if (site->role == SITE_PLAIN)
		return;
	struct open_call *call =
		open_calls_reach(&probe->calls, site->role, hit->hit.call, hit->time_ns);
	if (probe->follower && site->role == SITE_ENTRY)
		path_follower_reach(probe->follower, &hit->hit);
	if (call && (!call->kept || site->role == SITE_ARGUMENTS)) {
		free(call->kept);
		call->kept = keep_call(hit, probe->plan->value_names.count);
	}
}

static void note_loss(struct tracer *tracer, uint64_t count)
{
	tracer->lost_hits += count;
	vector_for_each (each, &tracer->probes) {
		struct traced_probe *probe = *each;
		if (!count || !probe->is_defined)
			continue;
		probe->coverage.lost_hits += count;
		/* A path says that it has a gap, where a time would just be wrong. */
		if (probe->follower)
			path_follower_note_loss(probe->follower);
		else
			open_calls_forget(&probe->calls);
	}
}

/* Does the record belong to the time for which the probe's figures stand? */
static bool is_admitted(struct traced_probe *probe, uint64_t time_ns, uint64_t firings)
{
	if (time_ns < probe->armed_at_ns || (probe->gone_ns && time_ns >= probe->gone_ns))
		return false;
	return rate_guard_admit(&probe->guard, time_ns, firings) || probe->options.only_warns;
}

static bool read_hit(struct traced_event *event, const struct record *record)
{
	struct traced_probe *probe = event->probe;
	struct traced_hit *hit = &probe->tracer->hit;
	probe->tracer->record = record;
	address_names_set_hit(probe->tracer->address_names, record);
	hit->probe = probe;
	hit->owner = probe->options.owner;
	hit->time_ns = record->time_ns;
	hit->duration_ns = 0;
	hit->pid = record->pid;
	hit->tid = record->tid;
	hit->thread_name = machine_thread(probe->tracer->machine, record)->name;
	/* Every CPU has an idle task numbered 0. */
	uint64_t thread = record->tid ? (uint32_t)record->tid : ~(uint64_t)(uint32_t)record->cpu;
	return hit_layout_read(event->layout, record->sample.raw, record->sample.raw_bytes, thread,
			       hit->thread_name, &hit->hit);
}

static void take_hit(struct tracer *tracer, struct channel *channel, const struct record *record)
{
	struct traced_event *event = channel->event;
	struct traced_probe *probe = event->probe;
	bool is_meter = channel == &event->meter;
	uint64_t firings = is_meter ? METER_PERIOD : !event->meter.has_number;
	if (!is_admitted(probe, record->time_ns, firings) || is_meter)
		return;
	tracer_give_up_stack(tracer, record->tid);
	if (!read_hit(event, record))
		note_loss(tracer, 1);
	else if (probe->plan->key.is_timed)
		follow_call(probe, &tracer->hit);
	else if (passes(&tracer->hit))
		hand_on(tracer, &tracer->hit);
}

static void take_stack(struct tracer *tracer, struct channel *channel, const struct record *record)
{
	struct traced_probe *probe = channel->event->probe;
	if (traced_probe_joins_stacks(probe) ||
	    (is_admitted(probe, record->time_ns, 0) && read_hit(channel->event, record) &&
	     passes(&tracer->hit)))
		tracer_take_stack(channel->event, record);
}

static void take_record(struct tracer *tracer, struct record_source *source)
{
	const struct record *record = &source->next;
	source->has_next = false;
	if (record->type == RECORD_SAMPLE) {
		struct channel *channel = u64_map_pointer(&source->channels, record->sample.event);
		if (channel)
			(source == &tracer->hits ? take_hit : take_stack)(tracer, channel, record);
		return;
	}
	if (source != &tracer->hits)
		return;
	if (record->type != RECORD_MMAP || tracer->listener.names_addresses)
		machine_apply(tracer->machine, record);
	if (tracer->listener.record)
		tracer->listener.record(tracer->listener.context, record);
	if (record->type == RECORD_LOST)
		note_loss(tracer, record->lost_count);
}

static uint64_t next_time_ns(struct record_source *source)
{
	if (!source->has_next && source->sampler)
		source->has_next = sampler_next(source->sampler, &source->next);
	return source->has_next ? source->next.time_ns : UINT64_MAX;
}

bool tracer_take_records(struct tracer *tracer, uint64_t until_ns)
{
	/* Asking an empty sampler costs a system call, and it has no more up to that time. */
	uint64_t hit_ns = next_time_ns(&tracer->hits), stack_ns = next_time_ns(&tracer->stacks);
	for (unsigned count = 0; MIN(hit_ns, stack_ns) <= until_ns; count++) {
		if (count == RECORDS_PER_SERVING) {
			tracer->served_until_ns = MIN(hit_ns, stack_ns);
			return true;
		}
		struct record_source *source = hit_ns <= stack_ns ? &tracer->hits : &tracer->stacks;
		take_record(tracer, source);
		*(source == &tracer->hits ? &hit_ns : &stack_ns) = next_time_ns(source);
	}
	tracer->served_until_ns = until_ns;
	return false;
}
