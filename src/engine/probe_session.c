/* Runs the thread that brings the kernel's probes in line with what the screen asked for. */
#include "engine/probe_session.h"

#include <poll.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "disasm/disassembly.h"
#include "tracefs/tracepoint.h"

enum { FLUSH_MS = 100, REPORT_MS = 500, HITS_BETWEEN_CHECKS = 4096 };

/* Only the session's thread frees one, so it may use one without the lock. */
struct session_probe {
	struct probe_plan *plan;

	/* The thread's own. */
	struct traced_probe *traced;
	probed_instruction_list instructions; /* of a uprobe, from just before it is set */
	bool has_callers_event;
	uint32_t callers_event;

	/* Under the lock. */
	bool is_unwanted;
	enum probe_state state;
	size_t site_count;
	uint64_t start_ns, lost_hits;
	string_list problems;
	struct tally *tally;
};

struct probe_session {
	struct engine *engine;
	int request_bell, report_bell;
	pthread_t thread;

	/* The thread's own. */
	struct target target;
	struct tracer *tracer; /* only while a probe is on */
	size_t traced_count;
	uint64_t lost_hits;

	pthread_mutex_t lock; /* guards the rest */
	bool is_ending;
	VECTOR(struct session_probe *) probes;
	VECTOR(struct error *) messages;
	uint64_t counted_until_ns;
};

/* Takes the error. */
static void report_problem(struct probe_session *session, struct session_probe *probe,
			   enum probe_state state, struct error *problem)
{
	LOCK_SCOPE(&session->lock);
	probe->state = state;
	vector_push(&probe->problems, xstrdup(problem->message));
	if (problem->remedy)
		vector_push(&probe->problems, xstrdup(problem->remedy));
	vector_push(&session->messages, problem);
	bell_ring(session->report_bell);
}

static struct error *sample_callers(struct probe_session *session, struct session_probe *probe)
{
	AUTO_FREE char *name = xasprintf("probe:%s", probe->plan->label);
	struct tracepoint_request request = {
		.name = name, .frequency_hz = PROBE_CALLERS_HZ, .with_stacks = true};
	TRY(tracepoint_find_id(tracer_group_name(session->tracer),
			       traced_probe_event(probe->traced), &request.id));
	TRY(engine_add_event(session->engine, &request, &probe->callers_event));
	probe->has_callers_event = true;
	return NULL;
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
	pthread_mutex_lock(&session->lock);
	vector_for_each (probe, &session->probes)
		vector_for_each (instruction, &(*probe)->instructions)
			vector_push(&all, *instruction);
	pthread_mutex_unlock(&session->lock);
	engine_set_probed_instructions(session->engine, &all);
}

static struct error *start_tracing(struct probe_session *session, struct session_probe *probe)
{
	if (!session->tracer) {
		session->lost_hits = 0;
		TRY(tracer_create(&session->target, engine_object_store(session->engine), NULL,
				  &session->tracer));
	}
	if (probe->plan->kind == PROBE_USER) {
		decode_sites(probe);
		announce_instructions(session);
	}
	TRY(tracer_add(session->tracer, probe->plan, probe, &probe->traced));
	session->traced_count++;
	return NULL;
}

static void switch_on(struct probe_session *session, struct session_probe *probe)
{
	uint64_t start_ns = clock_now_ns();
	struct error *err = start_tracing(session, probe);
	if (err) {
		report_problem(session, probe, PROBE_FAILED, err);
		return;
	}
	const struct error *shortfall = traced_probe_shortfall(probe->traced);
	if (shortfall)
		report_problem(session, probe, PROBE_SETTING,
			       error_create("%s", shortfall->message));
	if ((err = sample_callers(session, probe)))
		report_problem(
			session, probe, PROBE_SETTING,
			error_wrap(err, _("cannot sample the callers of %s"), probe->plan->label));
	LOCK_SCOPE(&session->lock);
	probe->state = PROBE_ON;
	probe->start_ns = start_ns;
	probe->site_count = traced_probe_site_count(probe->traced);
	bell_ring(session->report_bell);
}

