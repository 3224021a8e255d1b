/* A wait shows while it lasts, though its waker, and at times its stack, is known only later. */
#include "waits/charges.h"

static void charge_event(struct profile *profile, event_id event, const struct charge *charge,
			 struct profile_held place, uint64_t to_ns)
{
	struct profile_span span = {.from_ns = charge->from_ns,
				    .to_ns = to_ns,
				    .length_ns = to_ns - charge->from_ns,
				    .stack = place.stack,
				    .thread = place.thread,
				    .event = event};
	if (!charge->place) {
		profile_add_span(profile, &span);
		return;
	}
	struct profile_span entered = span;
	entered.to_ns = charge->to_ns;
	entered.stack = profile_held(profile, charge->place).stack;
	profile_move_span(profile, &entered, place.stack);
	span.from_ns = charge->to_ns;
	profile_extend_span(profile, &span);
}

void charge_update(struct wait_books *books, struct charge *charge, struct profile_held place,
		   uint64_t to_ns)
{
	to_ns = MAX(to_ns, charge->to_ns);
	if (to_ns <= charge->from_ns)
		return;
	if (charge->place)
		place.thread = profile_held(books->profile, charge->place).thread;
	if (books->off_cpu != NO_EVENT)
		charge_event(books->profile, books->off_cpu, charge, place, to_ns);
	if (books->wall != NO_EVENT)
		charge_event(books->profile, books->wall, charge, place, to_ns);
	charge->to_ns = to_ns;
	profile_hold(books->profile, &charge->place, place);
}
