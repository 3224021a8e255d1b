/* Finds the sites that other lines reach too, or that paths go around, and moves those it can. */
#include "lines/review.h"

#include "base/memory.h"
#include "lines/arrivals.h"
#include "lines/bypasses.h"

enum { MAX_WORK = 4 << 20 }; /* steps visited in one copy */

struct review {
	struct statement_map *map;
	line_verdict_list *verdicts;
	VECTOR(const struct statement *) strayed_past; /* for each statement: its broken guard */
};

static size_t index_of(const struct review *review, const struct statement *statement)
{
	return (size_t)(statement - review->map->statements.items);
}

static struct line_verdict *verdict_of(const struct review *review,
				       const struct statement *statement)
{
	return &review->verdicts->items[index_of(review, statement)];
}

static void blame(struct review *review, const struct statement *statement, enum line_fault fault,
		  const uint32_t *culprits)
{
	struct line_verdict *verdict = verdict_of(review, statement);
	if (verdict->fault)
		return;
	verdict->fault = fault;
	for (; *culprits; culprits++)
		if (fault != LINE_BYPASSED || *culprits < statement->line)
			culprits_add(verdict->culprits, *culprits);
}

static void acquit(struct line_verdict *verdict)
{
	verdict->fault_unless_moved = verdict->fault;
	verdict->fault = LINE_SOUND;
}

static struct arrivals trace_sites(struct review *review, const struct expectation *expected)
{
	struct arrivals arrivals = {0};
	vector_for_each (site, &expected->statement->sites)
		arrivals_trace(review->map, expected, *site, &arrivals);
	return arrivals;
}

/* A site that only stray paths reach is left out. One that both kinds reach moves back. */
static bool find_own_sites(struct review *review, const struct expectation *expected,
			   step_list *sites, bool *is_early)
{
	vector_for_each (site, &expected->statement->sites) {
		struct arrivals arrivals = {0};
		arrivals_trace(review->map, expected, *site, &arrivals);
		size_t first = sites->count;
		if (!arrivals.has_stray)
			vector_push(sites, *site);
		else if ((arrivals.has_own || arrivals.has_parent) &&
			 !arrivals_find_private_steps(review->map, expected, *site, sites))
			return false;
		for (size_t i = first; arrivals.has_stray && i < sites->count; i++)
			*is_early |= control_flow_step(review->map->flow, sites->items[i]).kind !=
				     INSTRUCTION_JUMP;
	}
	return sites->count;
}

static void treat_as_shared(struct review *review, struct statement *statement,
			    const struct expectation *expected, const struct arrivals *arrivals)
{
	AUTO_VECTOR step_list own = {0};
	bool is_early = false, has_own = find_own_sites(review, expected, &own, &is_early);
	struct line_verdict *verdict = verdict_of(review, statement);
	review->strayed_past.items[index_of(review, statement)] = expected->guard;
	blame(review, statement, LINE_SHARED, arrivals->strays);
	verdict->after_line = expected->guard->line;
	if (has_own && !is_early)
		acquit(verdict);
	step_list *sites = is_early ? &verdict->early_sites : &statement->sites;
	if (has_own)
		sites->count = 0;
	for (size_t i = 0; has_own && i < own.count; i++)
		if (!step_list_has(sites, own.items[i]))
			vector_push(sites, own.items[i]);
}

/* Does the straight run from the step on, in one direction, hold a branch of these lines? */
static bool runs_into_test(struct statement_map *map, uint32_t step, const struct statement *test,
			   const struct statement *statement)
{
	for (uint32_t next;
	     (next = statement_map_neighbour(map, step, WALK_FORWARD)) != NO_STEP && next > step;)
		step = next;
	const struct statement *owner = map->steps.items[step].owner;
	return control_flow_step(map->flow, step).is_branch && owner && owner >= test &&
	       owner < statement;
}

