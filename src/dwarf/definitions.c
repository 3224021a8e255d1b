/* Searches all units for a type's definition or an enumerator. */
#include "dwarf/definitions.h"

#include "base/memory.h"
#include "base/text.h"
#include "dwarf/mentions.h"

/* So many that agree come from a header, and a kernel has thousands more. */
enum { ENOUGH_MATCHES = 8 };

struct search {
	const char *name;
	/* True if the entry, which has the name, is a match. Those that agree have one `mark`. */
	bool (*judge)(const struct search *search, Dwarf_Die *die, uint64_t *mark);
	const char *qualified_name;
	bool enters_types;

	size_t match_count;
	bool has_conflict;
	Dwarf_Die found;
	uint64_t mark;
};

static bool is_structure(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_over(const struct search *search)
{
	return search->has_conflict || search->match_count >= ENOUGH_MATCHES;
}

static void consider(struct search *search, Dwarf_Die *die)
{
	uint64_t mark;
	if (!string_equal(die_name(die), search->name) || !search->judge(search, die, &mark))
		return;
	if (!search->match_count++) {
		search->found = *die;
		search->mark = mark;
	}
	search->has_conflict |= mark != search->mark;
}

static void search_children(struct search *search, Dwarf_Die *parent, int depth)
{
	if (depth == DIE_MAX_DEPTH)
		return;
	die_for_each_child (child, parent) {
		int tag = dwarf_tag(&child);
		if (is_structure(tag) || tag == DW_TAG_enumerator)
			consider(search, &child);
		bool is_holder = is_structure(tag) || tag == DW_TAG_enumeration_type;
		if (tag == DW_TAG_namespace || (is_holder && search->enters_types))
			search_children(search, &child, depth + 1);
	}
}

/* Those that the index does not list: type units, and all of a dwz supplement. */
static void search_other_units(struct search *search, Dwarf *dwarf, bool only_type_units)
{
	Dwarf_Die die;
	uint8_t type;
	for (Dwarf_CU *cu = NULL; dwarf && !is_over(search) &&
				  !dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL);)
		if (die.addr && (type == DW_UT_type || !only_type_units))
			search_children(search, &die, 0);
}

static bool search_everywhere(struct search *search, struct dwarf_index *index)
{
	struct mentions mentions;
	mentions_init(&mentions, index, search->name);
	for (size_t i = 0; i < index->own_unit_count && !is_over(search); i++)
		if (mentions_may_include(&mentions, index, i))
			search_children(search, &dwarf_index_unit(index, i)->die, 0);
	mentions_deinit(&mentions);
	Dwarf *dwarf = debug_file_dwarf(index->file);
	search_other_units(search, dwarf, true);
	search_other_units(search, dwarf_getalt(dwarf), false);
	return search->match_count && !search->has_conflict;
}

/* NULL for a type that no other unit can name. */
static char *qualify(Dwarf_Die die)
{
	die = die_first_declaration(die);
	AUTO_FREE Dwarf_Die *scopes = NULL;
	int count = dwarf_getscopes_die(&die, &scopes);
	AUTO_TEXT struct text name = {0};
	/* The last is the unit. */
	for (int i = count - 2; i >= 0; i--) {
		if (!die_name(&scopes[i]))
			return NULL;
		text_printf(&name, "%s%s", die_name(&scopes[i]), i ? "::" : "");
	}
	return name.count ? text_take(&name) : NULL;
}

static bool judge_definition(const struct search *search, Dwarf_Die *die, uint64_t *mark)
{
	if (!is_structure(dwarf_tag(die)) || dwarf_hasattr(die, DW_AT_declaration))
		return false;
	AUTO_FREE char *qualified = qualify(*die);
	*mark = die_number(die, DW_AT_byte_size);
	die_for_each_child (child, die)
		if (dwarf_tag(&child) == DW_TAG_member && die_name(&child) &&
		    !dwarf_hasattr(&child, DW_AT_declaration) &&
		    !die_flag(&child, DW_AT_artificial))
			*mark = hash_combine(
				*mark, hash_string(die_name(&child)) +
					       die_number(&child, DW_AT_data_member_location));
	return string_equal(qualified, search->qualified_name);
}

bool dwarf_index_find_definition(struct dwarf_index *index, Dwarf_Die *declaration,
				 Dwarf_Die *definition)
{
	struct u64_map_entry *known =
		u64_map_find(&index->definitions, (uintptr_t)declaration->addr);
	if (!known) {
		AUTO_FREE char *qualified = qualify(*declaration);
		struct search search = {
			.name = die_name(declaration),
			.judge = judge_definition,
			.qualified_name = qualified,
			.enters_types = !string_equal(qualified, die_name(declaration)),
		};
		bool is_found = qualified && search_everywhere(&search, index);
		known = u64_map_insert(&index->definitions, (uintptr_t)declaration->addr);
		known->pointer = is_found ? xmemdup(&search.found, sizeof(search.found)) : NULL;
	}
	if (known->pointer)
		*definition = *(Dwarf_Die *)known->pointer;
	return known->pointer != NULL;
}

static bool judge_enumerator(UNUSED const struct search *search, Dwarf_Die *die, uint64_t *mark)
{
	*mark = die_number(die, DW_AT_const_value);
	return dwarf_tag(die) == DW_TAG_enumerator;
}

bool dwarf_index_find_enumerator(struct dwarf_index *index, Dwarf_Die *function, const char *name,
				 uint64_t *bits)
{
	const char *colon = strrchr(name, ':');
	struct search search = {
		.name = colon ? colon + 1 : name, .judge = judge_enumerator, .enters_types = true};
	Dwarf_Die origin = die_origin(*function), unit;
	search_children(&search, &origin, 0);
	if (!search.match_count && dwarf_diecu(&origin, &unit, NULL, NULL))
		search_children(&search, &unit, 0);
	if (!search.match_count)
		search_everywhere(&search, index);
	*bits = search.mark;
	return search.match_count && !search.has_conflict;
}
