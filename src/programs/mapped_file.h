/* Finds the very file that a process mapped. */
#pragma once

#include "objects/store_internal.h"
#include "programs/programs.h"

/* Opens an object's file again, or another of the same build, after it was closed or changed. */
MUST_USE struct error *mapped_file_reopen(struct object *object, const struct mapped_file *mapping,
					  const struct elf_file *before, struct elf_file **file);
/* Another copy of a build, from the places where debug files are kept. NULL if there is none. */
struct elf_file *mapped_file_find_copy(struct object_store *store,
				       const struct mapped_file *mapping,
				       struct file_access *access);
