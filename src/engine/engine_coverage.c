/* Tells what the samples of a live target leave out, and why. */
#include "base/clock.h"
#include "engine/engine_internal.h"
#include "profile/profile_internal.h"

/* The start of a run is a poor guide to the rest of it. */
#define LEAST_JUDGED_NS NS_PER_SECOND

static struct error *explain_gap(struct engine *engine)
{
	const struct cpu_account *account = &engine->pipeline->cpu_account;
	const struct sampled_event *event = sampler_event(engine->sampler, account->event);
	const struct error *no_filter = sampler_why_short_tasks_are_missed(engine->sampler);
	if (account->is_clock && event->is_user_only)
		return error_create(
			no_filter
				? _("%s leaves out the kernel, and tasks that end before their first sample")
				: _("%s leaves out the kernel"),
			event->name);
	if (account->is_clock && event->is_kernel_only)
		return error_create(_("%s leaves out user code"), event->name);
	if (engine->profile->summary.lost || engine->profile->summary.throttled)
		return error_create(_("samples were lost or throttled"));
	if (no_filter)
		return error_advise(
			error_create(_("tasks that end before their first sample are missed")),
			_("Raise -F, or let tui-top filter whole CPUs with BPF, as root can. That failed: %s"),
			no_filter->message);
	return error_create(_(
		"no sample is taken while interrupts are off, or while a hypervisor has the CPU"));
}

static void note_gap(struct engine *engine, bool has_ended)
{
	double share =
		profile_unsampled_share(engine->profile, engine->pipeline->cpu_account.total);
	if (!(share > 0) || (engine->has_noted_gap && !has_ended))
		return;
	engine->has_noted_gap = true;
	struct error *note = explain_gap(engine);
	notes_add(engine->notes,
		  has_ended ? error_wrap(note, _("%.0f%% of the CPU time was not sampled"),
					 100 * share)
			    : error_wrap(note, _("some CPU time is not sampled")));
}

static void note_multiplexing(struct engine *engine)
{
	vector_for_each (event, &engine->profile->events) {
		if (engine->has_noted_multiplexing || !(event->uncounted_share > 0))
			continue;
		engine->has_noted_multiplexing = true;
		notes_add(
			engine->notes,
			error_advise(
				error_create(_(
					"events are multiplexed: they take turns on the PMU's counters, so each is sampled for only a part of the time")),
				_("Sample fewer events, or put those that you compare in a group: -e '{a,b}'")));
	}
}

void engine_note_coverage(struct engine *engine)
{
	bool has_ended = engine->status.phase == ENGINE_ENDED;
	if (!has_ended &&
	    (!engine->options->runs_without_end || engine->pipeline->latest_ns < LEAST_JUDGED_NS))
		return;
	note_gap(engine, has_ended);
	note_multiplexing(engine);
}