static bool runs_into_code_of(struct statement_map *map, uint32_t step,
			      const struct statement *other)
{
	for (uint32_t first = step; step != NO_STEP && step >= first;) {
		if (map->steps.items[step].owner == other)
			return true;
		first = step + 1;
		step = statement_map_neighbour(map, step, WALK_FORWARD);
	}
	return false;
}

static bool runs_from_mark(struct statement_map *map, uint32_t step, const struct statement *marked)
{
	while (!step_list_has(&marked->marks, step)) {
		uint32_t before = statement_map_neighbour(map, step, WALK_BACKWARD);
		if (before >= step)
			return false;
		step = before;
	}
	return true;
}

/* gcc ends a block with the marks of statements that need no code, so they land on the next. */
static bool trails_into_join(struct statement_map *map, const struct statement *statement)
{
	vector_for_each (site, &statement->sites)
		if (map->steps.items[*site].last_mark != statement &&
		    map->steps.items[*site].owner != statement &&
		    statement_map_neighbour(map, *site, WALK_BACKWARD) == NO_STEP)
			return true;
	return false;
}

static bool is_last(const struct statement *statement)
{
	return !statement->parent && statement->end_line == UINT32_MAX && !statement->has_branch;
}

/* A `case` needs a line of its own, and so does the body of a test that has left no code. */
static bool has_room_for_label(const struct statement *statement)
{
	const struct statement *before = statement - 1;
	bool lacks_body = before == statement->sibling && before->has_branch;
	return statement->line - before->line > 1U + lacks_body;
}

static void review_after_sibling(struct review *review, struct statement *statement)
{
	const struct statement *broken =
		review->strayed_past.items[index_of(review, statement->sibling)];
	struct expectation expected = {
		statement, broken ? broken : statement->sibling, statement->end_line,
		!broken || statement->sibling != statement - 1 || has_room_for_label(statement)};
	if (statement->latest_label > expected.guard->line)
		return;
	struct arrivals arrivals = trace_sites(review, &expected);
	if (arrivals.has_own && arrivals.has_parent && !arrivals.has_stray &&
	    (!has_room_for_label(statement) ||
	     !test_has_third_way(review->map, statement->parent, statement))) {
		/* One arm ends in the code of another. Only a `switch` can rightly lead into one.
		 */
		expected.may_come_from_parent = false;
		arrivals = trace_sites(review, &expected);
		broken = expected.guard;
	}
	if (!arrivals.has_stray)
		return;
	if (broken || arrivals.has_later || is_last(statement) ||
	    trails_into_join(review->map, statement)) {
		treat_as_shared(review, statement, &expected, &arrivals);
		return;
	}
	for (const struct statement *skipped = statement->sibling;
	     skipped && skipped->line > arrivals.strays[0]; skipped = skipped->sibling)
		blame(review, skipped, LINE_BYPASSED, arrivals.strays);
}

/* Do the stray paths know how the test would end, rather than belong to other code? */
static bool skips_test(const struct statement *test, const struct arrivals *arrivals)
{
	const struct statement *feeding = statement_feeding(test);
	bool follows_label = test->sibling && test->latest_label > test[-1].line;
	return !arrivals->has_later &&
	       (follows_label || (feeding && arrivals->strays[0] >= feeding->line));
}

static void review_marked(struct review *review, struct statement *statement)
{
	const struct statement *parent = statement->parent;
	if (parent && statement->latest_label <= parent->line) {
		struct expectation expected = {statement, parent, parent->end_line, false};
		struct arrivals arrivals = trace_sites(review, &expected);
		if (arrivals.has_stray && skips_test(parent, &arrivals)) {
			blame(review, parent, LINE_BYPASSED, arrivals.strays);
		} else if (arrivals.has_stray) {
			treat_as_shared(review, statement, &expected, &arrivals);
			return;
		}
		vector_for_each (site, &statement->sites)
			if (runs_from_mark(review->map, *site, parent) &&
			    (runs_into_code_of(review->map, *site, parent) ||
			     ((statement->has_select || !statement->starts.count) &&
			      !parent->has_branch)))
				blame(review, statement, LINE_UNCONDITIONAL,
				      (uint32_t[]){parent->line, 0});
	}
	if (statement->sibling && !verdict_of(review, statement)->fault)
		review_after_sibling(review, statement);
}

