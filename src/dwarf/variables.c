/* The variables in scope at an address. */
#include "dwarf/variables.h"

#include "base/memory.h"
#include "dwarf/bodies.h"
#include "dwarf/locations.h"
#include "dwarf/mentions.h"
#include "dwarf/name_match.h"

enum { MAX_VARIABLES = 4096 }; /* in scope at once */

typedef VECTOR(Dwarf_Die) die_list;

static struct variable describe(Dwarf_Die die, const struct variable_scope *scope)
{
	struct variable variable = {.name = die_name(&die), .die = die, .type = die_type(die)};
	if (dwarf_tag(&die) == DW_TAG_formal_parameter) {
		variable.is_result = scope->body->routine->unit->language == LANGUAGE_GO &&
				     die_flag(&die, DW_AT_variable_parameter);
		variable.is_parameter = !variable.is_result;
	}
	variable_locate(&variable, scope);
	return variable;
}

static bool is_local(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);
	if (tag == DW_TAG_formal_parameter)
		return die_name(die);
	/* What the compiler makes up, such as __func__, is of no interest; `this` is a parameter.
	 */
	return tag == DW_TAG_variable && die_name(die) && !die_flag(die, DW_AT_declaration) &&
	       !die_flag(die, DW_AT_artificial);
}

/* A later variable takes the place of one of its name. */
static void add_locals(Dwarf_Die *block, die_list *locals)
{
	die_for_each_child (child, block) {
		if (!is_local(&child) || locals->count >= MAX_VARIABLES)
			continue;
		const char *name = die_name(&child);
		size_t place = 0;
		while (place < locals->count && strcmp(die_name(&locals->items[place]), name) != 0)
			place++;
		if (place == locals->count)
			vector_push(locals, child);
		else
			locals->items[place] = child;
	}
}

static bool enter_block(Dwarf_Die *block, uint64_t address)
{
	die_for_each_child (child, block) {
		if (dwarf_tag(&child) == DW_TAG_lexical_block && dwarf_haspc(&child, address) > 0) {
			*block = child;
			return true;
		}
	}
	return false;
}

/* The line says which names are in scope, wherever the compiler has put its statement. */
static void find_locals(const struct variable_scope *scope, die_list *locals)
{
	Dwarf_Die block = scope->body->die;
	int depth = 0;
	do {
		/* The origin has the order of the source, and those that the copy leaves out. */
		Dwarf_Die origin = die_origin(block);
		if (origin.addr != block.addr && !dwarf_hasattr(&origin, DW_AT_low_pc) &&
		    !dwarf_hasattr(&origin, DW_AT_ranges))
			add_locals(&origin, locals);
		add_locals(&block, locals);
	} while (++depth < DIE_MAX_DEPTH &&
		 enter_block(&block, scope->line_address ?: scope->address));
}

/* What is in scope by the address alone, if the line's own code lies elsewhere. */
static void find_locals_of_address(const struct variable_scope *scope, die_list *locals)
{
	if (scope->line_address)
		find_locals(
			&(struct variable_scope){.body = scope->body, .address = scope->address},
			locals);
}

/* Outside its block, a variable's one register or slot may be another's. */
static bool is_outside_its_block(const struct variable *variable,
				 const struct variable_scope *scope, const die_list *of_address)
{
	if (!scope->line_address || !variable_has_one_local_place(variable))
		return false;
	vector_for_each (die, of_address)
		if (die->addr == variable->die.addr)
			return false;
	return true;
}

static struct variable describe_local(Dwarf_Die die, const struct variable_scope *scope,
				      const die_list *of_address)
{
	struct variable variable = describe(die, scope);
	const struct body *own = scope->body->routine->tree->bodies.items[0];
	bool is_before_prologue = own->ranges.count && scope->address == own->ranges.items[0].start;
	if ((is_before_prologue && variable_is_in_own_frame(&variable)) ||
	    is_outside_its_block(&variable, scope, of_address))
		variable.state = VARIABLE_NOT_HERE;
	return variable;
}

void variables_list(const struct variable_scope *scope, variable_list *variables)
{
	AUTO_VECTOR die_list locals = {0};
	AUTO_VECTOR die_list of_address = {0};
	find_locals(scope, &locals);
	find_locals_of_address(scope, &of_address);
	vector_for_each (die, &locals)
		if (dwarf_tag(die) == DW_TAG_formal_parameter)
			vector_push(variables, describe_local(*die, scope, &of_address));
	vector_for_each (die, &locals)
		if (dwarf_tag(die) != DW_TAG_formal_parameter)
			vector_push(variables, describe_local(*die, scope, &of_address));
}

