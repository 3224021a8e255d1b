/* The variables at a probe's site. */
#include "sites/scope_internal.h"
#include "sites/suggestions.h"

static struct error *scope_at(const struct probe_site *site, struct variable_scope *scope)
{
	struct scope_member *member = scope_function_of(site->function)->member;
	*scope = (struct variable_scope){
		.body = site->body, .line_address = site->line_address, .at_entry = site->is_entry};
	if (site->body &&
	    debug_file_dwarf_address(site->debug_file, site->reading_address, &scope->address))
		return NULL;
	if (member->dwarf_failure)
		return member_dwarf_failure(member);
	return error_create(_("the debug data of %s does not describe %s"),
			    object_identity(site->object)->name, site->function->name);
}

struct error *probe_site_variables(const struct probe_site *site, variable_list *variables)
{
	struct variable_scope scope;
	TRY(scope_at(site, &scope));
	variables_list(&scope, variables);
	return NULL;
}

struct error *probe_site_find_variable(const struct probe_site *site, const char *name,
				       struct variable *variable)
{
	enum { MAX_SHOWN = 12 };
	struct variable_scope scope;
	TRY(scope_at(site, &scope));
	if (variables_find(&scope, name, variable))
		return NULL;

	AUTO_VECTOR variable_list known = {0};
	AUTO_TEXT struct text names = {0};
	struct suggestions suggestions = {.typed = name};
	variables_list(&scope, &known);
	for (size_t i = 0; i < known.count; i++) {
		suggestions_offer(&suggestions, known.items[i].name, NULL);
		if (i <= MAX_SHOWN)
			text_printf(&names, "%s%s", i ? ", " : "",
				    i < MAX_SHOWN ? known.items[i].name : "...");
	}
	struct error *err = error_create(_("no variable named %s is in scope at this point of %s"),
					 name, site->function->name);
	suggestions_advise(&suggestions, error_with_kind(err, ERROR_NO_SUCH_NAME));
	return known.count ? error_advise(err, _("In scope here: %s."), text_string(&names)) : err;
}
