/* Turns C++ and Rust linkage names into what their languages write. */
#pragma once

enum demangle_style {
	DEMANGLE_SHORT, /* no argument list, return type or Rust hash */
	DEMANGLE_FULL,
};

/* Keeps suffixes such as .cold and @plt. A name that is not mangled is copied. Free the result. */
char *demangle(const char *name, enum demangle_style style);
