/* What BTF says of the function at a site in the kernel or a module. */
#pragma once

#include "places/site_variable.h"

/* Appends its parameters, each where the calling convention has it. An error holds only the reason.
 */
MUST_USE struct error *btf_function_parameters(const struct probe_site *site,
					       site_variable_list *parameters);
bool btf_function_result(const struct probe_site *site, struct type *result);
