/* Finds a function of the source, with every copy that the compiler made of it. */
#pragma once

#include "dwarf/bodies.h"
#include "dwarf/name_match.h"

/* Template instances that one search finds are one function: they have the same lines. */
struct source_function {
	const char *name;
	const char *file;	      /* interned; NULL if the DWARF does not tell */
	uint32_t line;		      /* 0 if it does not */
	VECTOR(struct body *) copies; /* at least one */
};

/* The caller destroys each. */
typedef VECTOR(struct source_function *) source_function_list;

void source_function_destroy(struct source_function *function);

/* Fills the list with the functions that match the typed name best, and says how well they do. */
enum name_match functions_named(struct dwarf_index *index, const char *typed,
				source_function_list *functions);
/* Fills the list with the functions of files whose paths end so. */
void functions_in_file(struct dwarf_index *index, const char *path_end,
		       source_function_list *functions);
enum copy_search { COPIES_NONE, COPIES_IN_UNIT, COPIES_EVERYWHERE };

/* With its other copies, as far as they are looked for. To look everywhere is slow. */
struct source_function *function_of_body(struct body *body, enum copy_search extent);

/* Calls back with the name of each function that the compiler inlined, perhaps several times. It is
 * the DWARF's own, or in `pool`. */
void functions_list_inlined(struct dwarf_index *index, struct string_pool *pool,
			    void (*add)(const char *name, void *context), void *context);
