/* How functions and objects are written, in every view. */
#pragma once

#include "screen/grid.h"
#include "snapshot/snapshot.h"

/* Its name, or a stand-in where the profile does not say what the code belongs to. */
const char *object_label(const struct snapshot_object *object);
style object_style(const struct snapshot_object *object);
bool object_is_unloaded(const struct snapshot_object *object);
/* With its parameters, where it has a mangled name. The caller frees it. */
char *function_full_name(const struct snapshot_function *function);
/* "k keccakf_round": a letter for the kernel, inlined or JIT code, the name, and its qualifier. */
void pen_function(struct pen *pen, const struct snapshot_function *function);
