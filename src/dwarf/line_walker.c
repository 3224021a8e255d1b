/* Which instructions belong to which line of a function, and where its statements start. */
#include "dwarf/line_walker.h"

struct walker {
	struct line_walk *walk;
	const struct source_function *function;
	struct body *copy;
	struct unit *unit;
	uint32_t line_limit;
};

/* Lowers the limit to the line of a function that follows ours in its file. */
static void lower_limit(const struct walker *walker, Dwarf_Die die, uint32_t *limit)
{
	struct dwarf_index *index = walker->unit->index;
	uint32_t line = die_line(&die, DW_AT_decl_line);
	if (line <= walker->function->line || line >= *limit || die_flag(&die, DW_AT_artificial) ||
	    dwarf_index_read_file(index, &die, DW_AT_decl_file) != walker->function->file)
		return;
	die = die_first_declaration(die);
	struct unit *unit = dwarf_index_unit_of(index, &die);
	/* In C only the static link gives a nested function away. */
	if (unit && !unit_declares_locally(unit, &die) && !dwarf_hasattr(&die, DW_AT_static_link))
		*limit = line;
}

/*
 * DWARF does not say where a function's source ends, and gcc leaves rows of an inlined function
 * outside that body's ranges. The start of the next function keeps those out.
 */
static uint32_t find_line_limit(const struct walker *walker)
{
	struct line_walk *walk = walker->walk;
	if (!walker->unit->is_from_gcc)
		return LINE_MAX_NUMBER;
	if (walk->limited_unit != walker->unit) {
		walk->limited_unit = walker->unit;
		walk->line_limit = LINE_MAX_NUMBER;
		const routine_list *routines = unit_routines(walker->unit);
		for (size_t i = 0; i < routines->count; i++)
			lower_limit(walker, routines->items[i]->die, &walk->line_limit);
	}
	/* With dwz or LTO, the entries of what was inlined here may be in other units. */
	uint32_t limit = walk->line_limit;
	vector_for_each (body, &walker->copy->routine->tree->bodies) {
		Dwarf_Die origin = body_declaration(*body)->die;
		if (origin.cu != walker->unit->die.cu)
			lower_limit(walker, origin, &limit);
	}
	return limit;
}

static bool is_own_line(const struct walker *walker, const char *file, uint32_t line)
{
	return line >= walker->function->line && line < walker->line_limit &&
	       unit_path_is(walker->unit, file, walker->function->file);
}

/* The body that the copy calls and that holds `innermost`; NULL if there is none. */
static struct body *callee_holding(const struct walker *walker, struct body *innermost)
{
	while (innermost && innermost->caller != walker->copy)
		innermost = innermost->caller;
	return innermost;
}

static void add_piece(struct walker *walker, const struct line_row *row, struct address_range range)
{
	struct body *innermost = routine_body_at(walker->copy->routine, range.start);
	struct body *callee = callee_holding(walker, innermost);
	struct source_place place = {.file = row->file, .line = row->line};
	if (callee)
		place = body_call_place(callee);
	if ((!callee && innermost != walker->copy) || !is_own_line(walker, place.file, place.line))
		return;
	struct line_walk *walk = walker->walk;
	struct line_piece *last = walk->pieces.count ? &vector_last(&walk->pieces) : NULL;
	if (last && last->line == place.line && last->inlined == callee &&
	    last->range.end == range.start)
		last->range.end = range.end;
	else
		vector_push(&walk->pieces, (struct line_piece){place.line, range, callee});
}

/* Inside an inlined body, is a row on one of our lines really that of a lambda or a recursion? */
static bool belongs_to_callee(const struct walker *walker, const struct line_row *row)
{
	struct body *innermost = routine_body_at(walker->copy->routine, row->address);
	struct body *callee = callee_holding(walker, innermost);
	if (!callee)
		return false;
	if (!walker->unit->is_from_gcc)
		return true;
	struct source_place call = body_call_place(callee);
	if (call.line == row->line)
		return false;
	for (struct body *body = innermost; body != walker->copy; body = body->caller) {
		const struct declaration *declared = body_declaration(body);
		/* gcc gives a lambda no place. */
		if (!declared->line || (is_own_line(walker, declared->file, declared->line) &&
					declared->line <= row->line))
			return true;
	}
	return false;
}

static void add_statement(struct walker *walker, const struct line_row *row, size_t number)
{
	if (row->is_statement && !row->ends_sequence && is_own_line(walker, row->file, row->line) &&
	    !belongs_to_callee(walker, row))
		vector_push(&walker->walk->statements,
			    (struct line_statement){row->line, row->column, row->address, number});
}

