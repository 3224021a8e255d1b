/* What makes a profile hard to trust, and what to do about it. */
#pragma once

#include "app/view.h"

struct stack_ending {
	const char *cause, *remedy; /* not yet translated; the remedy may be NULL */
};

const struct stack_ending *stack_ending_of(enum stack_end end);
/* Call it for each new snapshot. Adds a note, once, for each thing that spoils much of it. */
void advice_review(struct app *app);
