/* The front end's side of a probe session: wishes go in, and reports come out, under one lock. */
#include "base/memory.h"
#include "engine/probe_session_internal.h"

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
	pthread_cond_init(&session->has_suspended, NULL);
	session->thread = thread_start("probes", probe_session_run, session);
	return session;
}

void probe_session_destroy(struct probe_session *session)
{
	if (!session)
		return;
	pthread_mutex_lock(&session->lock);
	session->is_ending = true;
	pthread_mutex_unlock(&session->lock);
	bell_ring(session->request_bell);
	pthread_join(session->thread, NULL);

	vector_for_each (message, &session->messages)
		error_destroy(message->text);
	vector_deinit(&session->messages);
	vector_deinit(&session->probes);
	vector_deinit(&session->target.pids);
	pthread_cond_destroy(&session->has_suspended);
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

struct session_probe *probe_session_append(struct probe_session *session, struct probe_plan *plan)
{
	vector_for_each (probe, &session->probes)
		(*probe)->is_unwanted |= probe_key_equal((*probe)->plan->key, plan->key);
	struct session_probe probe = {.plan = plan, .report = probe_report_of_plan(plan)};
	vector_push(&session->probes, xmemdup(&probe, sizeof(probe)));
	bell_ring(session->request_bell);
	return vector_last(&session->probes);
}

void probe_session_set(struct probe_session *session, struct probe_plan *plan)
{
	LOCK_SCOPE(&session->lock);
	probe_session_append(session, plan);
}

void probe_session_suspend(struct probe_session *session, bool is_suspended)
{
	LOCK_SCOPE(&session->lock);
	session->wants_suspension = is_suspended;
	bell_ring(session->request_bell);
	while (is_suspended && !session->is_suspended)
		pthread_cond_wait(&session->has_suspended, &session->lock);
	session->is_suspended = is_suspended;
}

int probe_session_fd(const struct probe_session *session)
{
	return session->report_bell;
}

void probe_session_report(struct probe_session *session, probe_report_list *reports)
{
	bell_silence(session->report_bell);
	LOCK_SCOPE(&session->lock);
	vector_for_each (probe, &session->probes)
		if (!(*probe)->is_unwanted)
			vector_push(reports, probe_report_copy(&(*probe)->report));
}

bool probe_session_take_message(struct probe_session *session, struct probe_message *message)
{
	LOCK_SCOPE(&session->lock);
	if (!session->messages.count)
		return false;
	*message = session->messages.items[0];
	vector_remove(&session->messages, 0);
	return true;
}