static void walk_range(struct walker *walker, struct address_range range)
{
	struct unit *unit = walker->unit;
	struct line_row current = {0};
	bool has_current = unit_find_row(unit, range.start, &current);
	uint64_t start = range.start;
	for (size_t i = unit_first_row_from(unit, start); i < unit_row_count(unit); i++) {
		struct line_row row = unit_row(unit, i);
		if (row.address >= range.end)
			break;
		if (has_current && row.address > start)
			add_piece(walker, &current, (struct address_range){start, row.address});
		add_statement(walker, &row, i);
		current = row;
		has_current = !row.ends_sequence;
		start = row.address;
	}
	if (has_current)
		add_piece(walker, &current, (struct address_range){start, range.end});
}

static bool is_in_other_copy(const struct walker *walker, uint64_t address)
{
	struct body *body = routine_body_at(walker->copy->routine, address);
	for (; body; body = body->caller)
		if (body_declaration(body) == body_declaration(walker->copy))
			return true;
	return false;
}

/*
 * gcc ends a range after the last statement in it, so that statements which need no instruction
 * of their own stand at its very end, or in a range that is empty.
 */
static void walk_range_ends(struct walker *walker, const struct body *own)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0;
	     (next = dwarf_ranges(&walker->copy->die, next, &base, &start, &end)) > 0;) {
		if (!body_holds(own, end) || is_in_other_copy(walker, end))
			continue;
		for (size_t i = unit_first_row_from(walker->unit, end);
		     i < unit_row_count(walker->unit); i++) {
			struct line_row row = unit_row(walker->unit, i);
			if (row.address != end)
				break;
			add_statement(walker, &row, i);
		}
	}
}

/*
 * Unoptimized code has statements even in the middle of one, and a few rows that are none. Only
 * an optimizing gcc gives a statement a row with no code, ahead of the row for its instruction.
 */
static bool marks_are_exact(struct unit *unit)
{
	if (!unit->is_from_gcc)
		return false;
	for (size_t i = 1; i < unit_row_count(unit); i++) {
		struct line_row row = unit_row(unit, i), before = unit_row(unit, i - 1);
		if (!row.is_statement && !row.ends_sequence && before.is_statement &&
		    row.address == before.address)
			return true;
	}
	return false;
}

static int compare_pieces(const void *left, const void *right)
{
	const struct line_piece *a = left, *b = right;
	return a->line != b->line ? COMPARE(a->line, b->line)
				  : COMPARE(a->range.start, b->range.start);
}

static int compare_statements(const void *left, const void *right)
{
	const struct line_statement *a = left, *b = right;
	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->row, b->row);
}

void line_walk_copy(struct line_walk *walk, const struct source_function *function,
		    struct body *copy)
{
	struct walker walker = {walk, function, copy, copy->routine->unit, 0};
	walk->pieces.count = walk->statements.count = 0;
	if (walk->limited_unit != walker.unit)
		walk->marks_are_exact = marks_are_exact(walker.unit);
	walker.line_limit = find_line_limit(&walker);
	const struct body *own = copy->routine->tree->bodies.items[0];
	/* clang describes a function's calls only where it optimizes. */
	Dwarf_Die routine = own->die;
	walk->is_optimized =
		walk->marks_are_exact ||
		(!walker.unit->is_from_gcc && (dwarf_hasattr(&routine, DW_AT_call_all_calls) ||
					       dwarf_hasattr(&routine, DW_AT_GNU_all_call_sites)));
	vector_for_each (range, &copy->ranges) {
		/* No inlined body reaches outside the function it is in, whatever its entry says.
		 */
		vector_for_each (outer, &own->ranges) {
			struct address_range both = {MAX(range->start, outer->start),
						     MIN(range->end, outer->end)};
			if (both.start < both.end)
				walk_range(&walker, both);
		}
	}
	if (copy->caller && walk->marks_are_exact)
		walk_range_ends(&walker, own);
	vector_sort(&walk->pieces, compare_pieces);
	vector_sort(&walk->statements, compare_statements);
}

void line_walk_deinit(struct line_walk *walk)
{
	vector_deinit(&walk->pieces);
	vector_deinit(&walk->statements);
}

uint64_t body_prologue_end(struct body *body, uint64_t entry, bool may_infer)
{
	struct unit *unit = body->routine->unit;
	uint64_t second = entry;
	for (size_t i = unit_first_row_from(unit, entry); i < unit_row_count(unit); i++) {
		struct line_row row = unit_row(unit, i);
		if (!body_holds(body, row.address))
			break;
		if (row.ends_sequence)
			continue;
		if (row.is_prologue_end)
			return row.address;
		if (second == entry)
			second = row.address;
	}
	return may_infer && !marks_are_exact(unit) ? second : entry;
}
