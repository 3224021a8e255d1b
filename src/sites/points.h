/* Points that are more than a function's name: globs, markers, and places in an oops. */
#pragma once

#include "sites/sites.h"

enum { GLOB_MAX_MATCHES = 500 };

/*
 * The scope in which to look for the point. It is `scope` itself, unless that was opened with
 * `may_try_kernel`, lacks the point's name, and the kernel has it. `scope` owns the result.
 */
struct probe_scope *probe_scope_for_point(struct probe_scope *scope,
					  const struct probe_point *point);

struct point_match {
	struct probe_point point; /* with no wildcards */
	probe_site_list sites;
};

typedef VECTOR(struct point_match) point_match_list;

/*
 * Fills the list with the point itself or, for a glob, with each function or marker that it
 * matches, by name. Those that can take no probe are explained in the scope's notes.
 */
MUST_USE struct error *probe_scope_match(struct probe_scope *scope, const struct probe_point *point,
					 point_match_list *matches);
void point_match_list_deinit(point_match_list *matches);

/* Appends the name of each marker once. The names live as long as the scope. */
void probe_scope_list_markers(struct probe_scope *scope, function_name_list *names);

/* "[postgres+0x472280]", as a profile names it. Free the result. */
char *name_for_address(const struct object *object, uint64_t address);
/* Is it an address, or an offset in an oops's notation? */
bool probe_point_is_instruction(const struct probe_point *point);
/* The instruction that an offset or an address names, whether or not it can take a probe. */
MUST_USE struct error *probe_scope_locate(struct probe_scope *scope,
					  const struct probe_point *point, struct probe_site *site);

struct instruction;

/* As probe_scope_refusal, for one that has been decoded already. */
const char *probe_scope_refuse_instruction(struct probe_scope *scope, struct object *object,
					   const struct instruction *instruction);
/* The address must start an instruction. */
struct probe_site probe_scope_site_at(struct probe_scope *scope, struct object *object,
				      uint64_t address);

struct site_frame {
	const char *name; /* for probe_scope_function_at */
	const char *file; /* NULL if unknown */
	uint32_t line;
	bool is_inlined;
};

typedef VECTOR(struct site_frame) site_frame_list;

/* Appends the functions at an address of the site's copy, innermost first. None without DWARF. */
void probe_site_frames(const struct probe_site *site, uint64_t address, site_frame_list *frames);
/*
 * In a stack trace an address stands for the call before it. If there is such a call and it is on
 * another line, this says so, translated; else it is NULL. Free the result.
 */
char *probe_site_describe_call_before(const struct probe_site *site);
