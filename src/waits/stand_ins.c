/* Keeps, for each class of length and each waker, the latest wait whose stack is known. */
#include "waits/stand_ins.h"

#include "base/clock.h"
#include "base/memory.h"
#include "profile/profile_internal.h"

#define STAND_IN_LIFE_NS (2 * NS_PER_SECOND)

enum {
	SHORTEST_BITS = 10, /* all under a microsecond are alike */
	LONGEST_BITS = 25,  /* 34 ms; a longer sleep is read while it lasts, or has no stack */
	SLEEP_CLASSES = 2 * (LONGEST_BITS - SHORTEST_BITS),
	/* How long a thread waits for a CPU says little about where it was stopped. */
	BITS_PER_RUNNABLE_CLASS = 4,
	RUNNABLE_CLASSES = 4,
	CLASS_COUNT = SLEEP_CLASSES + RUNNABLE_CLASSES,
	NO_CLASS = CLASS_COUNT,
	MAX_UNSETTLED = 256,
	MAX_WAKERS = 64,
};

struct stand_in {
	uint64_t seen_ns;
	hold_id stack;
	enum thread_state state;
};

struct woken_stand_in {
	struct stand_in stand_in;
	hold_id waker;
};

/* Entered for now, to be moved when a wait of its class, or with its waker, comes with a stack. */
struct unsettled_wait {
	struct charge charge;
	hold_id waker;
	unsigned length_class;
};

struct stand_ins {
	struct stand_in by_class[CLASS_COUNT];
	VECTOR(struct woken_stand_in) by_waker;
	VECTOR(struct unsettled_wait) unsettled;
	size_t next_evicted, next_evicted_waker;
};

/* Two classes for each doubling. */
static unsigned class_of(const struct ended_wait *wait)
{
	uint64_t length_ns = MAX(wait->to_ns - wait->charge.from_ns, UINT64_C(1) << SHORTEST_BITS);
	unsigned bits = 63 - (unsigned)__builtin_clzll(length_ns);
	if (wait->state == THREAD_RUNNABLE)
		return SLEEP_CLASSES +
		       MIN((bits - SHORTEST_BITS) / BITS_PER_RUNNABLE_CLASS, RUNNABLE_CLASSES - 1);
	if (bits >= LONGEST_BITS)
		return NO_CLASS;
	return 2 * (bits - SHORTEST_BITS) + (unsigned)(length_ns >> (bits - 1) & 1);
}

static void unsettled_release(struct unsettled_wait *unsettled, struct profile *profile)
{
	profile_release(profile, &unsettled->charge.place);
	profile_release(profile, &unsettled->waker);
}

static struct woken_stand_in *find_woken(struct stand_ins *stand_ins, const struct profile *profile,
					 stack_id waker)
{
	vector_for_each (woken, &stand_ins->by_waker)
		if (profile_held(profile, woken->waker).stack == waker)
			return woken;
	return NULL;
}

static void stand_in_set(struct stand_in *stand_in, struct profile *profile,
			 const struct ended_wait *wait)
{
	stand_in->seen_ns = wait->to_ns;
	stand_in->state = wait->state;
	profile_hold(profile, &stand_in->stack, (struct profile_held){wait->stack, wait->thread});
}

static void learn_waker(struct stand_ins *stand_ins, struct profile *profile,
			const struct ended_wait *wait)
{
	struct woken_stand_in *woken = find_woken(stand_ins, profile, wait->waker);
	if (!woken && stand_ins->by_waker.count == MAX_WAKERS) {
		woken = &stand_ins->by_waker.items[stand_ins->next_evicted_waker++ % MAX_WAKERS];
	} else if (!woken) {
		vector_push(&stand_ins->by_waker, {0});
		woken = &vector_last(&stand_ins->by_waker);
	}
	profile_hold(profile, &woken->waker, (struct profile_held){wait->waker, wait->thread});
	stand_in_set(&woken->stand_in, profile, wait);
}