bool variables_need_prologue(const struct body *body)
{
	if (!body->ranges.count)
		return false;
	struct variable_scope scope = {.body = body, .address = body->ranges.items[0].start};
	Dwarf_Die function = body->die;
	die_for_each_child (child, &function) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		struct variable parameter = describe(child, &scope);
		if (variable_is_in_own_frame(&parameter))
			return true;
	}
	return false;
}

struct global_search {
	const char *name, *stem;
	const struct variable_scope *scope;
	Dwarf_Die home; /* the function's origin */
	bool only_external;
	Dwarf_Die found; /* the best so far */
	int rank;
};

/* A variable with a place beats one without; then one of the function's own source unit wins. */
static void consider_global(struct global_search *search, Dwarf_Die *die, const char *prefix)
{
	const char *name = die_name(die);
	if (!string_equal(name, search->stem) || dwarf_hasattr(die, DW_AT_declaration))
		return;
	if (search->name != search->stem) {
		AUTO_FREE char *qualified = xasprintf("%s%s", prefix, name);
		const char *shown = die_display_name(body_index(search->scope->body), die);
		if (!name_match(search->name, qualified) && !name_match(search->name, shown))
			return;
	}
	bool is_at_home = die_origin(*die).cu == search->home.cu;
	if (search->only_external && !is_at_home && !die_flag(die, DW_AT_external))
		return;
	bool has_place =
		dwarf_hasattr(die, DW_AT_location) || dwarf_hasattr(die, DW_AT_const_value);
	int rank = 1 + is_at_home + 2 * has_place;
	if (rank > search->rank) {
		search->rank = rank;
		search->found = *die;
	}
}

static void search_globals(struct global_search *search, Dwarf_Die *parent, const char *prefix,
			   int depth)
{
	die_for_each_child (child, parent) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_variable) {
			consider_global(search, &child, prefix);
		} else if (tag == DW_TAG_namespace && depth < DIE_MAX_DEPTH) {
			const char *name = die_name(&child);
			AUTO_FREE char *inner = name ? xasprintf("%s%s::", prefix, name) : NULL;
			search_globals(search, &child, inner ? inner : prefix, depth + 1);
		}
	}
}

static bool find_global(const struct variable_scope *scope, const char *name, Dwarf_Die *found)
{
	enum { RANK_WITH_PLACE = 3 };
	const char *colon = strrchr(name, ':');
	struct global_search search = {.name = name,
				       .stem = colon ? colon + 1 : name,
				       .scope = scope,
				       .home = die_origin(scope->body->die)};
	struct unit *own = scope->body->routine->unit;
	search_globals(&search, &own->die, "", 0);
	/* A static that was optimized out still hides a global of its name. */
	if (!search.rank || (search.rank < RANK_WITH_PLACE && own->is_link_time)) {
		struct mentions mentions;
		mentions_init(&mentions, own->index, search.stem);
		search.only_external = !colon;
		for (size_t i = 0; i < own->index->own_unit_count && search.rank < RANK_WITH_PLACE;
		     i++) {
			if (own->index->units.items[i] != own &&
			    mentions_may_include(&mentions, own->index, i))
				search_globals(&search, &dwarf_index_unit(own->index, i)->die, "",
					       0);
		}
		mentions_deinit(&mentions);
	}
	*found = search.found;
	return search.rank > 0;
}

/* Go writes a variable of the function's own package without the package. */
static bool find_in_go_package(const struct variable_scope *scope, const char *name,
			       Dwarf_Die *found)
{
	Dwarf_Die function = scope->body->die;
	const char *full = die_name(&function);
	if (scope->body->routine->unit->language != LANGUAGE_GO || !full)
		return false;
	AUTO_FREE char *path = xstrndup(full, strcspn(full, "(["));
	const char *dot = strchr(path_basename(path), '.');
	if (!dot)
		return false;
	AUTO_FREE char *qualified = xasprintf("%.*s.%s", (int)(dot - path), path, name);
	return find_global(scope, qualified, found);
}

bool variables_find(const struct variable_scope *scope, const char *name, struct variable *variable)
{
	AUTO_VECTOR die_list locals = {0};
	AUTO_VECTOR die_list of_address = {0};
	find_locals(scope, &locals);
	find_locals_of_address(scope, &of_address);
	vector_for_each (die, &locals) {
		if (strcmp(die_name(die), name) == 0) {
			*variable = describe_local(*die, scope, &of_address);
			return true;
		}
	}
	Dwarf_Die global;
	if (!find_in_go_package(scope, name, &global) && !find_global(scope, name, &global))
		return false;
	*variable = describe(global, scope);
	variable->is_global = true;
	return true;
}

const char *variable_state_text(enum variable_state state)
{
	switch (state) {
	case VARIABLE_NOT_HERE:
		return _("optimized out here");
	case VARIABLE_OPTIMIZED_OUT:
		return _("optimized out");
	case VARIABLE_UNDECODABLE:
		return _("its location cannot be decoded");
	default:
		return NULL;
	}
}
