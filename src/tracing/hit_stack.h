/*
 * The stack of one hit, on its way from a copy of bytes to a list of names. Whoever wants it holds
 * a reference, while the profile's thread unwinds it.
 */
#pragma once

#include <stdatomic.h>

#include "machine/machine.h"

struct hit_stack {
	atomic_uint references;

	/* The tracer sets these, and then hands it on. */
	struct record *record;
	struct code_location returned_from; /* a function that is no longer on it; or zeroed */
	uint64_t weight; /* the hits that it stands for among the callers, or 0 */
	bool wants_names;

	atomic_bool is_done;
	string_list names; /* once done: leaf first, or none if the copy was lost */
};

struct hit_stack *hit_stack_create(void);
struct hit_stack *hit_stack_retain(struct hit_stack *stack);
/* NULL is ignored. */
void hit_stack_release(struct hit_stack *stack);

DEFINE_CLEANUP(struct hit_stack, hit_stack_release)
