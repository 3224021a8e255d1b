/* The second unwinder: libunwind, for programs of the architecture that it was built for. */
#pragma once

#include "unwind/walk.h"

struct libunwind_space;

/* NULL if libunwind cannot start. */
struct libunwind_space *libunwind_space_create(void);
void libunwind_space_destroy(struct libunwind_space *space);

bool libunwind_supports(const struct arch *arch);
enum unwind_end walk_by_libunwind(struct walk *walk, struct libunwind_space *space);
