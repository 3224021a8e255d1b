/*
 * The types that the BTF of the kernel or of a module describes. They belong to one thread at a
 * time.
 */
#pragma once

#include "objects/object.h"
#include "types/type.h"

struct btf_types;

/*
 * Reads /sys/kernel/btf for a build that is running, and the .BTF section of any other kernel.
 * The error says why there is none.
 */
MUST_USE struct error *btf_types_open(struct object *object, struct btf_types **types);
/* Quickly, without reading it: fails unless there is some to open. */
MUST_USE struct error *btf_types_check(struct object *object);
void btf_types_close(struct btf_types *types);

/* The type of the object's own function of that name. False unless there is exactly one. */
bool btf_types_find_function(struct btf_types *types, const char *name, struct type *function);
/* False if no enum has it, or if several give it different values. */
bool btf_types_find_enumerator(struct btf_types *types, const char *name, uint64_t *bits);

DEFINE_CLEANUP(struct btf_types, btf_types_close)
