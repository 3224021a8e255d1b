/* The thread that brings the kernel's probes in line with what the screen asked for. */
#include <poll.h>

#include "base/clock.h"
#include "base/memory.h"
#include "disasm/disassembly.h"
#include "engine/probe_session_internal.h"

#define REPORT_INTERVAL_NS (300 * NS_PER_MS)

typedef VECTOR(struct session_probe *) session_probe_list;

/* Takes the error. A problem stays with the probe's report, as well as being told once. */
static void tell(struct probe_session *session, struct session_probe *probe, struct error *message,
		 bool is_problem)
{
	LOCK_SCOPE(&session->lock);
	if (is_problem)
		vector_push(&probe->report.problems, xstrdup(message->message));
	if (is_problem && message->remedy)
		vector_push(&probe->report.problems, xstrdup(message->remedy));
	vector_push(&session->messages, {message, is_problem});
	bell_ring(session->report_bell);
}

static void set_state(struct probe_session *session, struct session_probe *probe,
		      enum probe_state state)
{
	LOCK_SCOPE(&session->lock);
	probe->report.state = state;
	if (state == PROBE_ON)
		probe->report.site_count = traced_probe_site_count(probe->traced);
	bell_ring(session->report_bell);
}

static session_probe_list list_probes(struct probe_session *session)
{
	session_probe_list probes = {0};
	LOCK_SCOPE(&session->lock);
	vector_for_each (probe, &session->probes)
		vector_push(&probes, *probe);
	return probes;
}

static void decode_sites(struct session_probe *probe)
{
	CLEANUP(disassembler_destroy_at_exit) struct disassembler *disassembler = NULL;
	AUTO_ERROR struct error *err = disassembler_create(probe->plan->key.object, &disassembler);
	vector_for_each (site, &probe->plan->sites) {
		struct instruction instruction;
		if (!err && site->object == probe->plan->key.object &&
		    disassembler_read_one(disassembler, site->address, &instruction))
			vector_push(&probe->instructions,
				    {site->object, site->address, instruction.size,
				     instruction.kind != INSTRUCTION_RETURN});
	}
}

static void announce_instructions(struct probe_session *session)
{
	AUTO_VECTOR probed_instruction_list all = {0};
	AUTO_VECTOR session_probe_list probes = list_probes(session);
	vector_for_each (probe, &probes)
		vector_for_each (instruction, &(*probe)->instructions)
			vector_push(&all, *instruction);
	engine_set_probed_instructions(session->engine, &all);
}

static void take_hit(UNUSED void *session, const struct traced_hit *hit)
{
	tally_add(((struct session_probe *)hit->owner)->tally, hit);
}

static void take_stack(void *context, void *owner, struct hit_stack *stack)
{
	struct probe_session *session = context;
	vector_push(&session->stacks,
		    {hit_stack_retain(stack), ((struct session_probe *)owner)->callers_event});
}

static struct error *start_tracing(struct probe_session *session, struct session_probe *probe)
{
	const struct probe_plan *plan = probe->plan;
	struct tracer_listener listener = {
		.hit = take_hit, .stack = take_stack, .context = session, .names_addresses = true};
	if (!session->tracer)
		TRY(tracer_create(&session->target, engine_object_store(session->engine), NULL,
				  listener, &session->tracer));
	if (plan->kind == PROBE_USER) {
		decode_sites(probe);
		announce_instructions(session);
	}
	struct trace_options options = {.owner = probe,
					.decodes = true,
					.offers_stacks = plan->key.is_timed && !plan->key.is_path,
					.samples_callers =
						!plan->key.is_path && !plan->key.counts_lines};
	AUTO_FREE char *event = xasprintf(
		"probe:%s%s%s%s", plan->label, plan->key.is_timed ? "%call" : "",
		plan->condition ? " if " : "", plan->condition ? plan->condition->text : "");
	if (options.samples_callers)
		probe->callers_event = engine_add_probe_event(session->engine, event);
	probe->tally = tally_create(plan, clock_now_ns());
	TRY(tracer_add(session->tracer, plan, options, &probe->traced));
	tally_start(probe->tally, probe->traced);
	session->traced_count++;
	return NULL;
}

static void switch_on(struct probe_session *session, struct session_probe *probe)
{
	struct error *err = start_tracing(session, probe);
	const struct error *shortfall = err ? NULL : traced_probe_shortfall(probe->traced);
	if (err || shortfall)
		tell(session, probe, err ?: error_create("%s", shortfall->message), true);
	set_state(session, probe, err ? PROBE_FAILED : PROBE_ON);
}

static void switch_off(struct probe_session *session, struct session_probe *probe)
{
	if (probe->traced) {
		tracer_remove(session->tracer, TAKE(probe->traced));
		session->traced_count--;
	}
	if (probe->instructions.count) {
		vector_deinit(&probe->instructions);
		announce_instructions(session);
	}
}

static void destroy_probe(struct probe_session *session, struct session_probe *probe)
{
	switch_off(session, probe);
	tally_destroy(probe->tally);
	probe_plan_destroy(probe->plan);
	probe_report_deinit(&probe->report);
	free(probe);
}

