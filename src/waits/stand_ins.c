/* Keeps, for each class of length, the latest wait whose stack is known. */
#include "waits/stand_ins.h"

#include "base/clock.h"
#include "base/memory.h"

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
};

struct stand_in {
	uint64_t seen_ns;
	hold_id stack;
	enum thread_state state;
};

/* Entered for now, to be moved when a wait of its class comes with a stack. */
struct unsettled_wait {
	struct charge charge;
	hold_id waker;
	unsigned length_class;
};

struct stand_ins {
	struct stand_in by_class[CLASS_COUNT];
	VECTOR(struct unsettled_wait) unsettled;
	size_t next_evicted;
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

void stand_ins_learn(struct stand_ins *stand_ins, struct wait_books *books,
		     const struct ended_wait *wait)
{
	unsigned length_class = class_of(wait);
	if (!stand_ins || length_class == NO_CLASS)
		return;
	struct stand_in *stand_in = &stand_ins->by_class[length_class];
	stand_in->seen_ns = wait->to_ns;
	stand_in->state = wait->state;
	profile_hold(books->profile, &stand_in->stack,
		     (struct profile_held){wait->stack, wait->thread});

	for (size_t i = stand_ins->unsettled.count; i-- > 0;) {
		struct unsettled_wait *unsettled = &stand_ins->unsettled.items[i];
		if (unsettled->length_class != length_class)
			continue;
		struct profile_held place = profile_held(books->profile, unsettled->waker);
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
	if (length_class != NO_CLASS) {
		*stand_ins = *stand_ins ?: xcalloc(1, sizeof(**stand_ins));
		found = find_nearest(*stand_ins, length_class, reach, wait->to_ns);
	}
	stack_id stack = found ? profile_held(books->profile, found->stack).stack : wait->stack;
	stack = wait_marks_append(&books->marks, stack, found ? found->state : wait->state,
				  wait->waker);
	charge_update(books, &wait->charge, (struct profile_held){stack, wait->thread},
		      wait->to_ns);
	if (length_class != NO_CLASS && found != &(*stand_ins)->by_class[length_class])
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
	vector_deinit(&stand_ins->unsettled);
	free(stand_ins);
}
