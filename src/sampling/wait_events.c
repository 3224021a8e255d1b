/* Chooses, opens and throttles the events on the scheduler. */
#include "sampling/wait_events.h"

#include "base/clock.h"
#include "base/memory.h"
#include "tracefs/tracepoint.h"

/* The rate that lost records is likely to last, and so to lose more. */
#define REST_AFTER_LOSS_NS (30 * NS_PER_SECOND)

enum {
	MAX_FULL_RATE_HZ = 10000,
	CALM_RATE_HZ = MAX_FULL_RATE_HZ / 2,
	SAFE_RATE_HZ = 500,
	MAX_BURST = 400,
	/* A prime, so as not to keep step with a loop. More copies would crowd switches out of the
	   rings. */
	THINNED_PERIOD = 61,
	BRIEF_STACK_BYTES = 2048,
};

static uint16_t field_offset(struct tep_event *format, const char *name, uint16_t *bytes)
{
	const struct tep_format_field *field = tep_find_field(format, name);
	if (field && bytes)
		*bytes = (uint16_t)field->size;
	return field ? (uint16_t)field->offset : 0;
}

static struct error *find_tracepoint(const char *name, const char *pid_field,
				     struct tracepoint_request *request,
				     struct sched_fields *fields)
{
	struct tep_handle *formats = tep_alloc();
	struct tep_event *format;
	struct error *err = tracepoint_load_anyhow(formats, "sched", name, &format);
	if (!err) {
		*request = (struct tracepoint_request){
			.name = name, .id = (uint64_t)format->id, .with_fields = true};
		fields->pid_offset = field_offset(format, pid_field, NULL);
		fields->state_offset = field_offset(format, "prev_state", &fields->state_bytes);
	}
	tep_free(formats);
	return err;
}

static struct planned_event *plan_helper(struct event_plan *plan, enum sample_role role,
					 const struct tracepoint_request *request)
{
	event_plan_add_tracepoint(plan, request);
	struct planned_event *event = vector_last(&plan->events);
	event->layout.role = role;
	event->shown.is_helper = true;
	if (!request->id) {
		event->attr.type = PERF_TYPE_SOFTWARE;
		event->attr.config =
			request->with_stacks ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_DUMMY;
	}
	return event;
}

static struct error *open_last(struct collector *collector, uint32_t *event)
{
	uint32_t last = (uint32_t)collector->plan.events.count - 1;
	TRY(collector_open_event(collector, last));
	if (event)
		*event = last;
	return NULL;
}

/* The thinned event never pauses, so it is the one to carry the switch records. */
static struct error *open_leaving(struct wait_events *events, struct collector *collector)
{
	struct event_plan *plan = &collector->plan;
	struct tracepoint_request request = {.name = "context-switches"};
	struct error *refusal = perf_access_explain(&plan->access, PERF_RIGHT_KERNEL);
	events->has_switch_samples = !refusal;
	if (refusal) {
		notes_add(
			collector->notes,
			error_wrap(
				refusal,
				_("waits have exact durations, but no kernel stacks, and a user stack "
				  "only if they last some 10 ms; that of a shorter one is estimated or missing")));
		plan_helper(plan, SAMPLE_LEAVING, &request)->attr.context_switch = 1;
		return open_last(collector, NULL);
	}
	refusal = find_tracepoint("sched_switch", "prev_pid", &request, &events->switch_fields);
	events->has_states = !refusal;
	if (refusal)
		notes_add(
			collector->notes,
			error_wrap(
				refusal,
				_("uninterruptible waits are told from sleep only where one has lasted some 10 ms")));
	request.with_stacks = true;
	plan_helper(plan, SAMPLE_LEAVING, &request);
	TRY(open_last(collector, &events->leaving.full));
	request.period = THINNED_PERIOD;
	plan_helper(plan, SAMPLE_LEAVING, &request)->attr.context_switch = 1;
	return open_last(collector, NULL);
}

/* sched_waking fires in the waker, which may be anything on the box. */
static struct planned_event *plan_waking(struct event_plan *plan, enum sample_role role,
					 const struct tracepoint_request *request)
{
	struct planned_event *event = plan_helper(plan, role, request);
	event->is_box_wide = !plan->access.refusal[PERF_RIGHT_WHOLE_BOX];
	event->attr.inherit &= !event->is_box_wide;
	return event;
}

struct error *wait_events_open(struct wait_events *events, struct collector *collector)
{
	events->leaving = events->waking =
		(struct throttle){.full = NO_PLANNED_EVENT, .cheap = NO_PLANNED_EVENT};
	TRY(open_leaving(events, collector));
	/* Where every task pays anyway, a little more tells when a sleep became a wait for a CPU.
	 */
	if (!collector->plan.is_cpu_wide || !events->has_states)
		return NULL;
	struct tracepoint_request request;
	TRY(find_tracepoint("sched_waking", "pid", &request, &events->waking_fields));
	plan_waking(&collector->plan, SAMPLE_WOKEN, &request);
	return open_last(collector, &events->waking.full);
}

