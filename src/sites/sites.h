/* The instructions that a probe on a point goes on. Addresses are the object's own. */
#pragma once

#include "dwarf/variables.h"
#include "sites/scope.h"
#include "syntax/spec.h"
#include "types/btf_types.h"

/* A plain value; what it points at lives as long as the scope. */
struct probe_site {
	struct object *object;
	uint64_t address;
	/*
	 * Where the probe must go instead if it reads variables. It differs only at the entry of
	 * unoptimized code, whose parameters are not in their places until the prologue has run,
	 * and where `address` is one instruction ahead of code that other lines share.
	 */
	uint64_t reading_address;
	struct symbol symbol; /* that holds the address; a NULL name if there is none */

	const struct probe_function *function;
	uint32_t line;	    /* absolute; 0 if unknown */
	bool is_entry;	    /* of the function or of an inlined copy; in Go, past the stack check */
	const char *caller; /* the function that this copy is inlined in; NULL if out of line */
	const char *call_file;
	uint32_t call_line;

	struct debug_file *debug_file; /* this and `body` are NULL without DWARF */
	const struct body *body;
	uint64_t line_address; /* as in struct variable_scope */

	const struct marker *marker; /* or NULL */
	/* If set, the site stands for that tracepoint, and its address means nothing. */
	const struct tracepoint_format *tracepoint;
	/*
	 * The compiler merged the line's code here with that of others. A hit is the line's own
	 * only if the line that ran before it lies between `after_line` and this one.
	 */
	bool is_shared;
	bool may_repeat;	/* a hit right after one of the same line is no new run of it */
	bool is_loosely_marked; /* optimized, by a compiler that does not mark where statements
				   start */
	uint32_t after_line;
	const char *doubt; /* translated: why the line's hits may not be its runs; or NULL */
	const char *reading_doubt; /* the same, for a probe at reading_address alone */
};

typedef VECTOR(struct probe_site) probe_site_list;

/*
 * Appends at least one site, or says why there is none. An entry or an offset needs only symbols.
 * POINT_RETURN and POINT_CALL give the first instruction of each out-of-line copy. Sites that are
 * left out are explained in the scope's notes.
 */
MUST_USE struct error *probe_scope_resolve(struct probe_scope *scope,
					   const struct probe_point *point, probe_site_list *sites);
/* The same for a function already found: the point's name and file are not used. */
MUST_USE struct error *probe_function_resolve(struct probe_scope *scope,
					      const struct probe_function *function,
					      const struct probe_point *point,
					      probe_site_list *sites);
/* Why a probe on this instruction would be refused or never fire, translated; NULL if it is fine.
 */
const char *probe_scope_refusal(struct probe_scope *scope, struct object *object, uint64_t address);

/* Appends, translated, each way in which hits at these sites may not be what they seem. */
void probe_sites_list_doubts(const probe_site_list *sites, string_list *doubts);
/* Translated: which other functions have the same code; NULL if none has. Free the result. */
char *probe_site_describe_merging(const struct probe_site *site);

/* Why no DWARF describes the site. */
MUST_USE NEVER_NULL struct error *probe_site_dwarf_failure(const struct probe_site *site);
/* For a site in the kernel or a module. It is read on first use, and the scope keeps it. */
MUST_USE struct error *probe_site_btf(const struct probe_site *site, struct btf_types **types);
/* All the functions of the site's object, with their aliases. The scope keeps them. */
size_t probe_site_object_symbols(const struct probe_site *site, const struct symbol **symbols);