static void switch_off(struct probe_session *session, struct session_probe *probe)
{
	if (probe->has_callers_event)
		engine_remove_event(session->engine, probe->callers_event);
	probe->has_callers_event = false;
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
	string_list_deinit(&probe->problems);
	free(probe);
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
		if ((*probe)->state == PROBE_SETTING)
			return *probe;
	return NULL;
}

/* Returns false once the session is over. */
static bool serve_requests(struct probe_session *session)
{
	bool is_removal;
	bell_silence(session->request_bell);
	for (struct session_probe *probe; (probe = next_request(session, &is_removal));)
		(is_removal ? destroy_probe : switch_on)(session, probe);
	if (!session->traced_count)
		tracer_destroy(TAKE(session->tracer));
	LOCK_SCOPE(&session->lock);
	return !session->is_ending || session->probes.count;
}

static void share_out_losses(struct probe_session *session)
{
	uint64_t lost = tracer_lost_hits(session->tracer) - session->lost_hits;
	if (!lost)
		return;
	session->lost_hits += lost;
	LOCK_SCOPE(&session->lock);
	vector_for_each (probe, &session->probes) {
		if ((*probe)->traced) {
			(*probe)->lost_hits += lost;
			tally_note_loss((*probe)->tally);
		}
	}
}

static void count_hit(struct probe_session *session, const struct traced_hit *hit)
{
	struct session_probe *probe = hit->owner;
	pthread_mutex_lock(&session->lock);
	tally_add(probe->tally, hit);
	pthread_mutex_unlock(&session->lock);

	unsigned limit =
		probe->plan->kind == PROBE_USER ? PROBE_MAX_USER_RATE : PROBE_MAX_KERNEL_RATE;
	if (tally_recent_firings(probe->tally) <= limit)
		return;
	switch_off(session, probe);
	report_problem(session, probe, PROBE_TOO_FAST,
		       error_create(_("%s was switched off: it fired over %u times a second"),
				    probe->plan->label, limit));
}

/* Returns whether more may be waiting. */
static bool count_some_hits(struct probe_session *session)
{
	struct sampler *sampler = tracer_sampler(session->tracer);
	bool target_exited = sampler_target_exited(sampler);
	uint64_t flushed_ns = clock_now_ns();
	sampler_flush(sampler);
	struct traced_hit hit;
	size_t count = 0;
	for (; count < HITS_BETWEEN_CHECKS && tracer_next(session->tracer, &hit); count++) {
		share_out_losses(session);
		count_hit(session, &hit);
	}
	share_out_losses(session);

	bool is_behind = count == HITS_BETWEEN_CHECKS;
	LOCK_SCOPE(&session->lock);
	session->counted_until_ns = is_behind ? hit.time_ns : flushed_ns;
	vector_for_each (probe, &session->probes)
		if (target_exited && !is_behind)
			tally_finish((*probe)->tally);
	return is_behind;
}

static void *run_session(void *argument)
{
	struct probe_session *session = argument;
	uint64_t next_report_ns = 0;
	while (serve_requests(session)) {
		bool is_behind = session->tracer && count_some_hits(session);
		if (session->tracer && clock_now_ns() >= next_report_ns) {
			next_report_ns = clock_now_ns() + REPORT_MS * NS_PER_MS;
			bell_ring(session->report_bell);
		}
		struct pollfd watched[] = {
			{.fd = session->request_bell, .events = POLLIN},
			{.fd = session->tracer ? sampler_fd(tracer_sampler(session->tracer)) : -1,
			 .events = POLLIN},
		};
		poll(watched, ARRAY_COUNT(watched),
		     is_behind	       ? 0
		     : session->tracer ? FLUSH_MS
				       : -1);
	}
	tracer_destroy(session->tracer);
	return NULL;
}