struct error *wait_events_add_wakers(struct wait_events *events, struct collector *collector)
{
	struct event_plan *plan = &collector->plan;
	struct tracepoint_request request;
	struct error *refusal = perf_access_explain(&plan->access, PERF_RIGHT_KERNEL);
	refusal =
		refusal ?: find_tracepoint("sched_waking", "pid", &request, &events->waking_fields);
	if (refusal)
		return error_wrap(refusal, _("cannot show wakers"));
	refusal = perf_access_explain(&plan->access, PERF_RIGHT_WHOLE_BOX);
	if (refusal)
		notes_add(collector->notes,
			  error_wrap(refusal, _("wakers outside the target may be missing")));

	collector_remove_event(collector, events->waking.full);
	events->waking = (struct throttle){.full = NO_PLANNED_EVENT, .cheap = NO_PLANNED_EVENT};
	request.with_stacks = true;
	struct planned_event *brief = plan_waking(plan, SAMPLE_WAKING, &request);
	brief->attr.sample_stack_user = MIN(brief->attr.sample_stack_user, BRIEF_STACK_BYTES);
	brief->is_paused = true;
	TRY(open_last(collector, &events->waking.cheap));
	plan_waking(plan, SAMPLE_WAKING, &request);
	TRY(open_last(collector, &events->waking.full));
	events->has_wakers = true;
	return NULL;
}

/* A filter can be set only once. The new counters open before the old ones close. */
static void refilter(struct collector *collector, uint32_t event, const char *filter)
{
	struct planned_event *planned =
		event == NO_PLANNED_EVENT ? NULL : collector->plan.events.items[event];
	if (!planned || !planned->is_box_wide)
		return;
	free(planned->filter);
	planned->filter = xstrdup(filter);
	counters_retire(&collector->counters,
			(struct counter_choice){.cpu = ANY_CPU, .event = event});
	struct error *err = collector_open_event(collector, event);
	if (err)
		notes_add(collector->notes, error_wrap(err, _("cannot show wakers")));
	collector_drain(collector);
	counters_close_retired(&collector->counters);
}

void wait_events_aim_wakers(struct wait_events *events, struct collector *collector,
			    const char *filter)
{
	refilter(collector, events->waking.full, filter);
	refilter(collector, events->waking.cheap, filter);
}

static void throttle_set(struct throttle *throttle, struct collector *collector, bool is_slowed,
			 uint64_t time_ns)
{
	throttle->is_slowed = is_slowed;
	throttle->since_ns = throttle->paid_until_ns = time_ns;
	throttle->count = 0;
	uint32_t starting = is_slowed ? throttle->cheap : throttle->full;
	uint32_t pausing = is_slowed ? throttle->full : throttle->cheap;
	if (starting != NO_PLANNED_EVENT)
		counters_set_paused(&collector->counters, starting, false);
	if (pausing != NO_PLANNED_EVENT)
		counters_set_paused(&collector->counters, pausing, true);
}

/* Returns whether this slowed it. */
static bool throttle_count(struct throttle *throttle, struct collector *collector,
			   const struct record *record)
{
	const uint64_t price_ns = NS_PER_SECOND / MAX_FULL_RATE_HZ;
	throttle->count++;
	if (record->type == RECORD_LOST)
		throttle->rests_until_ns = record->time_ns + REST_AFTER_LOSS_NS;
	if (throttle->is_slowed || throttle->full == NO_PLANNED_EVENT)
		return false;
	throttle->paid_until_ns = MAX(throttle->paid_until_ns, record->time_ns) + price_ns;
	if (record->type != RECORD_LOST &&
	    throttle->paid_until_ns - record->time_ns <= MAX_BURST * price_ns)
		return false;
	throttle_set(throttle, collector, true, record->time_ns);
	return true;
}

void wait_events_count(struct wait_events *events, struct collector *collector,
		       const struct record *record)
{
	bool is_loss = record->type == RECORD_LOST;
	bool is_leaving = record->type == RECORD_SWITCH && record->switch_kind != SWITCH_IN;
	bool is_waking = record->type == RECORD_SAMPLE && record->sample.wait.role >= SAMPLE_WAKING;
	if ((is_loss || is_leaving) && throttle_count(&events->leaving, collector, record))
		notes_add(
			collector->notes,
			error_create(
				_("threads switch too often for a stack each: durations stay exact, but "
				  "the stacks of waits under 34 ms are estimated from one in %d"),
				THINNED_PERIOD));
	/* With no cheap event, wakings go uncounted during the pause: switches stand for them. */
	if (is_leaving && events->waking.cheap == NO_PLANNED_EVENT)
		events->waking.count++;
	if ((is_loss || is_waking) && throttle_count(&events->waking, collector, record) &&
	    events->has_wakers)
		notes_add(
			collector->notes,
			error_create(_(
				"threads are woken too often for whole stacks: wakers keep their innermost frames")));
}

static void throttle_relax(struct throttle *throttle, struct collector *collector, uint64_t now_ns)
{
	if (throttle->is_slowed && now_ns >= throttle->since_ns + NS_PER_SECOND) {
		uint64_t calm_hz = now_ns < throttle->rests_until_ns ? SAFE_RATE_HZ : CALM_RATE_HZ;
		if (throttle->count * NS_PER_SECOND / (now_ns - throttle->since_ns) < calm_hz)
			throttle_set(throttle, collector, false, now_ns);
		throttle->since_ns = now_ns;
		throttle->count = 0;
	}
}

void wait_events_relax(struct wait_events *events, struct collector *collector, uint64_t now_ns)
{
	throttle_relax(&events->leaving, collector, now_ns);
	throttle_relax(&events->waking, collector, now_ns);
}
