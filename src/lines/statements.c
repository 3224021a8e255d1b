/* Lays a copy's lines over its instructions, and works out how its statements nest. */
#include "lines/statements.h"

#include "base/memory.h"

enum { MAX_INDENT = 8 };

static int compare_statements(const void *left, const void *right)
{
	const struct statement *a = left, *b = right;
	return COMPARE(a->line, b->line);
}

struct statement *statement_map_find(const struct statement_map *map, uint32_t line)
{
	struct statement key = {.line = line};
	return map->statements.count ? bsearch(&key, map->statements.items, map->statements.count,
					       sizeof(key), compare_statements)
				     : NULL;
}

const struct statement *statement_feeding(const struct statement *test)
{
	const struct statement *before = test->sibling;
	if (!before || test[-1].line + 1 != test->line)
		return NULL;
	for (const struct statement *between = before + 1; between < test; between++)
		if (between->is_regular)
			return NULL;
	return before;
}

bool step_list_has(const step_list *steps, uint32_t step)
{
	vector_for_each (each, steps)
		if (*each == step)
			return true;
	return false;
}

static void list_lines(struct statement_map *map, const struct line_walk *walk, uint32_t declared)
{
	vector_for_each (piece, &walk->pieces)
		vector_push(&map->statements, (struct statement){.line = piece->line});
	vector_for_each (mark, &walk->statements)
		vector_push(&map->statements, (struct statement){.line = mark->line});
	vector_sort(&map->statements, compare_statements);
	size_t kept = 0;
	vector_for_each (statement, &map->statements)
		if (statement->line > (kept ? map->statements.items[kept - 1].line : declared))
			map->statements.items[kept++] = *statement;
	map->statements.count = kept;
}

static uint32_t step_at(const struct statement_map *map, struct body *copy, uint64_t in_dwarf)
{
	uint64_t address;
	return debug_file_object_address(body_index(copy)->file, in_dwarf, &address)
		       ? control_flow_find_step(map->flow, address)
		       : NO_STEP;
}

static void lay_piece(struct statement_map *map, struct body *copy, const struct line_piece *piece)
{
	struct statement *owner = statement_map_find(map, piece->line);
	uint32_t first = step_at(map, copy, piece->range.start);
	if (!owner || first == NO_STEP)
		return;
	vector_push(&owner->starts, first);
	uint64_t start = control_flow_step(map->flow, first).address;
	for (uint32_t step = first; step < map->steps.count; step++) {
		struct step_facts facts = control_flow_step(map->flow, step);
		if (facts.address - start >= piece->range.end - piece->range.start)
			break;
		map->steps.items[step].owner = owner;
		owner->has_branch |= facts.is_branch;
		owner->has_select |= facts.is_select;
		owner->has_call |= facts.kind == INSTRUCTION_CALL;
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct line_statement *a = left, *b = right;
	return COMPARE(a->row, b->row);
}

static void lay_marks(struct statement_map *map, struct body *copy, const struct line_walk *walk)
{
	AUTO_VECTOR VECTOR(struct line_statement) marks = {0};
	vector_for_each (mark, &walk->statements)
		vector_push(&marks, *mark);
	vector_sort(&marks, compare_rows);
	vector_for_each (mark, &marks) {
		struct statement *statement = statement_map_find(map, mark->line);
		uint32_t step = step_at(map, copy, mark->address);
		if (!statement || step == NO_STEP)
			continue;
		if (!statement->marks.count || vector_last(&statement->marks) != step)
			vector_push(&statement->marks, step);
		/* The first mark of all is that of the opening brace. */
		bool is_brace = mark == marks.items && !copy->caller;
		if (walk->marks_are_exact && !is_brace &&
		    (!statement->column || mark->column < statement->column))
			statement->column = mark->column;
		struct step_lines *lines = &map->steps.items[step];
		lines->first_mark = lines->first_mark ?: statement;
		lines->last_mark = statement;
	}
}

/* A copy may have lost a label that its origin still has. */
static void note_labels(struct statement_map *map, Dwarf_Die *parent, unsigned depth)
{
	die_for_each_child (child, parent) {
		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < DIE_MAX_DEPTH)
			note_labels(map, &child, depth + 1);
		if (dwarf_tag(&child) != DW_TAG_label)
			continue;
		uint32_t line = die_line(&child, DW_AT_decl_line);
		vector_for_each (statement, &map->statements)
			if (statement->line >= line)
				statement->latest_label = MAX(statement->latest_label, line);
	}
}

