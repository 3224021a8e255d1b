/* What the copies of a function share: its names and its place in the source. */
#include "dwarf/declarations.h"

#include "base/memory.h"
#include "dwarf/unit_functions.h"
#include "elf/demangle.h"

struct declaration *declaration_of(struct dwarf_index *index, Dwarf_Die *function)
{
	Dwarf_Die die = die_origin(*function);
	struct declaration *declaration =
		u64_map_pointer(&index->declarations, (uintptr_t)die.addr);
	if (declaration)
		return declaration;
	declaration = xcalloc(1, sizeof(*declaration));
	declaration->die = die;
	declaration->name = die_name(&die);
	declaration->linkage_name = die_linkage_name(&die);
	declaration->file = dwarf_index_read_file(index, &die, DW_AT_decl_file);
	declaration->line = die_line(&die, DW_AT_decl_line);
	declaration->column = die_line(&die, DW_AT_decl_column);
	u64_map_insert(&index->declarations, (uintptr_t)die.addr)->pointer = declaration;
	return declaration;
}

static const char *qualify(struct dwarf_index *index, Dwarf_Die die, const char *name,
			   struct string_pool *pool)
{
	if (!name)
		return NULL;
	die = die_first_declaration(die);
	AUTO_TEXT struct text qualified = {0};
	struct unit *unit = dwarf_index_unit_of(index, &die);
	if (unit)
		unit_append_qualifier(unit, &die, &qualified);
	if (!qualified.count)
		return name;
	text_append(&qualified, name);
	return string_pool_intern(pool, text_string(&qualified));
}

const char *declaration_qualified_name(struct dwarf_index *index, struct declaration *declaration)
{
	if (!declaration->qualified_name)
		declaration->qualified_name =
			qualify(index, declaration->die, declaration->name, &index->strings);
	return declaration->qualified_name;
}

const char *die_display_name_in(struct dwarf_index *index, Dwarf_Die *function,
				struct string_pool *pool)
{
	const char *linkage_name = die_linkage_name(function), *name = die_name(function);
	if (linkage_name) {
		/* One that is not mangled is an assembler's alias, such as glibc's __GI_abort. */
		AUTO_FREE char *demangled = demangle(linkage_name, DEMANGLE_SHORT);
		if (!name || strcmp(demangled, linkage_name) != 0)
			return string_pool_intern(pool, demangled);
	}
	return qualify(index, *function, name, pool);
}

const char *die_display_name(struct dwarf_index *index, Dwarf_Die *function)
{
	return die_display_name_in(index, function, &index->strings);
}

const char *declaration_display_name(struct dwarf_index *index, struct declaration *declaration)
{
	if (!declaration->display_name)
		declaration->display_name = die_display_name(index, &declaration->die);
	return declaration->display_name;
}