/* A launched command is running by now, and is followed like any other process. */
static struct target running_target(const struct target *sampled)
{
	struct target target = *sampled;
	target.pids = (pid_list){0};
	target.launched_pid = 0;
	vector_for_each (pid, &sampled->pids)
		vector_push(&target.pids, *pid);
	bool has_more = target.whole_box || target.pids.count || target.tids.count || target.user ||
			target.cpus || target.cgroup;
	if (sampled->launched_pid && !has_more)
		vector_push(&target.pids, sampled->launched_pid);
	return target;
}

struct probe_session *probe_session_create(struct engine *engine)
{
	struct probe_session *session = xcalloc(1, sizeof(*session));
	session->engine = engine;
	session->target = running_target(engine_target(engine));
	session->request_bell = bell_create();
	session->report_bell = bell_create();
	pthread_mutex_init(&session->lock, NULL);
	session->thread = thread_start("probes", run_session, session);
	return session;
}

void probe_session_destroy(struct probe_session *session)
{
	if (!session)
		return;
	pthread_mutex_lock(&session->lock);
	session->is_ending = true;
	vector_for_each (probe, &session->probes)
		(*probe)->is_unwanted = true;
	pthread_mutex_unlock(&session->lock);
	bell_ring(session->request_bell);
	pthread_join(session->thread, NULL);

	vector_for_each (message, &session->messages)
		error_destroy(*message);
	vector_deinit(&session->messages);
	vector_deinit(&session->probes);
	vector_deinit(&session->target.pids);
	pthread_mutex_destroy(&session->lock);
	close(session->request_bell);
	close(session->report_bell);
	free(session);
}

void probe_session_remove(struct probe_session *session, struct probe_key key)
{
	LOCK_SCOPE(&session->lock);
	vector_for_each (probe, &session->probes)
		(*probe)->is_unwanted |= probe_key_equal((*probe)->plan->key, key);
	bell_ring(session->request_bell);
}

void probe_session_set(struct probe_session *session, struct probe_plan *plan)
{
	probe_session_remove(session, plan->key);
	struct session_probe *probe = xcalloc(1, sizeof(*probe));
	probe->plan = plan;
	probe->tally = tally_create(plan);
	vector_for_each (warning, &plan->warnings)
		vector_push(&probe->problems, xstrdup(*warning));
	LOCK_SCOPE(&session->lock);
	vector_push(&session->probes, probe);
	bell_ring(session->request_bell);
}

int probe_session_fd(const struct probe_session *session)
{
	return session->report_bell;
}

static struct probe_report report_probe(const struct session_probe *probe, uint64_t now_ns)
{
	struct probe_report report = {
		.key = probe->plan->key,
		.label = xstrdup(probe->plan->label),
		.state = probe->state,
		.site_count = probe->site_count,
		.wanted_site_count = probe->plan->sites.count,
		.start_ns = probe->start_ns,
		.lost_hits = probe->lost_hits,
	};
	vector_for_each (argument, &probe->plan->arguments)
		vector_push(&report.arguments, xstrdup(*argument));
	vector_for_each (problem, &probe->problems)
		vector_push(&report.problems, xstrdup(*problem));
	tally_report(probe->tally, now_ns, &report.tally);
	if (probe->state != PROBE_ON)
		report.tally.hits_per_second = 0;
	return report;
}

void probe_session_report(struct probe_session *session, probe_report_list *reports)
{
	bell_silence(session->report_bell);
	LOCK_SCOPE(&session->lock);
	vector_for_each (probe, &session->probes)
		if (!(*probe)->is_unwanted)
			vector_push(reports, report_probe(*probe, session->counted_until_ns));
}

void probe_report_list_deinit(probe_report_list *reports)
{
	vector_for_each (report, reports) {
		free(report->label);
		string_list_deinit(&report->arguments);
		string_list_deinit(&report->problems);
		tally_report_deinit(&report->tally);
	}
	vector_deinit(reports);
}

struct error *probe_session_take_message(struct probe_session *session)
{
	LOCK_SCOPE(&session->lock);
	if (!session->messages.count)
		return NULL;
	struct error *message = session->messages.items[0];
	vector_remove(&session->messages, 0);
	return message;
}
