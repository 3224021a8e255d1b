/* What the files that implement a probe scope share. */
#pragma once

#include "disasm/disassembly.h"
#include "dwarf/function_search.h"
#include "sites/listing.h"
#include "sites/markers.h"
#include "sites/points.h"

/* An object of the scope, with what has been read of it. */
struct scope_member {
	struct probe_scope *scope;
	struct object *object;

	bool has_tried_dwarf, has_tried_fetching;
	uint32_t tried_generation, symbols_generation;
	struct debug_file *debug_file;
	struct dwarf_index *index;
	struct error *dwarf_failure;
	struct btf_types *btf; /* on first use */

	struct symbol *symbols; /* with aliases, on first use */
	size_t symbol_count;
	bool has_symbols;

	bool has_markers;
	marker_list markers;

	bool has_tried_disassembler;
	struct disassembler *disassembler;
	struct kernel_rules *kernel_rules;
};

struct scope_function {
	struct probe_function function; /* first, so that a pointer to it leads here */
	struct scope_member *member;
	/* Just the copy in one symbol, such as "work.part.0", whose start counts as its entry. */
	bool is_one_symbol;
	bool is_of_one_unit; /* other units may have more copies */
	struct listing *listing;
};

struct probe_scope {
	struct notes *notes;
	bool (*fetch_debug_file)(struct object *object, void *context);
	void *fetch_context;
	bool is_whole_kernel; /* the kernel first, then any modules */
	pid_t pid;
	bool may_try_kernel;
	struct probe_scope *kernel; /* once it has been tried */
	VECTOR(struct tracepoint_format *) tracepoints;

	VECTOR(struct scope_member *) members;
	VECTOR(struct scope_function *) functions;
	VECTOR(struct listing *) listings;
	struct string_pool names;
	/* What searches that had DWARF found, by the address of their interned text. */
	struct u64_map found_functions; /* each a probe_function_list */
	struct u64_map found_files;	/* each a listing_list */
};

static inline struct scope_function *scope_function_of(const struct probe_function *function)
{
	return (struct scope_function *)function;
}

/* Adds the object if the scope lacks it. */
struct scope_member *scope_member_of(struct probe_scope *scope, struct object *object);
/* NULL without DWARF. Only with `may_fetch` is the network tried. */
struct dwarf_index *member_index(struct scope_member *member, bool may_fetch);
/* A copy of the reason why member_index gave NULL. */
NEVER_NULL struct error *member_dwarf_failure(const struct scope_member *member);
size_t member_symbols(struct scope_member *member, const struct symbol **symbols);
/* NULL if the object's code cannot be decoded. */
struct disassembler *member_disassembler(struct scope_member *member);
bool member_is_kernel(const struct scope_member *member);
/* What probe_scope_refusal says. */
const char *member_refusal(struct scope_member *member, uint64_t address);

/* These append what they find, which may be nothing. */
void scope_search_functions(struct probe_scope *scope, const char *name, const char *file,
			    probe_function_list *functions);
void scope_search_files(struct probe_scope *scope, const char *path_end, listing_list *listings);
/* Takes the source function. */
struct scope_function *scope_adopt_function(struct scope_member *member,
					    struct source_function *source);
/* Says why a search found nothing. */
NEVER_NULL struct error *scope_explain_missing(struct probe_scope *scope, const char *name,
					       const char *file, bool may_be_file);
/* Could this be the path of a source file? */
bool name_is_like_path(const char *name);
void listing_destroy(struct listing *listing);
/* Out-of-line copies first, then by address, with one site for each instruction. */
void probe_sites_sort(probe_site_list *sites);

/* The name under which -F lists the symbol; NULL if it does not. */
const char *member_listed_name(struct scope_member *member, const struct symbol *symbol);
/* Quick, as it does not look for the function's other copies. */
struct scope_function *member_function_of_symbol(struct scope_member *member,
						 const struct symbol *symbol);
bool function_is_in_file(const struct probe_function *function, const char *path_end);
/* Appends the sites of an entry, a return or a call. It does not walk the function's lines. */
MUST_USE struct error *function_resolve_entries(struct scope_function *function,
						enum probe_point_kind kind, probe_site_list *sites);
bool function_counts_offsets_from(const struct scope_function *function,
				  const struct symbol *symbol, const struct probe_point *point);
MUST_USE struct error *scope_resolve_marker(struct probe_scope *scope, const char *name,
					    probe_site_list *sites);

MUST_USE struct error *scope_resolve_tracepoint(struct probe_scope *scope, const char *name,
						probe_site_list *sites);
/* One with nothing but a name, which must outlive it. */
struct scope_function *member_add_function(struct scope_member *member, const char *name);

struct scope_address {
	struct scope_member *member;
	uint64_t address; /* the object's own */
};

MUST_USE struct error *scope_find_address(struct probe_scope *scope,
					  const struct typed_address *typed,
					  struct scope_address *found);
MUST_USE struct error *scope_function_at_address(struct probe_scope *scope,
						 const struct typed_address *typed,
						 struct scope_function **function,
						 uint64_t *address);
/* Fails unless an instruction starts there. */
MUST_USE struct error *member_check_offset(struct scope_member *member, const struct symbol *symbol,
					   uint64_t offset);
/* Fails unless the kernel could have printed that size for the symbol. 0 always fits. */
MUST_USE struct error *member_check_size(struct scope_member *member, const struct symbol *symbol,
					 uint64_t size);
/* The address must start an instruction of the function's own symbols. */
struct probe_site function_site_at(struct scope_function *function, uint64_t address);
struct probe_site member_site_at(struct scope_member *member, uint64_t address);
