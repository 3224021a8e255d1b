/* What the scope has that can describe the variables at a site. */
#include "sites/scope_internal.h"

static struct scope_member *member_of(const struct probe_site *site)
{
	return scope_function_of(site->function)->member;
}

struct error *probe_site_dwarf_failure(const struct probe_site *site)
{
	struct scope_member *member = member_of(site);
	if (!member_index(member, false))
		return error_copy(member->dwarf_failure);
	return error_create(_("the debug data of %s does not describe %s"),
			    object_identity(site->object)->name, site->function->name);
}

struct error *probe_site_btf(const struct probe_site *site, struct btf_types **types)
{
	struct scope_member *member = member_of(site);
	if (!member->btf)
		TRY(btf_types_open(member->object, &member->btf));
	*types = member->btf;
	return NULL;
}

size_t probe_site_object_symbols(const struct probe_site *site, const struct symbol **symbols)
{
	return member_symbols(member_of(site), symbols);
}
