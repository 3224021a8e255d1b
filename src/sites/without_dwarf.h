/* Says what a probe can still do in an object that has no debug data. */
#pragma once

#include "objects/object.h"

/* Translated sentences, a line each. Free the result. */
char *without_dwarf_describe(struct object *object);
/* Puts them before the error's own remedy, which says how to get the data. Returns err. */
NEVER_NULL struct error *without_dwarf_advise(struct object *object, struct error *err);
