/* Gives a collector its thread, and the consumer its end of the queue. */
#include "sampling/sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "sampling/wait_watch.h"

enum { DRAIN_PRIORITY_STEPS = 10, HASTY_DRAIN_MS = 15 };
/* Waking the consumer for fewer samples costs more than they do, as its caches have gone cold. */
enum { MAX_UNTOLD_BYTES = 1 << 20 };

struct sampler {
	pthread_mutex_t lock; /* for the collector and is_stopping */
	struct collector collector;
	bool is_stopping;
	_Atomic uint32_t cpu_count;
	_Atomic bool target_exited;

	uint64_t hasten_until_ns;
	int news_bell, wake_bell;
	pthread_t thread;
	bool has_thread;
};

typedef VECTOR(struct pollfd) poll_list;

/* With the lock held. */
static void publish(struct sampler *sampler)
{
	sampler->target_exited = sampler->collector.target_exited;
	struct collector *collector = &sampler->collector;
	bool is_hasty = collector->drained_until_ns < sampler->hasten_until_ns;
	if (!collector->has_news && collector->untold_bytes <= (is_hasty ? 0 : MAX_UNTOLD_BYTES))
		return;
	bell_ring(sampler->news_bell);
	collector->has_news = false;
	collector->untold_bytes = 0;
}

/* Does all that is due, and lists what to wait for next: the exit descriptor first. */
static bool serve(struct sampler *sampler, poll_list *polled, uint64_t *deadline_ns)
{
	LOCK_SCOPE(&sampler->lock);
	struct collector *collector = &sampler->collector;
	if (sampler->is_stopping)
		return false;
	if (polled->count && polled->items[1].revents)
		bell_silence(sampler->wake_bell);
	if (polled->count && (polled->items[0].revents & ~POLLIN))
		collector_reap(collector);
	collector_drain(collector);
	*deadline_ns = collector_maintain(collector);
	if (collector->drained_until_ns < sampler->hasten_until_ns)
		*deadline_ns =
			MIN(*deadline_ns, collector->drained_until_ns + HASTY_DRAIN_MS * NS_PER_MS);
	sampler->cpu_count = collector_cpu_count(collector);
	publish(sampler);

	polled->count = 0;
	/* Polling any event takes its ring's wake-up away from the owner, hence POLLIN here too. */
	vector_push(polled, (struct pollfd){counters_exit_fd(&collector->counters), POLLIN, 0});
	vector_push(polled, (struct pollfd){sampler->wake_bell, POLLIN, 0});
	vector_for_each (ring, &collector->counters.rings)
		vector_push(polled, (struct pollfd){ring->fd, POLLIN, 0});
	return true;
}

static void *drain_until_stopped(void *argument)
{
	struct sampler *sampler = argument;
	/* Where that is allowed, a busy box does not get to delay the one thread that cannot wait.
	 */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - DRAIN_PRIORITY_STEPS);
	AUTO_VECTOR poll_list polled = {0};
	for (uint64_t deadline_ns; serve(sampler, &polled, &deadline_ns);)
		poll(polled.items, polled.count, clock_ms_until(deadline_ns));
	return NULL;
}

struct error *sampler_create(const struct target *target, const struct sampling_options *options,
			     struct notes *notes, struct sampler **sampler)
{
	CLEANUP(sampler_destroy_at_exit) struct sampler *created = xcalloc(1, sizeof(*created));
	pthread_mutex_init(&created->lock, NULL);
	created->news_bell = bell_create();
	created->wake_bell = bell_create();
	TRY(collector_init(&created->collector, target, options, notes));
	created->cpu_count = collector_cpu_count(&created->collector);
	created->thread = thread_start("drain", drain_until_stopped, created);
	created->has_thread = true;
	*sampler = TAKE(created);
	return NULL;
}

/* Returns whether it was still running. */
static bool end_thread(struct sampler *sampler)
{
	if (!sampler->has_thread)
		return false;
	pthread_mutex_lock(&sampler->lock);
	sampler->is_stopping = true;
	pthread_mutex_unlock(&sampler->lock);
	bell_ring(sampler->wake_bell);
	pthread_join(sampler->thread, NULL);
	sampler->has_thread = false;
	return true;
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;
	end_thread(sampler);
	collector_deinit(&sampler->collector);
	close(sampler->news_bell);
	close(sampler->wake_bell);
	pthread_mutex_destroy(&sampler->lock);
	free(sampler);
}

void sampler_stop(struct sampler *sampler)
{
	if (!end_thread(sampler))
		return;
	collector_stop(&sampler->collector);
	publish(sampler);
}

