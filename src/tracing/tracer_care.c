/*
 * Decides when a probe is armed: not while it rests, while the tracer is suspended, or while its
 * code is gone. To disarm is to close its events, as a disabled uprobe still traps.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "tracing/new_build.h"
#include "tracing/tracer_internal.h"

#define SERVING_INTERVAL_NS (50 * NS_PER_MS)

static void tell(struct traced_probe *probe, enum tracer_news_kind kind, struct error *message)
{
	vector_push(&probe->tracer->news, {kind, probe->options.owner, message, NULL});
}

static void forget_calls(struct traced_probe *probe)
{
	open_calls_forget(&probe->calls);
	if (probe->follower)
		path_follower_forget(probe->follower);
}

/* Where its time has gone since it was armed or disarmed. */
static void count_time(const struct traced_probe *probe, uint64_t now_ns,
		       struct coverage_report *coverage)
{
	if (probe->is_armed) {
		uint64_t spent_at_ns = probe->options.only_warns ? 0 : probe->guard.spent_at_ns;
		uint64_t until_ns = CLAMP(spent_at_ns ?: now_ns, probe->armed_at_ns, now_ns);
		coverage->armed_ns += until_ns - probe->armed_at_ns;
		coverage->rested_ns += now_ns - until_ns;
	} else if (probe->disarmed_at_ns) {
		*(probe->rest_end_ns ? &coverage->rested_ns : &coverage->suspended_ns) +=
			now_ns - probe->disarmed_at_ns;
	}
}

struct coverage_report traced_probe_coverage(const struct traced_probe *probe)
{
	struct coverage_report coverage = probe->coverage;
	count_time(probe, clock_now_ns(), &coverage);
	coverage.pairing = open_calls_report(&probe->calls);
	/* Where entries are filtered or left out, a lone exit is no news. */
	if (coverage.rested_ns || coverage.suspended_ns || probe->first.meter.has_number)
		coverage.pairing.unpaired_exits = 0;
	return coverage;
}

static void disarm(struct traced_probe *probe, bool will_return)
{
	uint64_t now_ns = clock_now_ns();
	count_time(probe, now_ns, &probe->coverage);
	probe->is_armed = false;
	probe->disarmed_at_ns = will_return ? now_ns : 0;
	if (probe->is_defined)
		traced_probe_close(probe);
}

struct error *traced_probe_arm(struct traced_probe *probe)
{
	uint64_t now_ns = clock_now_ns();
	count_time(probe, now_ns, &probe->coverage);
	forget_calls(probe);
	rate_guard_restart(&probe->guard, now_ns);
	probe->armed_at_ns = now_ns;
	probe->rest_end_ns = 0;
	probe->is_armed = true;
	struct error *err = probe->is_defined ? NULL : traced_probe_define(probe);
	err = err ?: traced_probe_open(probe);
	if (!err && probe->gate)
		traced_probe_gate(probe);
	if (!err)
		return NULL;
	disarm(probe, false);
	return error_wrap(err, _("cannot set a probe on %s"), probe->plan->label);
}

static void rearm(struct traced_probe *probe)
{
	struct error *err = traced_probe_arm(probe);
	if (err)
		tell(probe, NEWS_STOPPED, err);
}

static struct error *remark_on_rate(const struct traced_probe *probe)
{
	unsigned long long limit = probe->guard.limit;
	if (!probe->options.only_warns)
		return error_create(
			_("%s fires over %llu times a second, so it is armed for only a part of each second: its figures are sampled"),
			probe->plan->label, limit);
	struct error *warning = error_create(
		_("warning: %s fires over %llu times a second, and is slowing its target"),
		probe->plan->label, limit);
	return error_advise(warning,
			    _("To arm it for only a part of each second, add --max-rate %llu."),
			    limit);
}

static void enforce_budget(struct traced_probe *probe)
{
	if (!probe->is_armed || !probe->guard.spent_at_ns)
		return;
	if (!probe->has_remarked)
		tell(probe, NEWS_REMARK, remark_on_rate(probe));
	if (!probe->has_remarked && probe->options.only_warns)
		traced_probe_gate(probe);
	probe->has_remarked = true;
	if (probe->options.only_warns)
		return;
	probe->rest_end_ns = rate_guard_rest_end(&probe->guard, clock_now_ns());
	disarm(probe, true);
	forget_calls(probe);
}

void traced_probe_watch_builds(struct traced_probe *probe)
{
	CLEANUP(u64_map_deinit) struct u64_map seen = {0};
	vector_for_each (site, &probe->plan->sites) {
		struct build_watch watch;
		if (site->object && !u64_map_insert(&seen, (uintptr_t)site->object)->value++ &&
		    build_watch_init(&watch, &probe->tracer->alarms, site->object))
			vector_push(&probe->watches, watch);
	}
}