void stand_ins_learn(struct stand_ins *stand_ins, struct wait_books *books,
		     const struct ended_wait *wait)
{
	unsigned length_class = class_of(wait);
	if (!stand_ins || length_class == NO_CLASS)
		return;
	stand_in_set(&stand_ins->by_class[length_class], books->profile, wait);
	if (!stack_is_root(wait->waker))
		learn_waker(stand_ins, books->profile, wait);

	for (size_t i = stand_ins->unsettled.count; i-- > 0;) {
		struct unsettled_wait *unsettled = &stand_ins->unsettled.items[i];
		struct profile_held place = profile_held(books->profile, unsettled->waker);
		if (stack_is_root(place.stack) ? unsettled->length_class != length_class
					       : place.stack != wait->waker)
			continue;
		place.stack =
			wait_marks_append(&books->marks, wait->stack, wait->state, place.stack);
		if (unsettled->charge.to_ns + STAND_IN_LIFE_NS >= wait->to_ns)
			charge_update(books, &unsettled->charge, place, 0);
		unsettled_release(unsettled, books->profile);
		*unsettled = stand_ins->unsettled.items[--stand_ins->unsettled.count];
	}
}

static const struct stand_in *find_nearest(const struct stand_ins *stand_ins, unsigned length_class,
					   unsigned reach, uint64_t now_ns)
{
	for (unsigned step = 0; step <= 2 * reach; step++) {
		unsigned near = step % 2 ? length_class - (step + 1) / 2 : length_class + step / 2;
		if (near >= CLASS_COUNT || (near < SLEEP_CLASSES) != (length_class < SLEEP_CLASSES))
			continue;
		const struct stand_in *stand_in = &stand_ins->by_class[near];
		if (stand_in->stack && stand_in->seen_ns + STAND_IN_LIFE_NS >= now_ns)
			return stand_in;
	}
	return NULL;
}

static void keep_unsettled(struct stand_ins *stand_ins, struct wait_books *books,
			   struct ended_wait *wait, unsigned length_class)
{
	struct unsettled_wait unsettled = {.charge = wait->charge, .length_class = length_class};
	wait->charge.place = 0;
	profile_hold(books->profile, &unsettled.waker,
		     (struct profile_held){wait->waker, wait->thread});
	if (stand_ins->unsettled.count < MAX_UNSETTLED) {
		vector_push(&stand_ins->unsettled, unsettled);
		return;
	}
	struct unsettled_wait *evicted =
		&stand_ins->unsettled.items[stand_ins->next_evicted++ % MAX_UNSETTLED];
	unsettled_release(evicted, books->profile);
	*evicted = unsettled;
}

void stand_ins_charge(struct stand_ins **stand_ins, struct wait_books *books,
		      struct ended_wait *wait, unsigned reach)
{
	unsigned length_class = class_of(wait);
	const struct stand_in *found = NULL;
	bool is_settled = length_class == NO_CLASS;
	if (!is_settled) {
		*stand_ins = *stand_ins ?: xcalloc(1, sizeof(**stand_ins));
		const struct woken_stand_in *woken =
			find_woken(*stand_ins, books->profile, wait->waker);
		found = woken ? &woken->stand_in
			      : find_nearest(*stand_ins, length_class, reach, wait->to_ns);
		is_settled = woken || (stack_is_root(wait->waker) &&
				       found == &(*stand_ins)->by_class[length_class]);
	}
	stack_id stack = found ? profile_held(books->profile, found->stack).stack : wait->stack;
	/* Under a stack that only its length suggests, a waker could seem to end what it never
	 * does. */
	stack_id waker = found && !is_settled ? STACK_COMPLETE : wait->waker;
	stack = wait_marks_append(&books->marks, stack, found ? found->state : wait->state, waker);
	charge_update(books, &wait->charge, (struct profile_held){stack, wait->thread},
		      wait->to_ns);
	if (!is_settled)
		keep_unsettled(*stand_ins, books, wait, length_class);
	profile_release(books->profile, &wait->charge.place);
}

void stand_ins_destroy(struct stand_ins *stand_ins, struct wait_books *books)
{
	if (!stand_ins)
		return;
	for (unsigned i = 0; i < CLASS_COUNT; i++)
		profile_release(books->profile, &stand_ins->by_class[i].stack);
	vector_for_each (unsettled, &stand_ins->unsettled)
		unsettled_release(unsettled, books->profile);
	vector_for_each (woken, &stand_ins->by_waker) {
		profile_release(books->profile, &woken->stand_in.stack);
		profile_release(books->profile, &woken->waker);
	}
	vector_deinit(&stand_ins->by_waker);
	vector_deinit(&stand_ins->unsettled);
	free(stand_ins);
}
