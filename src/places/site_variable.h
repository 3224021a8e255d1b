/* The variables at a probe's site, from DWARF or else from BTF. Call these on the scope's thread.
 */
#pragma once

#include "places/place.h"
#include "sites/sites.h"
#include "types/type.h"

/* A plain value; what it points at lives as long as the scope. */
struct site_variable {
	const char *name;
	bool is_parameter, is_global;
	bool is_result; /* a Go result, which is not among the parameters */
	struct type type;
	struct place place;
	struct variable in_dwarf; /* zeroed for one from BTF */
};

typedef VECTOR(struct site_variable) site_variable_list;

/*
 * Appends the parameters and locals in scope at reading_address, readable or not. BTF has only
 * parameters, and places them only at the entry.
 */
MUST_USE struct error *site_variables(const struct probe_site *site, site_variable_list *variables);
/* A parameter, a local or a global, readable or not. An unknown name is an error, with suggestions.
 */
MUST_USE struct error *site_find_variable(const struct probe_site *site, const char *name,
					  struct site_variable *variable);
/* False if nothing describes the function. Of Go's results it gives the first. */
bool site_result_type(const struct probe_site *site, struct type *type);
/* An enumerator that code at the site could mean by this name. It may be slow. */
bool site_find_enumerator(const struct probe_site *site, const char *name, uint64_t *bits);
/* The variable that DW_OP_implicit_pointer in another's location points into. */
bool site_implicit_target(const struct probe_site *site, const struct variable *pointer,
			  const Dwarf_Op *op, struct site_variable *target);

/* Is the site in Go code, rather than in the C that a Go program may hold? */
bool probe_site_is_go(const struct probe_site *site);
static inline bool probe_site_is_kernel(const struct probe_site *site)
{
	enum object_kind kind = object_identity(site->object)->kind;
	return kind == OBJECT_KERNEL || kind == OBJECT_MODULE;
}
