/*
 * Times calls. Open calls are found by stack position rather than kept as a stack, so recursion
 * has no depth limit, and a throw or a coroutine switch disturbs no other call.
 */
#include "probe/timing.h"

#include "base/memory.h"

enum { STEP_BITS = 5 };
_Static_assert(1 << STEP_BITS == TIMING_OCTAVE_STEPS, "a step is chosen by its bits");

struct open_call {
	struct call_key key;
	uint64_t entry_ns, latest_ns;
	enum site_role latest_role;
};

struct timing {
	VECTOR(struct open_call) open;
	struct hash_index index;
	struct timing_report totals;
	uint64_t steps[TIMING_OCTAVES][TIMING_OCTAVE_STEPS];
};

struct timing *timing_create(void)
{
	return xcalloc(1, sizeof(struct timing));
}

void timing_destroy(struct timing *timing)
{
	if (!timing)
		return;
	timing_forget_open_calls(timing);
	free(timing);
}

static void count_call(struct timing *timing, uint64_t duration_ns, bool by_tail_jump)
{
	uint64_t ns = MAX(duration_ns, 1);
	int zeros = __builtin_clzll(ns), octave = 63 - zeros;
	timing->steps[octave][(ns << zeros >> (63 - STEP_BITS)) % TIMING_OCTAVE_STEPS]++;
	timing->totals.octaves[octave]++;
	timing->totals.calls++;
	timing->totals.tail_calls += by_tail_jump;
	timing->totals.max_ns = MAX(timing->totals.max_ns, duration_ns);
}

static uint64_t hash_key(struct call_key key)
{
	return hash_combine(key.owner, key.position);
}

static struct open_call *find_call(struct timing *timing, struct call_key key)
{
	hash_index_for_each (probe, &timing->index, hash_key(key)) {
		struct open_call *call = &timing->open.items[probe.item];
		if (call->key.owner == key.owner && call->key.position == key.position)
			return call;
	}
	return NULL;
}

static void remove_call(struct timing *timing, struct open_call *call)
{
	uint32_t item = (uint32_t)(call - timing->open.items);
	uint32_t last = (uint32_t)--timing->open.count;
	hash_index_remove(&timing->index, hash_key(call->key), item);
	if (item == last)
		return;
	*call = timing->open.items[last];
	hash_index_remove(&timing->index, hash_key(call->key), last);
	hash_index_add(&timing->index, hash_key(call->key), item);
}

/* For a call that will reach no further site. */
static void settle_call(struct timing *timing, struct open_call *call)
{
	if (call->latest_role == SITE_POSSIBLE_TAIL_JUMP)
		count_call(timing, call->latest_ns - call->entry_ns, true);
	else
		timing->totals.abandoned++;
	remove_call(timing, call);
}

static void settle_older_calls(struct timing *timing, uint64_t now_ns)
{
	uint64_t oldest_ns = now_ns;
	vector_for_each (call, &timing->open)
		oldest_ns = MIN(oldest_ns, call->entry_ns);
	for (size_t i = timing->open.count; i-- > 0;)
		if (timing->open.items[i].entry_ns <= oldest_ns + (now_ns - oldest_ns) / 2)
			settle_call(timing, &timing->open.items[i]);
}

static void enter_call(struct timing *timing, struct open_call *earlier, struct call_key key,
		       uint64_t time_ns)
{
	if (earlier && earlier->latest_role == SITE_RESTART) {
		earlier->latest_role = SITE_ENTRY;
		return;
	}
	if (earlier)
		settle_call(timing, earlier);
	if (timing->open.count == TIMING_MAX_OPEN_CALLS)
		settle_older_calls(timing, time_ns);
	hash_index_add(&timing->index, hash_key(key), (uint32_t)timing->open.count);
	vector_push(&timing->open, (struct open_call){key, time_ns, time_ns, SITE_ENTRY});
}

bool timing_add(struct timing *timing, enum site_role role, struct call_key key, uint64_t time_ns,
		uint64_t *duration_ns)
{
	struct open_call *call = find_call(timing, key);
	if (role == SITE_ENTRY) {
		enter_call(timing, call, key, time_ns);
		return false;
	}
	bool is_exit = role == SITE_RETURN || role == SITE_TAIL_JUMP;
	if (!call || time_ns < call->entry_ns) {
		timing->totals.unpaired_exits += is_exit;
		return false;
	}
	call->latest_ns = time_ns;
	call->latest_role = role;
	if (!is_exit)
		return false;
	*duration_ns = time_ns - call->entry_ns;
	count_call(timing, *duration_ns, role == SITE_TAIL_JUMP);
	remove_call(timing, call);
	return true;
}

void timing_forget_open_calls(struct timing *timing)
{
	vector_deinit(&timing->open);
	hash_index_deinit(&timing->index);
}

void timing_finish(struct timing *timing)
{
	for (size_t i = timing->open.count; i-- > 0;)
		if (timing->open.items[i].latest_role == SITE_POSSIBLE_TAIL_JUMP)
			settle_call(timing, &timing->open.items[i]);
}

/* The middle of the step that holds the call of this rank. */
static uint64_t percentile_ns(const struct timing *timing, unsigned percent)
{
	uint64_t rank = (timing->totals.calls * percent + 99) / 100, seen = 0;
	for (unsigned octave = 0; octave < TIMING_OCTAVES; octave++) {
		for (unsigned step = 0; step < TIMING_OCTAVE_STEPS; step++) {
			seen += timing->steps[octave][step];
			if (seen < rank)
				continue;
			double middle = (double)(UINT64_C(1) << octave) *
					(1 + (step + 0.5) / TIMING_OCTAVE_STEPS);
			return MIN((uint64_t)middle, timing->totals.max_ns);
		}
	}
	return 0;
}

void timing_report(const struct timing *timing, struct timing_report *report)
{
	*report = timing->totals;
	report->open_calls = timing->open.count;
	report->p50_ns = percentile_ns(timing, 50);
	report->p99_ns = percentile_ns(timing, 99);
}
