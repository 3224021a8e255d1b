/* Functions that have one body between them, as when a linker folds identical code. */
#pragma once

#include "objects/object.h"

/*
 * "often, rare": the different functions whose symbols start there, of which there may be many
 * more than are named. NULL if there is only one, under however many aliases. Free the result.
 */
char *merged_functions_at(struct object *object, uint64_t start);
/* The same, given all of the object's symbols with their aliases. */
char *merged_functions_among(const struct symbol *symbols, size_t count, uint64_t start);