/* The commonest rise from one statement's column to the next one's. */
static uint32_t find_indent(const struct statement_map *map)
{
	uint32_t votes[MAX_INDENT + 1] = {0}, previous = 0, best = 0;
	vector_for_each (statement, &map->statements) {
		if (!statement->column)
			continue;
		if (previous && statement->column - previous - 1 < MAX_INDENT)
			votes[statement->column - previous]++;
		/* The first statement is one level deep, unless its function is indented too. */
		if (!previous && statement->column <= MAX_INDENT + 1 && statement->column > 1)
			votes[statement->column - 1] += 2;
		previous = statement->column;
	}
	for (uint32_t indent = 1; indent <= MAX_INDENT; indent++)
		if (votes[indent] > votes[best])
			best = indent;
	return best;
}

static void find_nesting(struct statement_map *map)
{
	uint32_t indent = find_indent(map);
	struct statement *open = NULL; /* the innermost regular one that may go on */
	vector_for_each (statement, &map->statements) {
		struct statement *parent = open, *sibling = NULL;
		for (; parent && parent->column >= statement->column; parent = parent->parent)
			sibling = parent->column == statement->column ? parent : sibling;
		uint32_t rise = parent ? statement->column - parent->column : 0;
		bool is_brace =
			open && !parent && !sibling && statement == &vector_last(&map->statements);
		if (!statement->column || is_brace ||
		    (parent && !sibling && rise != indent && rise != 2 * indent))
			continue;
		for (; open != parent; open = open->parent)
			open->end_line = statement->line;
		statement->is_regular = true;
		statement->parent = parent;
		statement->sibling = sibling;
		statement->end_line = UINT32_MAX;
		open = statement;
	}
}

void statement_map_init(struct statement_map *map, struct body *copy, const struct line_walk *walk,
			struct control_flow *flow)
{
	*map = (struct statement_map){
		.flow = flow, .marks_are_exact = walk->marks_are_exact, .is_inlined = copy->caller};
	vector_resize(&map->steps, control_flow_step_count(flow));
	list_lines(map, walk, body_declaration(copy)->line);
	vector_for_each (piece, &walk->pieces)
		lay_piece(map, copy, piece);
	lay_marks(map, copy, walk);
	Dwarf_Die origin = die_origin(copy->die);
	note_labels(map, &origin, 0);
	find_nesting(map);
}

void statement_map_deinit(struct statement_map *map)
{
	vector_for_each (statement, &map->statements) {
		vector_deinit(&statement->sites);
		vector_deinit(&statement->marks);
		vector_deinit(&statement->starts);
	}
	vector_deinit(&map->statements);
	vector_deinit(&map->steps);
}

static void list_adjacent(struct statement_map *map, uint32_t step, enum walk_direction direction,
			  step_list *adjacent)
{
	adjacent->count = 0;
	if (direction == WALK_FORWARD)
		control_flow_successors(map->flow, step, adjacent);
	else
		control_flow_predecessors(map->flow, step, adjacent);
}

void statement_map_walk(struct statement_map *map, const step_list *starts,
			enum walk_direction direction, step_visitor *visit, void *context)
{
	AUTO_VECTOR step_list pending = {0}, adjacent = {0};
	map->walk++;
	vector_for_each (start, starts)
		vector_push(&pending, *start);
	while (pending.count) {
		uint32_t from = pending.items[--pending.count];
		list_adjacent(map, from, direction, &adjacent);
		vector_for_each (step, &adjacent) {
			map->work++;
			if (map->steps.items[*step].visited_in == map->walk)
				continue;
			map->steps.items[*step].visited_in = map->walk;
			if (visit(*step, from, context))
				vector_push(&pending, *step);
		}
	}
}

uint32_t statement_map_neighbour(struct statement_map *map, uint32_t step,
				 enum walk_direction direction)
{
	AUTO_VECTOR step_list adjacent = {0};
	list_adjacent(map, step, direction, &adjacent);
	if (adjacent.count != 1)
		return NO_STEP;
	uint32_t neighbour = adjacent.items[0];
	list_adjacent(map, neighbour, direction == WALK_FORWARD ? WALK_BACKWARD : WALK_FORWARD,
		      &adjacent);
	return adjacent.count == 1 ? neighbour : NO_STEP;
}
