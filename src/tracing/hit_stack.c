/* Counts the holders of a hit's stack. */
#include "tracing/hit_stack.h"

#include "base/memory.h"

struct hit_stack *hit_stack_create(void)
{
	return hit_stack_retain(xcalloc(1, sizeof(struct hit_stack)));
}

struct hit_stack *hit_stack_retain(struct hit_stack *stack)
{
	stack->references++;
	return stack;
}

void hit_stack_release(struct hit_stack *stack)
{
	if (!stack || --stack->references)
		return;
	object_release(stack->returned_from.object, HOLD_IDENTITY);
	free(stack->record);
	string_list_deinit(&stack->names);
	free(stack);
}