static void follow_new_build(struct traced_probe *probe, struct object *old)
{
	const char *name = object_identity(old)->name, *label = probe->plan->label;
	struct probe_plan *plan;
	struct error *err = probe_plan_for_new_build(probe->plan, old, &plan);
	if (err) {
		tell(probe, NEWS_FAILURE,
		     error_wrap(err, _("cannot set %s in the new build of %s"), label, name));
		return;
	}
	tell(probe, NEWS_NEW_BUILD,
	     error_create(_("%s is another build now, for which %s was resolved again"), name,
			  label));
	vector_last(&probe->tracer->news).plan = plan;
	vector_for_each (watch, &probe->watches)
		watch->has_successor = true;
}

static void take_change(struct traced_probe *probe, const struct build_watch *watch,
			enum build_change change)
{
	const char *name = object_identity(watch->object)->name, *label = probe->plan->label;
	if (change == BUILD_GONE) {
		disarm(probe, false);
		tell(probe, NEWS_STOPPED,
		     error_create(watch->fd < 0 ? _("%s is stopped: %s was unloaded")
						: _("%s is stopped: %s was overwritten"),
				  label, name));
	} else if (change == BUILD_BACK && !probe->gone_ns) {
		traced_probe_undefine(probe);
		tell(probe, NEWS_RESTARTED,
		     error_create(_("%s is set again: the same build of %s is back"), label, name));
		rearm(probe);
	} else if (change == BUILD_OTHER || change == BUILD_REPLACED) {
		follow_new_build(probe, watch->object);
	}
}

static void check_builds(struct traced_probe *probe, uint64_t now_ns)
{
	vector_for_each (watch, &probe->watches) {
		enum build_change change = build_watch_check(watch, &probe->tracer->alarms, now_ns);
		probe->gone_ns = 0;
		vector_for_each (other, &probe->watches)
			if (other->gone_ns && (!probe->gone_ns || other->gone_ns < probe->gone_ns))
				probe->gone_ns = other->gone_ns;
		if (!probe->tracer->is_stopped)
			take_change(probe, watch, change);
	}
}

/* With all hits so far handed on. */
static void catch_up(struct traced_probe *probe, uint64_t now_ns, bool is_over)
{
	if (is_over)
		open_calls_finish(&probe->calls);
	else if (probe->gone_ns)
		traced_probe_undefine(probe);
	else if (probe->is_armed)
		traced_probe_adjust_pace(probe, now_ns);
	else if (probe->disarmed_at_ns && now_ns >= probe->rest_end_ns &&
		 !probe->tracer->is_suspended)
		rearm(probe);
}

bool tracer_serve(struct tracer *tracer)
{
	bool is_over = tracer->is_stopped || tracer_target_exited(tracer);
	uint64_t now_ns = clock_now_ns();
	if (!tracer->is_stopped) {
		sampler_flush(tracer->hits.sampler);
		if (tracer->stacks.sampler)
			sampler_flush(tracer->stacks.sampler);
	}
	build_alarms_collect(&tracer->alarms);
	vector_for_each (probe, &tracer->probes)
		check_builds(*probe, now_ns);
	bool is_behind = tracer_take_records(tracer, now_ns);
	vector_for_each (probe, &tracer->probes)
		enforce_budget(*probe);
	if (is_behind)
		return true;
	/* A stack follows its hit within microseconds. */
	tracer_give_up_stacks(tracer, is_over ? UINT64_MAX : now_ns - SERVING_INTERVAL_NS, NULL);
	vector_for_each (probe, &tracer->probes)
		catch_up(*probe, now_ns, is_over);
	return false;
}

uint64_t tracer_deadline_ns(const struct tracer *tracer)
{
	uint64_t now_ns = clock_now_ns(), wait_ns = SERVING_INTERVAL_NS;
	if (tracer->hits.has_next || tracer->stacks.has_next)
		wait_ns = NS_PER_MS;
	vector_for_each (each, &tracer->probes) {
		const struct traced_probe *probe = *each;
		if (probe->is_armed && !probe->options.only_warns)
			wait_ns = MIN(wait_ns, rate_guard_patience_ns(&probe->guard, now_ns));
		else if (probe->rest_end_ns > now_ns)
			wait_ns = MIN(wait_ns, probe->rest_end_ns - now_ns);
	}
	return now_ns + wait_ns;
}

void tracer_suspend(struct tracer *tracer)
{
	tracer->is_suspended = true;
	vector_for_each (probe, &tracer->probes)
		if ((*probe)->is_armed)
			disarm(*probe, true);
}

void tracer_resume(struct tracer *tracer)
{
	tracer->is_suspended = false;
}

void tracer_stop(struct tracer *tracer)
{
	tracer->is_stopped = true;
	uint64_t now_ns = clock_now_ns();
	vector_for_each (each, &tracer->probes) {
		struct traced_probe *probe = *each;
		count_time(probe, now_ns, &probe->coverage);
		probe->is_armed = false;
		probe->disarmed_at_ns = 0;
	}
	sampler_stop(tracer->hits.sampler);
	if (tracer->stacks.sampler)
		sampler_stop(tracer->stacks.sampler);
}
