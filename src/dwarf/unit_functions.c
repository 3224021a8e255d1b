/* The functions that a unit defines, and the namespaces and classes around them. */
#include "dwarf/unit_functions.h"

#include "base/memory.h"
#include "dwarf/bodies.h"

enum { AT_TOP = UINT32_MAX };

/* A function, namespace or class. They are kept in the order of their entries. */
struct nesting {
	Dwarf_Die die;
	uint32_t parent;
};

struct unit_functions {
	routine_list routines;
	VECTOR(struct nesting) nestings;
	range_table by_address;
	size_t ranged_count; /* the routines that by_address has */
	bool has_nested;     /* functions inside functions have been looked for */
};

struct position {
	uint32_t parent;
	unsigned depth;
};

static void add_routine(struct unit *unit, Dwarf_Die *die)
{
	if (dwarf_hasattr(die, DW_AT_declaration))
		return;
	struct routine *routine = xcalloc(1, sizeof(*routine));
	routine->unit = unit;
	routine->die = *die;
	routine->has_code = dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
	vector_push(&unit->functions->routines, routine);
}

static bool has_qualified_names(const struct unit *unit)
{
	return unit->language == LANGUAGE_OTHER;
}

static void read_level(struct unit *unit, Dwarf_Die *parent, struct position at)
{
	struct unit_functions *functions = unit->functions;
	if (at.depth >= DIE_MAX_DEPTH)
		return;
	die_for_each_child (child, parent) {
		struct position inner = {at.parent, at.depth + 1};
		switch (dwarf_tag(&child)) {
		case DW_TAG_subprogram:
			add_routine(unit, &child);
			break;
		case DW_TAG_lexical_block:
			read_level(unit, &child, inner);
			continue;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			break;
		default:
			continue;
		}
		if (!has_qualified_names(unit))
			continue;
		inner.parent = (uint32_t)functions->nestings.count;
		vector_push(&functions->nestings, (struct nesting){child, at.parent});
		read_level(unit, &child, inner);
	}
}

static struct unit_functions *functions_of(struct unit *unit)
{
	if (!unit->functions) {
		unit->functions = xcalloc(1, sizeof(*unit->functions));
		unit->functions->has_nested = has_qualified_names(unit);
		read_level(unit, &unit->die, (struct position){.parent = AT_TOP});
	}
	return unit->functions;
}

void unit_functions_destroy(struct unit_functions *functions)
{
	if (!functions)
		return;
	vector_for_each (routine, &functions->routines) {
		body_tree_destroy((*routine)->tree);
		free(*routine);
	}
	vector_deinit(&functions->routines);
	vector_deinit(&functions->nestings);
	vector_deinit(&functions->by_address);
	free(functions);
}

const routine_list *unit_routines(struct unit *unit)
{
	return &functions_of(unit)->routines;
}

static struct routine *find_routine(struct unit *unit, uint64_t address)
{
	struct unit_functions *functions = functions_of(unit);
	if (functions->ranged_count < functions->routines.count) {
		AUTO_VECTOR address_range_list ranges = {0};
		while (functions->ranged_count < functions->routines.count) {
			struct routine *routine =
				functions->routines.items[functions->ranged_count++];
			ranges.count = 0;
			if (routine->has_code)
				dwarf_index_read_ranges(unit->index, &routine->die, &ranges);
			vector_for_each (range, &ranges)
				range_table_add(&functions->by_address, *range, routine);
		}
		range_table_sort(&functions->by_address);
	}
	const struct range_entry *entry = range_table_find(&functions->by_address, address, NULL);
	return entry ? entry->item : NULL;
}

struct routine *unit_routine_at(struct unit *unit, uint64_t address)
{
	struct routine *routine = find_routine(unit, address);
	struct unit_functions *functions = unit->functions;
	if (routine || functions->has_nested)
		return routine;
	/* C rarely nests functions (GNU C and OpenMP do), so that is only looked into on a miss. */
	functions->has_nested = true;
	for (size_t i = 0; i < functions->routines.count; i++)
		read_level(unit, &functions->routines.items[i]->die,
			   (struct position){.parent = AT_TOP});
	return find_routine(unit, address);
}

static int compare_nesting(const void *address, const void *item)
{
	const struct nesting *nesting = item;
	return COMPARE((uintptr_t)address, (uintptr_t)nesting->die.addr);
}

static void append_nesting(const struct unit_functions *functions, uint32_t number,
			   struct text *name)
{
	if (number == AT_TOP)
		return;
	struct nesting nesting = functions->nestings.items[number];
	append_nesting(functions, nesting.parent, name);
	const char *own = die_name(&nesting.die);
	if (!own)
		own = dwarf_tag(&nesting.die) == DW_TAG_namespace ? "(anonymous namespace)"
								  : "{unnamed type}";
	text_append(name, own);
	text_append(name, "::");
}

static uint32_t parent_of(struct unit *unit, const Dwarf_Die *function)
{
	if (!has_qualified_names(unit) || !functions_of(unit)->nestings.count)
		return AT_TOP;
	const struct nesting *found =
		bsearch(function->addr, unit->functions->nestings.items,
			unit->functions->nestings.count, sizeof(*found), compare_nesting);
	return found ? found->parent : AT_TOP;
}

void unit_append_qualifier(struct unit *unit, const Dwarf_Die *function, struct text *name)
{
	uint32_t parent = parent_of(unit, function);
	append_nesting(unit->functions, parent, name);
}

bool unit_declares_locally(struct unit *unit, const Dwarf_Die *function)
{
	for (uint32_t number = parent_of(unit, function); number != AT_TOP;) {
		struct nesting nesting = unit->functions->nestings.items[number];
		if (dwarf_tag(&nesting.die) == DW_TAG_subprogram)
			return true;
		number = nesting.parent;
	}
	return false;
}
