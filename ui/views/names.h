/* How functions and objects are written, in every view. */
#pragma once

#include "profile/snapshot.h"
#include "screen/grid.h"

style object_style(const struct snapshot_object *object);
bool object_is_unloaded(const struct snapshot_object *object);
/* "k keccakf_round": a letter for the kernel, inlined or JIT code, the name, and its qualifier. */
void pen_function(struct pen *pen, const struct snapshot_function *function);
