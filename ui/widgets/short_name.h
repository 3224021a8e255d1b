/* Fits a function's name into few columns, giving up its own name last. */
#pragma once

#include "screen/grid.h"

/*
 * Leaves out the suffixes with which a linker tells statics apart and then, while it is too wide,
 * the scopes of arguments, the arguments, and leading scopes. It may still be too wide. Free it.
 */
char *name_shorten(const char *whole, int width);
/* Leaves `spare` columns for what follows, if the name can be shortened that far. */
void pen_name(struct pen *pen, style look, const char *name, int spare);
