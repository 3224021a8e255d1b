/* The copies of functions in a routine's code: its own body, and those inlined in it. */
#include "dwarf/bodies.h"

#include "base/memory.h"

static struct body *add_body(struct routine *routine, Dwarf_Die *die, struct body *caller)
{
	struct body *body = xcalloc(1, sizeof(*body));
	body->routine = routine;
	body->die = *die;
	body->caller = caller;
	body->depth = caller ? caller->depth + 1 : 0;
	dwarf_index_read_ranges(routine->unit->index, die, &body->ranges);
	vector_push(&routine->tree->bodies, body);
	if (caller)
		vector_for_each (range, &body->ranges)
			range_table_add(&routine->tree->inlined, *range, body);
	return body;
}

static void read_inlined(struct body *caller, Dwarf_Die *parent, unsigned depth)
{
	if (depth >= DIE_MAX_DEPTH)
		return;
	die_for_each_child (child, parent) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_inlined_subroutine)
			read_inlined(add_body(caller->routine, &child, caller), &child, depth + 1);
		else if (tag == DW_TAG_lexical_block)
			read_inlined(caller, &child, depth + 1);
	}
}

const struct body_tree *routine_bodies(struct routine *routine)
{
	if (!routine->tree) {
		routine->tree = xcalloc(1, sizeof(*routine->tree));
		struct body *own = add_body(routine, &routine->die, NULL);
		/* What was inlined in code that the linker dropped is gone with it. */
		if (own->ranges.count)
			read_inlined(own, &routine->die, 0);
		range_table_sort(&routine->tree->inlined);
	}
	return routine->tree;
}

void body_tree_destroy(struct body_tree *tree)
{
	if (!tree)
		return;
	vector_for_each (body, &tree->bodies) {
		vector_deinit(&(*body)->ranges);
		free(*body);
	}
	vector_deinit(&tree->bodies);
	vector_deinit(&tree->inlined);
	free(tree);
}

struct body *routine_body_at(struct routine *routine, uint64_t address)
{
	const struct body_tree *tree = routine_bodies(routine);
	struct body *innermost = tree->bodies.items[0];
	range_table_for_each (entry, &tree->inlined, address) {
		struct body *body = entry->item;
		if (body->depth > innermost->depth)
			innermost = body;
	}
	return innermost;
}

struct body *dwarf_index_body_at(struct dwarf_index *index, uint64_t address)
{
	const range_table *units = dwarf_index_units_by_address(index);
	range_table_for_each (entry, units, address) {
		struct routine *routine = unit_routine_at(entry->item, address);
		if (routine)
			return routine_body_at(routine, address);
	}
	return NULL;
}

struct dwarf_index *body_index(const struct body *body)
{
	return body->routine->unit->index;
}

struct declaration *body_declaration(struct body *body)
{
	if (!body->declaration)
		body->declaration = declaration_of(body_index(body), &body->die);
	return body->declaration;
}

const char *body_name(struct body *body)
{
	return declaration_display_name(body_index(body), body_declaration(body));
}

struct source_place body_call_place(struct body *body)
{
	return (struct source_place){
		.file = dwarf_index_read_file(body_index(body), &body->die, DW_AT_call_file),
		.line = die_line(&body->die, DW_AT_call_line),
		.column = die_line(&body->die, DW_AT_call_column),
	};
}

bool body_holds(const struct body *body, uint64_t address)
{
	vector_for_each (range, &body->ranges)
		if (address >= range->start && address < range->end)
			return true;
	return false;
}

bool body_entry(struct body *body, uint64_t *address)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;
	if (dwarf_attr(&body->die, DW_AT_entry_pc, &attribute)) {
		if (dwarf_formaddr(&attribute, address) == 0)
			return true;
		/* DWARF 5 also allows an offset from the first address. */
		if (dwarf_formudata(&attribute, &offset))
			offset = 0;
	}
	if (body->ranges.count)
		*address = body->ranges.items[0].start;
	else if (!body->caller || dwarf_lowpc(&body->die, address))
		return false;
	*address += offset;
	return true;
}
