/* Looks for the paths that go around a line's sites. */
#include "lines/bypasses.h"

#include "lines/arrivals.h"

struct ways {
	struct statement_map *map;
	const struct statement *test, *statement;
	uint32_t other; /* the line that another way leads to; UINT32_MAX for the way out */
	bool has_third;
};

static bool follow_way(uint32_t step, UNUSED uint32_t from, void *context)
{
	struct ways *ways = context;
	const struct statement *met = ways->map->steps.items[step].first_mark;
	if (step_list_has(&ways->statement->sites, step))
		return false;
	if (met && met->line >= ways->test->line && met->line < ways->statement->line)
		met = ways->map->steps.items[step].last_mark;
	if (met && met->line >= ways->test->line && met->line < ways->statement->line)
		return true;
	if (!met && !control_flow_step(ways->map->flow, step).is_exit)
		return true;
	uint32_t line = met ? met->line : UINT32_MAX;
	ways->has_third |= ways->other && ways->other != line;
	ways->other = line;
	return false;
}

bool test_has_third_way(struct statement_map *map, const struct statement *test,
			const struct statement *statement)
{
	struct ways ways = {map, test, statement, 0, false};
	statement_map_walk(map, &test->marks, WALK_FORWARD, follow_way, &ways);
	return ways.has_third;
}

struct coverage {
	struct statement_map *map;
	const struct statement *statement;
	uint32_t first_line; /* whose branches count */
	uint32_t culprit;
	step_list gaps; /* the first step behind each branch that leads to its code unseen */
};

static bool look_for_site(uint32_t step, uint32_t from, void *context)
{
	struct coverage *coverage = context;
	const struct statement *statement = coverage->statement;
	const struct step_lines *lines = &coverage->map->steps.items[step];
	if (step_list_has(&statement->marks, step) || step_list_has(&statement->sites, step))
		return false;
	struct step_facts facts = control_flow_step(coverage->map->flow, step);
	if (facts.is_branch && lines->owner && lines->owner->line < statement->line &&
	    lines->owner->line >= coverage->first_line &&
	    !coverage->map->steps.items[from].last_mark && !step_list_has(&coverage->gaps, from)) {
		vector_push(&coverage->gaps, from);
		coverage->culprit = lines->owner->line;
	}
	/* Behind another mark or a call, the code is that of a line that was merged with this one.
	 */
	return !facts.is_branch && !lines->last_mark && facts.kind != INSTRUCTION_CALL;
}

struct passage {
	struct statement_map *map;
	const struct statement *statement;
	uint32_t step;
	bool is_behind_site;
};

static bool look_behind(uint32_t step, UNUSED uint32_t from, void *context)
{
	struct passage *passage = context;
	const struct statement *mark = passage->map->steps.items[step].last_mark;
	passage->is_behind_site |= step_list_has(&passage->statement->marks, step);
	return !mark || mark->line > passage->statement->line;
}

/* It leaves the block that it is in, or the next instruction is a join. */
static bool ends_block(struct statement_map *map, uint32_t step)
{
	return statement_map_neighbour(map, step, WALK_FORWARD) != step + 1;
}

/* Other code of a line may have been moved onto paths where the line does not run. */
static void list_telling_steps(struct coverage *coverage, step_list *steps)
{
	struct statement_map *map = coverage->map;
	const struct statement *statement = coverage->statement, *test = statement->parent;
	bool is_guarded =
		test && test + 1 == statement && !statement->has_branch && !statement->has_call;
	if (is_guarded)
		coverage->first_line = (statement_feeding(test) ?: test)->line;
	vector_for_each (start, &statement->starts) {
		for (uint32_t step = *start;
		     step < map->steps.count && map->steps.items[step].owner == statement; step++)
			if (!map->steps.items[step].last_mark &&
			    (control_flow_step(map->flow, step).is_branch ||
			     (is_guarded && ends_block(map, step))))
				vector_push(steps, step);
	}
}

bool cover_own_code(struct statement_map *map, struct statement *statement, uint32_t *culprits)
{
	if (!statement->column)
		return true;
	AUTO_VECTOR step_list telling = {0};
	struct coverage coverage = {.map = map, .statement = statement};
	list_telling_steps(&coverage, &telling);
	statement_map_walk(map, &telling, WALK_BACKWARD, look_for_site, &coverage);
	bool is_covered = true;
	vector_for_each (gap, &coverage.gaps) {
		struct passage passage = {map, statement, *gap, false};
		statement_map_walk(map, &(step_list){gap, 1, 0}, WALK_BACKWARD, look_behind,
				   &passage);
		is_covered &= !passage.is_behind_site;
		if (passage.is_behind_site)
			continue;
		/* It stands for the mark that was lost, for the statements that follow too. */
		vector_push(&statement->sites, *gap);
		vector_push(&statement->marks, *gap);
		map->steps.items[*gap].first_mark = map->steps.items[*gap].last_mark = statement;
	}
	culprits_add(culprits, coverage.culprit);
	vector_deinit(&coverage.gaps);
	return is_covered;
}

struct departure {
	struct statement_map *map;
	const struct statement *last;
	bool follows_label;
	uint32_t *culprits;
};

/* A test with no code on the line after it may well guard a `return` that needs none. */
static bool may_return(const struct statement_map *map, const struct statement *statement)
{
	if (statement->parent || !statement->is_regular)
		return true;
	return statement->has_branch && statement < &vector_last(&map->statements) &&
	       statement[1].parent != statement;
}

static bool trace_departure(uint32_t step, UNUSED uint32_t from, void *context)
{
	struct departure *departure = context;
	const struct statement *met = departure->map->steps.items[step].last_mark;
	if (step_list_has(&departure->last->sites, step) ||
	    step_list_has(&departure->last->marks, step))
		return false;
	if (!met || met > departure->last)
		return true;
	if (departure->follows_label || !may_return(departure->map, met))
		culprits_add(departure->culprits, met->line);
	return false;
}

const struct statement *find_bypassed_return(struct statement_map *map, uint32_t *culprits)
{
	const struct statement *last = NULL, *before = NULL;
	vector_for_each (statement, &map->statements) {
		/* Without columns only a label tells, and a closing brace may follow the statement.
		 */
		bool is_candidate = map->marks_are_exact
					    ? statement->is_regular
					    : statement + 2 > &vector_last(&map->statements) &&
						      statement > map->statements.items &&
						      statement->latest_label > statement[-1].line;
		if (is_candidate) {
			before = map->marks_are_exact ? last : statement - 1;
			last = statement;
		}
	}
	if (!before || map->is_inlined || last->parent || last->has_call || last->has_branch)
		return NULL;
	struct departure departure = {map, last, last->latest_label > before->line, culprits};
	AUTO_VECTOR step_list exits = {0};
	for (uint32_t step = 0; step < map->steps.count; step++)
		if (control_flow_step(map->flow, step).is_exit &&
		    trace_departure(step, step, &departure))
			vector_push(&exits, step);
	statement_map_walk(map, &exits, WALK_BACKWARD, trace_departure, &departure);
	return *culprits ? last : NULL;
}
