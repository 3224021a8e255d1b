/*
 * BTF has a function's prototype but not its code, so it holds only where the compiler kept to the
 * calling convention, and where the name can mean just one function.
 */
#include "places/btf_function.h"

#include "base/text.h"
#include "dwarf/name_match.h"
#include "places/convention.h"

/* Another static function of that name. A clone counts, as it may be one of those. */
static bool has_namesake(const struct symbol *own, const struct symbol *symbols, size_t count)
{
	size_t length = strlen(own->name);
	for (const struct symbol *other = symbols; other < symbols + count; other++)
		if (other->name && other->start != own->start &&
		    strncmp(other->name, own->name, length) == 0 &&
		    name_length_without_suffix(other->name) == length &&
		    !name_is_piece(other->name))
			return true;
	return false;
}

static struct error *find_prototype(const struct probe_site *site, struct type *prototype)
{
	const char *name = site->symbol.name;
	struct btf_types *types;
	TRY(probe_site_btf(site, &types));
	if (!name)
		return error_create(_("this code has no name"));
	if (name_is_piece(name))
		return error_create(_("%s is only a part of a function"), name);
	if (name_length_without_suffix(name) != strlen(name))
		return error_create(_("the compiler changed the arguments of %s"), name);
	const struct symbol *symbols;
	size_t count = probe_site_object_symbols(site, &symbols);
	/* Of the names that share this code, BTF has the one in the source. */
	for (size_t i = 0; i < count; i++) {
		if (symbols[i].start != site->symbol.start || !symbols[i].name ||
		    !btf_types_find_function(types, symbols[i].name, prototype))
			continue;
		if (has_namesake(&symbols[i], symbols, count))
			return error_create(
				_("several functions are named %s, and it does not tell them apart"),
				symbols[i].name);
		return NULL;
	}
	return error_create(_("it has no prototype for %s, or more than one"), name);
}

struct error *btf_function_parameters(const struct probe_site *site, site_variable_list *parameters)
{
	struct type prototype;
	TRY(find_prototype(site, &prototype));
	AUTO_VECTOR type_member_list declared = {0};
	type_parameters(prototype, &declared);
	struct passing passing = passing_start(site, prototype);
	vector_for_each (each, &declared) {
		struct site_variable parameter = {
			.name = each->name,
			.is_parameter = true,
			.type = each->type,
			.place = passing_next(&passing, each->type),
		};
		if (!site->is_entry)
			parameter.place =
				place_of_refusal(_("without debug data, known only at the entry"));
		if (parameter.name)
			vector_push(parameters, parameter);
	}
	return NULL;
}

bool btf_function_result(const struct probe_site *site, struct type *result)
{
	struct type prototype;
	AUTO_ERROR struct error *err = find_prototype(site, &prototype);
	if (!err)
		*result = type_target(prototype);
	return !err;
}
