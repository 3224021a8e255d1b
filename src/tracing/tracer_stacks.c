/* Joins stacks to their hits, and paces the sampling of a probe's callers. */
#include "base/clock.h"
#include "base/memory.h"
#include "tracing/tracer_internal.h"

static uint64_t hash_fields(const struct record *record)
{
	/* The last bytes pad the fields to a whole word, and the first tell whether IRQs were on.
	 */
	enum { COMMON_BYTES = 8, PADDING_BYTES = 4 };
	size_t size = record->sample.raw_bytes;
	return size < COMMON_BYTES + PADDING_BYTES
		       ? 0
		       : hash_bytes(record->sample.raw + COMMON_BYTES,
				    size - COMMON_BYTES - PADDING_BYTES);
}

static struct hit_stack *await_stack(const struct traced_hit *hit)
{
	struct tracer *tracer = hit->probe->tracer;
	struct u64_map_entry *entry = u64_map_insert(&tracer->awaited, (uint32_t)hit->tid);
	if (!entry->pointer) {
		struct awaited_stack awaited = {hit_stack_create(), hit->probe, hit->time_ns,
						hash_fields(tracer->record)};
		entry->pointer = xmemdup(&awaited, sizeof(awaited));
	}
	return ((struct awaited_stack *)entry->pointer)->stack;
}

/* A call that is found to have left only when the next one starts has none. */
static bool is_followed_by_stack(const struct traced_hit *hit)
{
	return hit == &hit->probe->tracer->hit && traced_probe_joins_stacks(hit->probe);
}

struct hit_stack *traced_hit_keep_stack(const struct traced_hit *hit)
{
	if (!hit->probe->options.offers_stacks || !is_followed_by_stack(hit))
		return NULL;
	struct hit_stack *stack = await_stack(hit);
	stack->wants_names = true;
	return hit_stack_retain(stack);
}

void traced_hit_sample_caller(const struct traced_hit *hit)
{
	struct caller_pace *pace = &hit->probe->pace;
	pace->hits++;
	if (!hit->probe->options.samples_callers || !is_followed_by_stack(hit) ||
	    ++pace->skipped < pace->period)
		return;
	await_stack(hit)->weight = pace->skipped;
	pace->skipped = 0;
}

static void stop_awaiting(struct tracer *tracer, uint64_t tid, struct awaited_stack *awaited)
{
	hit_stack_release(awaited->stack);
	free(awaited);
	u64_map_remove(&tracer->awaited, tid);
}

void tracer_give_up_stack(struct tracer *tracer, pid_t tid)
{
	struct awaited_stack *awaited = u64_map_pointer(&tracer->awaited, (uint32_t)tid);
	if (!awaited)
		return;
	awaited->stack->is_done = true;
	stop_awaiting(tracer, (uint32_t)tid, awaited);
}

void tracer_give_up_stacks(struct tracer *tracer, uint64_t before_ns,
			   const struct traced_probe *probe)
{
	for (size_t i = tracer->awaited.count; i-- > 0;) {
		const struct awaited_stack *awaited = tracer->awaited.items[i].pointer;
		if (awaited->time_ns < before_ns || awaited->probe == probe)
			tracer_give_up_stack(tracer, (pid_t)tracer->awaited.items[i].key);
	}
}

static void deliver(struct traced_event *event, struct hit_stack *stack,
		    const struct record *record)
{
	struct traced_probe *probe = event->probe;
	const struct tracer_listener *listener = &probe->tracer->listener;
	const struct planned_site *site = &probe->plan->sites.items[event->sites.items[0]];
	stack->record = xmalloc(record_size(record));
	record_copy(stack->record, record);
	if (site->after_return)
		stack->returned_from = (struct code_location){
			object_hold(site->object, HOLD_IDENTITY), site->address};
	listener->stack(listener->context, probe->options.owner, stack);
}

void tracer_take_stack(struct traced_event *event, const struct record *record)
{
	struct tracer *tracer = event->probe->tracer;
	if (!traced_probe_joins_stacks(event->probe)) {
		CLEANUP(hit_stack_release_at_exit) struct hit_stack *stack = hit_stack_create();
		stack->weight = MAX(record->sample.period, 1);
		deliver(event, stack, record);
		return;
	}
	struct awaited_stack *awaited = u64_map_pointer(&tracer->awaited, (uint32_t)record->tid);
	if (!awaited || awaited->probe != event->probe ||
	    awaited->fields_hash != hash_fields(record))
		return;
	deliver(event, awaited->stack, record);
	stop_awaiting(tracer, (uint32_t)record->tid, awaited);
}

/* A prime keeps no step with callers that take turns. */
static uint64_t prime_from(uint64_t least)
{
	for (uint64_t number = least;; number++) {
		uint64_t divisor = 2;
		while (divisor * divisor <= number && number % divisor)
			divisor++;
		if (number != 2 && divisor * divisor > number)
			return number;
	}
}

/* The kernel's own frequency mode goes by timer ticks, and falls far short for such events. */
void traced_probe_adjust_pace(struct traced_probe *probe, uint64_t now_ns)
{
	struct caller_pace *pace = &probe->pace;
	uint64_t elapsed_ns = now_ns - MIN(pace->since_ns, now_ns - 1);
	bool is_flooded = pace->hits > 2 * PROBE_CALLERS_HZ * pace->period && !probe->guard.budget;
	if (!probe->options.samples_callers || (elapsed_ns < NS_PER_SECOND && !is_flooded))
		return;
	double wanted = (double)pace->hits * NS_PER_SECOND / (double)elapsed_ns / PROBE_CALLERS_HZ;
	pace->hits = 0;
	pace->since_ns = now_ns;
	uint64_t period = prime_from(MAX((uint64_t)(wanted * 0.9 + 0.5), 1));
	if (period * 4 > pace->period * 3 && period * 3 < pace->period * 4)
		return;
	pace->period = period;
	traced_probe_repace(probe);
}