struct error *sampler_add_tracepoint(struct sampler *sampler,
				     const struct tracepoint_request *request, uint32_t *event)
{
	LOCK_SCOPE(&sampler->lock);
	if (sampler->is_stopping || sampler->collector.target_exited)
		return error_create(_("cannot sample %s: sampling has ended"), request->name);
	struct error *err = collector_add_event(&sampler->collector, request, event);
	publish(sampler);
	return err;
}

void sampler_remove_event(struct sampler *sampler, uint32_t event)
{
	LOCK_SCOPE(&sampler->lock);
	collector_remove_event(&sampler->collector, event);
	publish(sampler);
}

void sampler_gate_event(struct sampler *sampler, uint32_t event, int program_fd)
{
	LOCK_SCOPE(&sampler->lock);
	counters_gate_event(&sampler->collector.counters, event, program_fd);
}

struct error *sampler_restore_event(struct sampler *sampler, uint32_t event, uint64_t period)
{
	LOCK_SCOPE(&sampler->lock);
	if (sampler->is_stopping || sampler->collector.target_exited)
		return NULL;
	struct error *err = collector_restore_event(&sampler->collector, event, period);
	publish(sampler);
	return err;
}

struct error *sampler_watch_waits(struct sampler *sampler, bool with_wakers)
{
	LOCK_SCOPE(&sampler->lock);
	struct collector *collector = &sampler->collector;
	if (sampler->is_stopping || collector->target_exited)
		return error_create(_("cannot sample %s: sampling has ended"), OFF_CPU_EVENT_NAME);
	struct error *err = wait_watch_start(collector, with_wakers);
	uint32_t event = (uint32_t)collector->plan.events.count;
	err = err ?: event_plan_add_spans(&collector->plan, collector->notes);
	for (; !err && event < collector->plan.events.count; event++)
		err = collector_open_event(collector, event);
	publish(sampler);
	bell_ring(sampler->wake_bell);
	return err;
}

/* The list of events changes only in the consumer's own calls, so it reads it without the lock. */
uint32_t sampler_event_count(const struct sampler *sampler)
{
	return (uint32_t)sampler->collector.plan.events.count;
}

const struct sampled_event *sampler_event(const struct sampler *sampler, uint32_t event)
{
	return &sampler->collector.plan.events.items[event]->shown;
}

bool sampler_has_tracepoint(const struct sampler *sampler)
{
	vector_for_each (event, &sampler->collector.plan.events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			return true;
	return false;
}

uint32_t sampler_cpu_count(const struct sampler *sampler)
{
	return sampler->cpu_count;
}

const char *sampler_target_name(const struct sampler *sampler)
{
	return sampler->collector.resolved.name;
}

void sampler_list_tasks(struct sampler *sampler, task_list *tasks)
{
	LOCK_SCOPE(&sampler->lock);
	followed_list(&sampler->collector.followed, tasks);
}

int sampler_fd(const struct sampler *sampler)
{
	return sampler->news_bell;
}

bool sampler_next(struct sampler *sampler, struct record *record)
{
	struct record_queue *queue = sampler->collector.queue;
	if (record_queue_pop(queue, record))
		return true;
	if (!bell_silence(sampler->news_bell) || !record_queue_pop(queue, record))
		return false;
	/* The caller may stop short of the end, and must then be woken for the rest. */
	bell_ring(sampler->news_bell);
	return true;
}

void sampler_flush(struct sampler *sampler)
{
	LOCK_SCOPE(&sampler->lock);
	if (!sampler->is_stopping)
		collector_flush(&sampler->collector);
	publish(sampler);
}

const struct error *sampler_why_short_tasks_are_missed(const struct sampler *sampler)
{
	return sampler->collector.no_filter;
}

bool sampler_target_exited(struct sampler *sampler)
{
	return sampler->target_exited;
}

void sampler_hasten(struct sampler *sampler, uint64_t duration_ns)
{
	LOCK_SCOPE(&sampler->lock);
	uint64_t now_ns = clock_now_ns();
	if (now_ns >= sampler->hasten_until_ns)
		bell_ring(sampler->wake_bell);
	sampler->hasten_until_ns = now_ns + duration_ns;
}

struct error *sampler_run_at_samples(struct sampler *sampler, struct sample_programs programs)
{
	LOCK_SCOPE(&sampler->lock);
	if (sampler->is_stopping || sampler->collector.target_exited)
		return NULL;
	struct error *err = collector_run_at_samples(&sampler->collector, programs);
	publish(sampler);
	return err;
}