static void update_report(struct probe_session *session, struct session_probe *probe)
{
	if (!probe->traced)
		return;
	struct tally_report tally;
	tally_report(probe->tally, tracer_served_until_ns(session->tracer), &tally);
	LOCK_SCOPE(&session->lock);
	tally_report_deinit(&probe->report.tally);
	probe->report.tally = tally;
	probe->report.coverage = traced_probe_coverage(probe->traced);
}

static void publish_reports(struct probe_session *session)
{
	AUTO_VECTOR session_probe_list probes = list_probes(session);
	probe_report_list reports = {0};
	vector_for_each (probe, &probes) {
		update_report(session, *probe);
		LOCK_SCOPE(&session->lock);
		if (!(*probe)->is_unwanted && (*probe)->report.site_count)
			vector_push(&reports, probe_report_copy(&(*probe)->report));
	}
	engine_post_probe_reports(session->engine, &reports);
	engine_post_stacks(session->engine, &session->stacks);
	bell_ring(session->report_bell);
}

/* Of the builds that are gone, only the last keeps its row. */
static void add_successor(struct probe_session *session, struct session_probe *probe,
			  struct probe_plan *plan)
{
	if (probe->report.state == PROBE_GONE) {
		update_report(session, probe);
		switch_off(session, probe);
	}
	LOCK_SCOPE(&session->lock);
	if (probe->is_unwanted) {
		probe_plan_destroy(plan);
		return;
	}
	vector_for_each (other, &session->probes)
		(*other)->is_unwanted |= (*other)->successor == probe && !(*other)->traced;
	probe->successor = probe_session_append(session, plan);
}

static void take_news(struct probe_session *session)
{
	for (struct tracer_news news; tracer_take_news(session->tracer, &news);) {
		struct session_probe *probe = news.owner;
		if (news.kind == NEWS_STOPPED || news.kind == NEWS_RESTARTED)
			set_state(session, probe,
				  news.kind == NEWS_STOPPED ? PROBE_GONE : PROBE_ON);
		tell(session, probe, news.message, news.kind == NEWS_FAILURE);
		if (news.plan)
			add_successor(session, probe, news.plan);
	}
}

/* A probe that is no longer wanted leaves the list here; removals go first. */
static struct session_probe *next_request(struct probe_session *session, bool *is_removal)
{
	LOCK_SCOPE(&session->lock);
	*is_removal = true;
	for (size_t i = 0; i < session->probes.count; i++) {
		struct session_probe *probe = session->probes.items[i];
		if (probe->is_unwanted) {
			vector_remove(&session->probes, i);
			return probe;
		}
	}
	*is_removal = false;
	vector_for_each (probe, &session->probes)
		if ((*probe)->report.state == PROBE_SETTING && !session->wants_suspension)
			return *probe;
	return NULL;
}

static void follow_suspension(struct probe_session *session)
{
	pthread_mutex_lock(&session->lock);
	bool is_wanted = session->wants_suspension;
	pthread_mutex_unlock(&session->lock);
	if (session->tracer)
		(is_wanted ? tracer_suspend : tracer_resume)(session->tracer);
	LOCK_SCOPE(&session->lock);
	session->is_suspended = is_wanted && session->wants_suspension;
	pthread_cond_broadcast(&session->has_suspended);
}

/* Returns false once the session is over. */
static bool serve_requests(struct probe_session *session)
{
	bool is_removal, has_changed = false;
	bell_silence(session->request_bell);
	for (struct session_probe *probe; (probe = next_request(session, &is_removal));
	     has_changed = true)
		(is_removal ? destroy_probe : switch_on)(session, probe);
	if (!session->traced_count)
		tracer_destroy(TAKE(session->tracer));
	if (has_changed)
		publish_reports(session);
	follow_suspension(session);
	LOCK_SCOPE(&session->lock);
	return !session->is_ending;
}

static void finish(struct probe_session *session)
{
	if (session->tracer)
		tracer_stop(session->tracer);
	while (session->tracer && tracer_serve(session->tracer))
		continue;
	engine_post_stacks(session->engine, &session->stacks);
	engine_finish_stacks(session->engine);
	publish_reports(session);
	while (session->probes.count)
		destroy_probe(session, session->probes.items[--session->probes.count]);
	tracer_destroy(session->tracer);
}

void *probe_session_run(void *argument)
{
	struct probe_session *session = argument;
	uint64_t next_report_ns = 0;
	while (serve_requests(session)) {
		struct tracer *tracer = session->tracer;
		bool is_behind = tracer && tracer_serve(tracer);
		if (tracer)
			take_news(session);
		if (session->stacks.count)
			engine_post_stacks(session->engine, &session->stacks);
		if (tracer && clock_now_ns() >= next_report_ns) {
			next_report_ns = clock_now_ns() + REPORT_INTERVAL_NS;
			publish_reports(session);
		}
		struct pollfd watched[] = {
			{.fd = session->request_bell, .events = POLLIN},
			{.fd = tracer ? tracer_fd(tracer) : -1, .events = POLLIN}};
		poll(watched, ARRAY_COUNT(watched),
		     is_behind ? 0
		     : tracer  ? clock_ms_until(tracer_deadline_ns(tracer))
			       : -1);
	}
	finish(session);
	return NULL;
}
