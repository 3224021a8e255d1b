/*
 * Reading a mapped file that someone has cut short raises SIGBUS. Under a guard, the pages that
 * are gone read as zeros instead.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct mapping_guard;

/* NULL if too many are in use. End it before the range is unmapped. */
struct mapping_guard *mapping_guard_begin(void *start, size_t bytes);
/* NULL is ignored by these two. */
void mapping_guard_end(struct mapping_guard *guard);
/* Were zeros read in place of the file's bytes? */
bool mapping_guard_has_acted(const struct mapping_guard *guard);
