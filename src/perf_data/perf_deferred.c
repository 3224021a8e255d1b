/* Keeps samples by thread until their user stack comes, or no longer can. */
#include "perf_data/perf_deferred.h"

#include "base/memory.h"

enum { MAX_WAITING_BYTES = 64 << 20 };

static struct held_record *with_user_chain(struct held_record *held, const struct sample *deferred)
{
	struct record joined = held->record;
	joined.sample.user_chain = deferred->user_chain;
	joined.sample.chain_at_limit |= deferred->chain_at_limit;
	struct held_record *whole = held_record_create(&joined);
	whole->stack_offset = held->stack_offset;
	whole->whole_stack_bytes = held->whole_stack_bytes;
	free(held);
	return whole;
}

/* Returns how many went without a user stack. `deferred` may be NULL. */
static size_t release_thread(struct deferred_joiner *joiner, uint64_t tid,
			     const struct sample *deferred)
{
	held_list *samples = u64_map_pointer(&joiner->waiting, tid);
	if (!samples)
		return 0;
	size_t unanswered = 0;
	vector_for_each (held, samples) {
		bool is_answer = deferred && deferred->deferred_cookie ==
						     (*held)->record.sample.deferred_cookie;
		unanswered += !is_answer;
		joiner->waiting_bytes -= (*held)->held_bytes;
		vector_push(&joiner->ready, is_answer ? with_user_chain(*held, deferred) : *held);
	}
	vector_deinit(samples);
	free(samples);
	u64_map_remove(&joiner->waiting, tid);
	return unanswered;
}

bool deferred_joiner_flush(struct deferred_joiner *joiner)
{
	bool had_some = joiner->waiting.count > 0;
	while (joiner->waiting.count)
		joiner->unanswered +=
			release_thread(joiner, vector_last(&joiner->waiting).key, NULL);
	return had_some;
}

void deferred_joiner_add(struct deferred_joiner *joiner, struct held_record *held)
{
	const struct record *record = &held->record;
	uint64_t tid = (uint32_t)record->tid;
	if (record->type == RECORD_DEFERRED_CHAIN) {
		joiner->unanswered += release_thread(joiner, tid, &record->sample);
		free(held);
		return;
	}
	if (record->type == RECORD_SAMPLE && record->sample.deferred_cookie) {
		if (joiner->waiting_bytes > MAX_WAITING_BYTES)
			deferred_joiner_flush(joiner);
		struct u64_map_entry *thread = u64_map_insert(&joiner->waiting, tid);
		held_list *samples = thread->pointer ?: xcalloc(1, sizeof(*samples));
		thread->pointer = samples;
		vector_push(samples, held);
		joiner->waiting_bytes += held->held_bytes;
		return;
	}
	/* The stack that made the call is gone: what comes after an exec is the new program's. */
	if (record->type == RECORD_EXIT || (record->type == RECORD_COMM && record->comm.is_exec))
		release_thread(joiner, tid, NULL);
	vector_push(&joiner->ready, held);
}

struct held_record *deferred_joiner_take(struct deferred_joiner *joiner)
{
	if (joiner->next_ready < joiner->ready.count)
		return joiner->ready.items[joiner->next_ready++];
	joiner->next_ready = joiner->ready.count = 0;
	return NULL;
}

void deferred_joiner_deinit(struct deferred_joiner *joiner)
{
	deferred_joiner_flush(joiner);
	for (struct held_record *held; (held = deferred_joiner_take(joiner));)
		free(held);
	vector_deinit(&joiner->ready);
	u64_map_deinit(&joiner->waiting);
}
