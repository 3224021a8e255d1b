/* Compares a function's name as a person types it with the name in a program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum name_match {
	NAME_DIFFERENT,
	NAME_ENDS_ALIKE, /* it lacks only outer namespaces, or the start of a Go import path */
	NAME_SAME,
};

/* Spaces, anonymous namespaces, and template or type arguments that were not typed do not count. */
enum name_match name_match(const char *typed, const char *name);
/* "run" for "ns::Box<int>::run<long>(int)". A C or Go name stays whole. Free the result. */
char *name_stem(const char *name);
/* The length of a symbol's name without what gcc or LLVM add to copies, such as ".isra.0". */
size_t name_length_without_suffix(const char *symbol);
/* Is the symbol a part that was split off a function, so that no call enters the function there? */
bool name_is_piece(const char *symbol);
