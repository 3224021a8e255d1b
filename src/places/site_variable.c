/* Gives the variables of DWARF and the parameters of BTF one form. */
#include "places/site_variable.h"

#include "base/text.h"
#include "dwarf/bodies.h"
#include "dwarf/definitions.h"
#include "dwarf/locations.h"
#include "elf/go_table.h"
#include "places/btf_function.h"
#include "sites/suggestions.h"
#include "types/dwarf_type.h"

bool probe_site_is_go(const struct probe_site *site)
{
	const struct go_table *table = object_go_table(site->object);
	struct go_function function;
	return table && go_table_find(table, site->address, &function);
}

static bool find_scope(const struct probe_site *site, struct variable_scope *scope)
{
	*scope = (struct variable_scope){
		.body = site->body, .line_address = site->line_address, .at_entry = site->is_entry};
	return site->body &&
	       debug_file_dwarf_address(site->debug_file, site->reading_address, &scope->address);
}

static struct site_variable variable_of_dwarf(const struct probe_site *site,
					      const struct variable *described)
{
	struct site_variable variable = {
		.name = described->name,
		.is_parameter = described->is_parameter,
		.is_global = described->is_global,
		.is_result = described->is_result,
		.type = type_of_dwarf(body_index(site->body), described->type),
		.place = place_of_refusal(_("the architecture is not known")),
		.in_dwarf = *described,
	};
	const struct arch *arch = object_identity(site->object)->arch;
	if (arch)
		place_of_variable(described, arch, &variable.place);
	return variable;
}

/* Takes the reason why BTF cannot help, which may be NULL. What is possible comes first. */
static struct error *explain_undescribed(const struct probe_site *site, struct error *no_btf)
{
	AUTO_ERROR struct error *no_dwarf = probe_site_dwarf_failure(site);
	struct error *err =
		no_btf ? error_wrap(no_btf, _("there is no debug data for it, and BTF cannot help"))
		       : error_create("%s", no_dwarf->message);
	error_advise(
		err,
		_("Without it, a probe can read $arg1, $arg2 and so on at the entry, $retval at "
		  "%%return, and %%REG, +OFFSET(ARG) and @SYMBOL anywhere."));
	return no_dwarf->remedy ? error_advise(err, "%s", no_dwarf->remedy) : err;
}

struct error *site_variables(const struct probe_site *site, site_variable_list *variables)
{
	struct variable_scope scope;
	if (find_scope(site, &scope)) {
		AUTO_VECTOR variable_list described = {0};
		variables_list(&scope, &described);
		vector_for_each (each, &described)
			vector_push(variables, variable_of_dwarf(site, each));
		return NULL;
	}
	if (!probe_site_is_kernel(site))
		return explain_undescribed(site, NULL);
	struct error *no_btf = btf_function_parameters(site, variables);
	return no_btf ? explain_undescribed(site, no_btf) : NULL;
}

static bool is_member_of_this(const site_variable_list *known, const char *name)
{
	AUTO_VECTOR type_member_list members = {0};
	vector_for_each (variable, known)
		if (string_equal(variable->name, "this"))
			type_members(type_target(variable->type), &members);
	vector_for_each (member, &members)
		if (string_equal(member->name, name))
			return true;
	return false;
}

static struct error *explain_unknown_name(const struct probe_site *site, const char *name,
					  const site_variable_list *known)
{
	enum { MAX_SHOWN = 12 };
	AUTO_TEXT struct text names = {0};
	struct suggestions suggestions = {.typed = name};
	for (size_t i = 0; i < known->count; i++) {
		suggestions_offer(&suggestions, known->items[i].name, NULL);
		if (i <= MAX_SHOWN)
			text_printf(&names, "%s%s", i ? ", " : "",
				    i < MAX_SHOWN ? known->items[i].name : "...");
	}
	struct error *err =
		site->body ? error_create(_("no variable named %s is in scope at this point of %s"),
					  name, site->function->name)
			   : error_create(_("%s has no parameter named %s"), site->function->name,
					  name);
	suggestions_advise(&suggestions, error_with_kind(err, ERROR_NO_SUCH_NAME));
	if (is_member_of_this(known, name))
		error_advise(err, _("For the member, write this->%s."), name);
	if (known->count)
		error_advise(err, _("In scope here: %s."), text_string(&names));
	if (site->body)
		return err;
	error_advise(err,
		     _("BTF has only parameters. A global can be read as @%s, with a type such "
		       "as :s32. Locals need debug data."),
		     name);
	AUTO_ERROR struct error *no_dwarf = probe_site_dwarf_failure(site);
	return no_dwarf->remedy ? error_advise(err, "%s", no_dwarf->remedy) : err;
}

struct error *site_find_variable(const struct probe_site *site, const char *name,
				 struct site_variable *variable)
{
	struct variable_scope scope;
	struct variable described;
	if (find_scope(site, &scope) && variables_find(&scope, name, &described)) {
		*variable = variable_of_dwarf(site, &described);
		return NULL;
	}
	AUTO_VECTOR site_variable_list known = {0};
	TRY(site_variables(site, &known));
	vector_for_each (each, &known) {
		if (string_equal(each->name, name)) {
			*variable = *each;
			return NULL;
		}
	}
	return explain_unknown_name(site, name, &known);
}

bool site_result_type(const struct probe_site *site, struct type *type)
{
	*type = (struct type){0};
	if (!site->body)
		return probe_site_is_kernel(site) && btf_function_result(site, type);
	if (!probe_site_is_go(site)) {
		*type = type_of_dwarf(body_index(site->body), die_type(site->body->die));
		return true;
	}
	AUTO_VECTOR site_variable_list variables = {0};
	AUTO_ERROR struct error *err = site_variables(site, &variables);
	for (size_t i = variables.count; i-- > 0;)
		if (variables.items[i].is_result)
			*type = variables.items[i].type;
	return true;
}

bool site_find_enumerator(const struct probe_site *site, const char *name, uint64_t *bits)
{
	if (site->body) {
		Dwarf_Die function = site->body->die;
		return dwarf_index_find_enumerator(body_index(site->body), &function, name, bits);
	}
	if (!probe_site_is_kernel(site))
		return false;
	struct btf_types *types;
	AUTO_ERROR struct error *err = probe_site_btf(site, &types);
	return !err && btf_types_find_enumerator(types, name, bits);
}

bool site_implicit_target(const struct probe_site *site, const struct variable *pointer,
			  const Dwarf_Op *op, struct site_variable *target)
{
	Dwarf_Attribute location = pointer->attribute;
	struct variable described = {.name = pointer->name};
	struct variable_scope scope;
	if (!find_scope(site, &scope) || dwarf_getlocation_die(&location, op, &described.die) != 0)
		return false;
	scope.at_entry = false;
	variable_locate(&described, &scope);
	*target = variable_of_dwarf(site, &described);
	return true;
}