static bool is_ahead_of_test(struct statement_map *map, uint32_t step, const struct statement *test,
			     const struct statement *statement)
{
	return runs_from_mark(map, step, test) || runs_into_test(map, step, test, statement);
}

/* Its code that was hoisted above the test gives way to code behind the test, if it has any. */
static void move_behind_test(struct review *review, struct statement *statement,
			     const struct statement *test)
{
	struct statement_map *map = review->map;
	size_t kept = 0;
	vector_for_each (site, &statement->sites)
		kept += !is_ahead_of_test(map, *site, test, statement);
	if (kept == statement->sites.count)
		return;
	AUTO_VECTOR step_list behind = {0};
	vector_for_each (start, &statement->starts)
		if (!is_ahead_of_test(map, *start, test, statement))
			vector_push(&behind, *start);
	blame(review, statement, LINE_UNCONDITIONAL, (uint32_t[]){test->line, 0});
	if (kept || behind.count != 1)
		return;
	statement->sites.count = 0;
	vector_push(&statement->sites, behind.items[0]);
	acquit(verdict_of(review, statement));
}

/*
 * A line with code and no mark either continues a statement, or is what is left of a block that
 * was optimized away, such as the constant of a `return`. Then it belongs to the last test.
 */
static void review_unmarked(struct review *review, struct statement *statement)
{
	struct statement *first = review->map->statements.items, *marked = statement;
	bool follows_test = false;
	while (marked > first && !marked->column)
		follows_test |= (--marked)->has_branch;
	if (!marked->column || statement->latest_label > marked->line ||
	    statement == &vector_last(&review->map->statements))
		return;
	if (statement->has_branch || statement->has_call)
		return;
	if (statement->has_select)
		blame(review, statement, LINE_UNCONDITIONAL, (uint32_t[]){statement[-1].line, 0});
	bool continues = statement->line == statement[-1].line + 1 && !follows_test &&
			 marked->starts.count &&
			 (!marked->has_call ||
			  runs_into_code_of(review->map, statement->sites.items[0], marked));
	if (continues)
		return;
	struct expectation expected = {statement, marked, statement->line + 1, false};
	struct arrivals arrivals = trace_sites(review, &expected);
	if (!follows_test && !arrivals.has_own && marked->parent) {
		/* It is the `else` of the marked statement. */
		expected.guard = marked = marked->parent;
		arrivals = trace_sites(review, &expected);
	}
	bool is_hoisted = !arrivals.has_own && !arrivals.has_parent && !arrivals.has_later;
	if (arrivals.has_stray)
		treat_as_shared(review, statement, &expected, &arrivals);
	/* No path comes to it by way of its test, so what ran before tells nothing. */
	struct line_verdict *verdict = verdict_of(review, statement);
	if (is_hoisted && verdict->fault == LINE_SHARED) {
		verdict->fault = LINE_UNCONDITIONAL;
		verdict->after_line = 0;
	}
	if (!verdict->fault)
		move_behind_test(review, statement, marked);
	uint32_t culprits[] = {marked->line, 0};
	if (test_has_third_way(review->map, marked, statement))
		blame(review, statement, LINE_BYPASSED, culprits);
}

static void close_gaps(struct review *review, struct statement *statement)
{
	uint32_t culprits[VERDICT_MAX_CULPRITS + 1] = {0};
	bool is_covered = cover_own_code(review->map, statement, culprits);
	if (*culprits)
		blame(review, statement, LINE_BYPASSED, culprits);
	if (is_covered)
		acquit(verdict_of(review, statement));
}

