/* Names the stacks of hits where no engine runs, on the caller's own thread. */
#pragma once

#include "objects/object_store.h"
#include "profile/frame_choice.h"
#include "tracing/hit_stack.h"

struct stack_names;

struct stack_names *stack_names_create(struct object_store *store, struct notes *notes,
				       bool demangles, enum frame_choice frames);
/* Lets it read Python's, Java's and JavaScript's frames. The result is for the tracer's target. */
struct program_post *stack_names_go_live(struct stack_names *names);
/* NULL is ignored. */
void stack_names_destroy(struct stack_names *names);

/* Takes the target's records, in time order. */
void stack_names_take_record(struct stack_names *names, const struct record *record);
void stack_names_take_stack(struct stack_names *names, struct hit_stack *stack);
/* Call it several times a second. Returns whether some stack is still not done. */
bool stack_names_advance(struct stack_names *names);
