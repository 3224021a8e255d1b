/*
 * Open calls are found by stack position rather than kept as a stack, so recursion has no depth
 * limit, and a throw or a coroutine switch disturbs no other call.
 */
#include "tracing/open_calls.h"

static uint64_t hash_key(struct call_key key)
{
	return hash_combine(key.owner, key.position);
}

static struct open_call *find_call(struct open_calls *open, struct call_key key)
{
	hash_index_for_each (probe, &open->index, hash_key(key)) {
		struct open_call *call = &open->calls.items[probe.item];
		if (call->key.owner == key.owner && call->key.position == key.position)
			return call;
	}
	return NULL;
}

static void remove_call(struct open_calls *open, struct open_call *call)
{
	uint32_t item = (uint32_t)(call - open->calls.items);
	uint32_t last = (uint32_t)--open->calls.count;
	free(call->kept);
	hash_index_remove(&open->index, hash_key(call->key), item);
	if (item == last)
		return;
	*call = open->calls.items[last];
	hash_index_remove(&open->index, hash_key(call->key), last);
	hash_index_add(&open->index, hash_key(call->key), item);
}

/* For a call that will reach no further site. */
static void settle_call(struct open_calls *open, struct open_call *call)
{
	if (call->latest_role == SITE_POSSIBLE_TAIL_JUMP)
		open->ended(open->context, call);
	else
		open->abandoned++;
	remove_call(open, call);
}

static void settle_older_calls(struct open_calls *open, uint64_t now_ns)
{
	uint64_t oldest_ns = now_ns;
	vector_for_each (call, &open->calls)
		oldest_ns = MIN(oldest_ns, call->entry_ns);
	for (size_t i = open->calls.count; i-- > 0;)
		if (open->calls.items[i].entry_ns <= oldest_ns + (now_ns - oldest_ns) / 2)
			settle_call(open, &open->calls.items[i]);
}

static struct open_call *enter_call(struct open_calls *open, struct call_key key, uint64_t time_ns)
{
	struct open_call *earlier = find_call(open, key);
	if (open->awaits_arguments)
		u64_map_insert(&open->newest, key.owner)->value = key.position;
	if (earlier && earlier->latest_role == SITE_RESTART) {
		earlier->latest_role = SITE_ENTRY;
		return earlier;
	}
	if (earlier)
		settle_call(open, earlier);
	if (open->calls.count == MAX_OPEN_CALLS)
		settle_older_calls(open, time_ns);
	hash_index_add(&open->index, hash_key(key), (uint32_t)open->calls.count);
	vector_push(&open->calls, (struct open_call){key, time_ns, time_ns, SITE_ENTRY, NULL});
	return &vector_last(&open->calls);
}

/* The prologue has moved the stack pointer, but has called nothing of ours. */
static struct open_call *find_call_in_prologue(struct open_calls *open, uint64_t owner)
{
	const struct u64_map_entry *newest = u64_map_find(&open->newest, owner);
	if (!newest)
		return NULL;
	struct open_call *call = find_call(open, (struct call_key){owner, newest->value});
	u64_map_remove(&open->newest, owner);
	return call;
}

struct open_call *open_calls_reach(struct open_calls *open, enum site_role role,
				   struct call_key key, uint64_t time_ns)
{
	if (role == SITE_ENTRY)
		return enter_call(open, key, time_ns);
	if (role == SITE_ARGUMENTS)
		return find_call_in_prologue(open, key.owner);
	struct open_call *call = find_call(open, key);
	if (!call || time_ns < call->entry_ns) {
		open->unpaired_exits += role == SITE_RETURN || role == SITE_TAIL_JUMP;
		return NULL;
	}
	call->latest_ns = time_ns;
	call->latest_role = role;
	if (!site_role_is_exit(role))
		return call;
	open->ended(open->context, call);
	remove_call(open, call);
	return NULL;
}

void open_calls_finish(struct open_calls *open)
{
	for (size_t i = open->calls.count; i-- > 0;)
		if (open->calls.items[i].latest_role == SITE_POSSIBLE_TAIL_JUMP)
			settle_call(open, &open->calls.items[i]);
}

void open_calls_forget(struct open_calls *open)
{
	vector_for_each (call, &open->calls)
		free(call->kept);
	vector_deinit(&open->calls);
	hash_index_deinit(&open->index);
	u64_map_deinit(&open->newest);
}

struct pairing_report open_calls_report(const struct open_calls *open)
{
	return (struct pairing_report){open->calls.count, open->abandoned, open->unpaired_exits};
}