/* Does every path from the site come to another of its line, with no branch or mark on the way? */
static bool leads_to_other_site(struct statement_map *map, const struct statement *statement,
				uint32_t site)
{
	enum { MAX_STEPS = 64 };
	AUTO_VECTOR step_list next = {0};
	uint32_t step = site;
	for (unsigned taken = 0; taken < MAX_STEPS; taken++) {
		next.count = 0;
		control_flow_successors(map->flow, step, &next);
		if (next.count != 1 || next.items[0] == site ||
		    control_flow_step(map->flow, step).kind == INSTRUCTION_CALL)
			return false;
		step = next.items[0];
		if (step_list_has(&statement->sites, step))
			return true;
		if (map->steps.items[step].last_mark)
			return false;
	}
	return false;
}

/* A line with no mark has a site in each piece, and gcc cuts an epilogue into several on one path.
 */
static void drop_early_pieces(struct statement_map *map, struct statement *statement)
{
	for (size_t i = statement->sites.count; i-- > 0;)
		if (leads_to_other_site(map, statement, statement->sites.items[i]))
			vector_remove(&statement->sites, i);
}

struct repetition {
	struct statement_map *map;
	const struct statement *statement;
	uint32_t site;
	bool follows_site, is_loop;
};

static bool look_for_earlier_site(uint32_t step, UNUSED uint32_t from, void *context)
{
	struct repetition *repetition = context;
	const struct step_lines *lines = &repetition->map->steps.items[step];
	if (lines->last_mark && lines->last_mark != repetition->statement)
		return false;
	repetition->is_loop |= step == repetition->site;
	repetition->follows_site |= step_list_has(&repetition->statement->sites, step);
	return true;
}

/* Where gcc leads a path past a test, it copies the test's mark to where the path comes out. */
static void find_repeats(struct review *review, const struct statement *statement)
{
	struct line_verdict *verdict = verdict_of(review, statement);
	if (verdict->fault || statement->sites.count < 2 || !statement->column)
		return;
	vector_for_each (site, &statement->sites) {
		struct repetition repetition = {review->map, statement, *site, false, false};
		if (review->map->steps.items[*site].first_mark == statement)
			statement_map_walk(review->map, &(step_list){site, 1, 0}, WALK_BACKWARD,
					   look_for_earlier_site, &repetition);
		if (repetition.follows_site && !repetition.is_loop)
			vector_push(&verdict->repeats, *site);
	}
	if (verdict->repeats.count)
		verdict->fault = LINE_REPEATED;
}

void statements_review(struct statement_map *map, line_verdict_list *verdicts)
{
	struct review review = {.map = map, .verdicts = verdicts};
	vector_resize(verdicts, map->statements.count);
	vector_resize(&review.strayed_past, map->statements.count);
	vector_for_each (statement, &map->statements)
		if (statement->sites.count && map->work < MAX_WORK)
			close_gaps(&review, statement);
	if (map->marks_are_exact && map->statements.count && !vector_last(&map->statements).column)
		drop_early_pieces(map, &vector_last(&map->statements));
	vector_for_each (statement, &map->statements) {
		if (!statement->sites.count || map->work > MAX_WORK)
			continue;
		if (statement->is_regular)
			review_marked(&review, statement);
		else if (map->marks_are_exact && !statement->column)
			review_unmarked(&review, statement);
		find_repeats(&review, statement);
	}
	uint32_t culprits[VERDICT_MAX_CULPRITS + 1] = {0};
	const struct statement *last = find_bypassed_return(map, culprits);
	if (last)
		blame(&review, last, LINE_BYPASSED, culprits);
	vector_deinit(&review.strayed_past);
}

void line_verdict_list_deinit(line_verdict_list *verdicts)
{
	vector_for_each (verdict, verdicts) {
		vector_deinit(&verdict->early_sites);
		vector_deinit(&verdict->repeats);
	}
	vector_deinit(verdicts);
}
