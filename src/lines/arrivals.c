/* Walks back from an instruction to the statements that lead to it. */
#include "lines/arrivals.h"

void culprits_add(uint32_t culprits[VERDICT_MAX_CULPRITS + 1], uint32_t line)
{
	for (size_t i = 0; i < VERDICT_MAX_CULPRITS && line && culprits[i] != line; i++) {
		if (!culprits[i] || line < culprits[i]) {
			uint32_t displaced = culprits[i];
			culprits[i] = line;
			line = displaced;
		}
	}
}

struct trace {
	struct statement_map *map;
	const struct expectation *expected;
	struct arrivals *arrivals;
};

static bool is_header_of_parent(const struct expectation *expected, const struct statement *met)
{
	const struct statement *parent = expected->statement->parent;
	return parent && met->line < expected->statement->line &&
	       (met == parent || (met->line > parent->line && !met->is_regular));
}

/* Returns whether the path goes on. */
static bool meet(struct trace *trace, const struct statement *met)
{
	const struct expectation *expected = trace->expected;
	if (met->line > expected->guard->line && met->line < expected->end_line &&
	    !(expected->may_come_from_parent && met->column && is_header_of_parent(expected, met)))
		return true;
	if (met == expected->guard ||
	    (expected->may_come_from_parent && is_header_of_parent(expected, met))) {
		*(met == expected->guard ? &trace->arrivals->has_own
					 : &trace->arrivals->has_parent) = true;
		return false;
	}
	trace->arrivals->has_stray = true;
	trace->arrivals->has_later |= met->line > expected->statement->line;
	culprits_add(trace->arrivals->strays, met->line);
	return false;
}

/* A call that runs on into a jump's target may be one that never returns. */
static bool may_be_dead_end(struct statement_map *map, uint32_t step, const struct statement *owner,
			    uint32_t from)
{
	const struct step_lines *next = &map->steps.items[from];
	bool goes_on = owner && (owner == next->owner ||
				 (next->first_mark && next->first_mark->sibling == owner));
	return control_flow_step(map->flow, step).kind == INSTRUCTION_CALL && !goes_on &&
	       statement_map_neighbour(map, step, WALK_FORWARD) == NO_STEP;
}

static bool visit(uint32_t step, uint32_t from, void *context)
{
	struct trace *trace = context;
	const struct expectation *expected = trace->expected;
	const struct step_lines *lines = &trace->map->steps.items[step];
	struct step_facts facts = control_flow_step(trace->map->flow, step);
	bool is_near = lines->owner && lines->owner->line >= expected->guard->line &&
		       lines->owner->line < expected->end_line;
	if (!is_near && may_be_dead_end(trace->map, step, lines->owner, from))
		return false;
	if (step_list_has(&expected->guard->marks, step) &&
	    (!lines->last_mark || lines->last_mark->line < expected->end_line))
		return meet(trace, expected->guard);
	if (lines->last_mark)
		return meet(trace, lines->last_mark);
	/* Past an inlined copy lies its caller, which may well lead here from another copy. */
	return !trace->map->is_inlined || lines->owner || !facts.is_branch;
}

void arrivals_trace(struct statement_map *map, const struct expectation *expected, uint32_t step,
		    struct arrivals *arrivals)
{
	struct trace trace = {map, expected, arrivals};
	if (step_list_has(&expected->guard->marks, step))
		arrivals->has_own = true;
	else
		statement_map_walk(map, &(step_list){&step, 1, 0}, WALK_BACKWARD, visit, &trace);
}

bool arrivals_find_private_steps(struct statement_map *map, const struct expectation *expected,
				 uint32_t step, step_list *private_steps)
{
	enum { MAX_STEPS_BACK = 64 };
	AUTO_VECTOR step_list before = {0};
	control_flow_predecessors(map->flow, step, &before);
	for (size_t i = 0; i < before.count && i < MAX_STEPS_BACK; i++) {
		uint32_t each = before.items[i];
		struct arrivals arrivals = {0};
		struct trace trace = {map, expected, &arrivals};
		if (visit(each, step, &trace))
			arrivals_trace(map, expected, each, &arrivals);
		if (!arrivals.has_own && !arrivals.has_parent)
			continue;
		if (control_flow_step(map->flow, each).is_branch)
			return false;
		if (arrivals.has_stray)
			control_flow_predecessors(map->flow, each, &before);
		else
			vector_push(private_steps, each);
	}
	return before.count <= MAX_STEPS_BACK;
}
